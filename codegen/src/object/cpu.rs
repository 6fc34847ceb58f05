//! Code for a newer x86 CPU would end in an illegal instruction on an older one, so an object asks first.

use crate::target::Target;

/// The function that tells whether this CPU has all that the object may use.
pub const IS_ENOUGH: &str = "@cpu.is_enough";

/// A register that `cpuid` fills, and the bit in it of each feature that code may use, by LLVM's name.
struct Word {
    leaf: u32,
    subleaf: u32,
    /// Its position among eax, ebx, ecx and edx.
    register: usize,
    bits: &'static [(&'static str, u32)],
}

#[rustfmt::skip]
const WORDS: [Word; 7] = [
    // Bit 27 says that the system has turned `xgetbv` on.
    Word { leaf: 1, subleaf: 0, register: 2, bits: &[
        ("sse3", 0), ("ssse3", 9), ("fma", 12), ("cx16", 13), ("sse4.1", 19), ("sse4.2", 20), ("movbe", 22),
        ("popcnt", 23), ("avx", 27), ("avx", 28), ("f16c", 29),
    ] },
    Word { leaf: 7, subleaf: 0, register: 1, bits: &[
        ("bmi", 3), ("avx2", 5), ("bmi2", 8), ("avx512f", 16), ("avx512dq", 17), ("avx512ifma", 21),
        ("avx512cd", 28), ("avx512bw", 30), ("avx512vl", 31),
    ] },
    Word { leaf: 7, subleaf: 0, register: 2, bits: &[
        ("avx512vbmi", 1), ("avx512vbmi2", 6), ("gfni", 8), ("avx512vnni", 11), ("avx512bitalg", 12),
        ("avx512vpopcntdq", 14),
    ] },
    Word { leaf: 7, subleaf: 0, register: 3, bits: &[("avx512fp16", 23)] },
    Word { leaf: 7, subleaf: 1, register: 0, bits: &[("avxvnni", 4), ("avxifma", 23)] },
    Word { leaf: 7, subleaf: 1, register: 3, bits: &[("avxvnniint8", 4), ("avxvnniint16", 10), ("avx10.1", 19), ("egpr", 21)] },
    Word { leaf: 0x8000_0001, subleaf: 0, register: 2, bits: &[("lzcnt", 5), ("sse4a", 6), ("xop", 11), ("fma4", 16), ("tbm", 21)] },
];

/// The bits of XCR0 that say that the system saves the registers of a feature.
const SAVED: [(&str, u32); 6] = [
    ("avx", 1),
    ("avx", 2),
    ("avx512f", 5),
    ("avx512f", 6),
    ("avx512f", 7),
    ("egpr", 19),
];

/// The attributes of a function that has to run on any CPU of the architecture.
pub fn baseline(target: &Target) -> &'static str {
    if target.is_x86() {
        r#""target-cpu"="x86-64" "target-features"="+sse2""#
    } else {
        ""
    }
}

/// LLVM IR that defines [`IS_ENOUGH`]. It asks only once, since `cpuid` takes microseconds in a virtual machine.
pub fn check(target: &Target) -> String {
    let mask = |bits: &[(&str, u32)]| {
        let needed = bits
            .iter()
            .filter(|(feature, _)| target.is_x86() && target.has(feature));
        needed.fold(0_u32, |mask, (_, bit)| mask | 1 << bit)
    };
    let cpuid = |leaf: u32, subleaf: u32| {
        format!(
            r#"call {{i32, i32, i32, i32}} asm sideeffect "cpuid", "={{ax}},={{bx}},={{cx}},={{dx}},{{ax}},{{cx}}"(i32 {leaf}, i32 {subleaf})"#
        )
    };
    let require = |name: &str, mask: u32| {
        format!(
            "%{name}.needed = and i32 %{name}, {mask}
            %{name}.is_enough = icmp eq i32 %{name}.needed, {mask}
            br i1 %{name}.is_enough, label %{name}.passed, label %no
            {name}.passed:\n"
        )
    };
    let mut tests = String::new();
    for (number, word) in WORDS
        .iter()
        .enumerate()
        .filter(|(_, word)| mask(word.bits) != 0)
    {
        let Word { leaf, register, .. } = word;
        let (range, own) = (cpuid(leaf & 0x8000_0000, 0), cpuid(*leaf, word.subleaf));
        // A leaf past the last gives the bits of another.
        tests += &format!(
            "%range.{number} = {range}
            %last.{number} = extractvalue {{i32, i32, i32, i32}} %range.{number}, 0
            %exists.{number} = icmp uge i32 %last.{number}, {leaf}
            %all.{number} = {own}
            %own.{number} = extractvalue {{i32, i32, i32, i32}} %all.{number}, {register}
            %word.{number} = select i1 %exists.{number}, i32 %own.{number}, i32 0\n"
        );
        tests += &require(&format!("word.{number}"), mask(word.bits));
    }
    // macOS saves the registers of AVX-512, but says so only once a thread has used them.
    let saved = mask(&SAVED)
        & if target.is_apple() {
            !mask(&SAVED[2..5])
        } else {
            !0
        };
    if saved != 0 {
        tests += "%saved = call i32 asm sideeffect \"xgetbv\", \"={ax},{cx},~{dx}\"(i32 0)\n";
        tests += &require("saved", saved);
    }
    if tests.is_empty() {
        return format!("define internal i1 {IS_ENOUGH}() {{ ret i1 true }}\n");
    }
    format!(
        "@cpu.is_known = internal global i8 0
        define internal i1 {IS_ENOUGH}() noinline {} {{
          %known = load atomic i8, ptr @cpu.is_known monotonic, align 1
          %is_known = icmp ne i8 %known, 0
          br i1 %is_known, label %yes, label %ask
          ask:
          {tests}store atomic i8 1, ptr @cpu.is_known monotonic, align 1
          br label %yes
          yes: ret i1 true
          no: ret i1 false
        }}\n",
        baseline(target)
    )
}
