//! Code is generated for one CPU and system. A target names those, and is checked when it is made.

#[allow(unsafe_code)]
pub mod machine;
mod platform;

use opsmith_builder::pass::suggestion;
use opsmith_builder::{Error, ErrorKind, Result};
use platform::Platform;
use std::ffi::CStr;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

/// Each short name, its architecture, and LLVM's name for the least CPU that has it.
const FAMILIES: [(&str, &str, &str); 3] = [
    ("avx2", "x86_64", "x86-64-v3"),
    ("avx512", "x86_64", "x86-64-v4"),
    ("neon", "aarch64", "generic"),
];

/// How the names of the features that make a vector unit start.
const VECTOR_FEATURES: [&str; 7] = ["sse", "ssse", "avx", "fma", "f16c", "xop", "neon"];

/// The machine that a [`Program`](crate::Program) or an [`Object`](crate::Object) runs on, and how
/// hard to optimise for it.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) triple: String,
    pub(crate) cpu: String,
    /// What is added to the CPU or taken from it, as in `+a,-b`.
    pub(crate) features: String,
    /// Every feature that it then has.
    enabled: Vec<String>,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) optimize: bool,
    pub(crate) llvm_optimizes: bool,
}

static HOST: LazyLock<Target> = LazyLock::new(|| {
    let [triple, cpu, features] = machine::host();
    Target::known(triple, cpu, features).without_harmful_features()
});

pub fn unfit(message: String) -> Error {
    Error::new(ErrorKind::Setting, message)
}

impl Target {
    /// This machine. Ops are fused, tiled and vectorised, and large ones use rayon's threads.
    pub fn host() -> Self {
        HOST.clone()
    }

    /// Another CPU, with this machine's operating system.
    ///
    /// `name` is `avx2`, `avx512` or `neon` on any machine, or else as for [`new`](Self::new).
    ///
    /// # Errors
    ///
    /// If there is no such CPU.
    pub fn cpu(name: &str) -> Result<Self> {
        if let Some((_, architecture, _)) = FAMILIES.iter().find(|family| family.0 == name)
            && let Some((_, rest)) = HOST.triple.split_once('-')
        {
            return Self::new(&format!("{architecture}-{rest}"), name);
        }
        Self::new(&HOST.triple, name)
    }

    /// The CPU `cpu` of an LLVM triple, such as `aarch64-unknown-linux-gnu`.
    ///
    /// `cpu` is one of LLVM's names, such as `znver4` or `apple-m1`; `avx2`, `avx512` or `neon`, for
    /// any CPU that has those; `generic`, for any CPU at all; or `native`, for this machine's.
    ///
    /// # Errors
    ///
    /// If there is no such triple or CPU, or opsmith cannot generate code for it.
    pub fn new(triple: &str, cpu: &str) -> Result<Self> {
        let platform = Platform::parse(triple)?;
        let (triple, architecture) = (platform.triple, platform.architecture);
        if cpu == "native" {
            let host = Self::host();
            if Platform::parse(&host.triple)?.architecture != architecture {
                let own = host.triple;
                let problem = format!("this machine is `{own}`, so `{triple}` has no `native` CPU");
                return Err(unfit(problem));
            }
            return Ok(Self { triple, ..host });
        }
        let mut short_names = Vec::new();
        for (short, family, least) in FAMILIES {
            if family == architecture.names[0] {
                short_names.push((short, least));
            }
        }
        short_names.push(("generic", architecture.generic));
        let short = short_names.iter().find(|(short, _)| *short == cpu);
        let cpu = short.map_or(cpu, |(_, cpu)| cpu);
        let cpus = machine::describe(&triple, "", "")?.cpus;
        if !cpus.iter().any(|known| known == cpu) {
            let ours = short_names.iter().map(|pair| pair.0).chain(["native"]);
            let hint = suggestion(cpu, ours.chain(cpus.iter().map(String::as_str)));
            let error = unfit(format!("`{triple}` has no CPU `{cpu}`{hint}"));
            return Err(error.with_note(None, format!("its CPUs are {}", cpus.join(", "))));
        }
        let target = Self::known(triple, cpu.into(), architecture.assumed.into());
        if !target.has(architecture.needed) {
            return Err(unfit(format!(
                "the CPU `{cpu}` lacks `{}`, which code for `{}` needs",
                architecture.needed, target.triple
            )));
        }
        Ok(target.without_harmful_features())
    }

    /// LLVM must know each of the three.
    fn known(triple: String, cpu: String, features: String) -> Self {
        let description = machine::describe(&triple, &cpu, &features);
        Self {
            enabled: description.unwrap_or_default().features,
            triple,
            cpu,
            features,
            threads: None,
            optimize: true,
            llvm_optimizes: true,
        }
    }

    /// Runs each op as plain loops, in its own order and on one thread. It is slow, and it is the
    /// oracle for the default path.
    #[must_use]
    pub fn plain_loops(self) -> Self {
        Self {
            optimize: false,
            ..self
        }
    }

    /// Turns LLVM's optimiser off. The code is slower but is made sooner, which suits tests that
    /// compile many programs and run each once.
    #[must_use]
    pub fn quick_to_compile(self) -> Self {
        Self {
            llvm_optimizes: false,
            ..self
        }
    }

    pub(crate) fn compiling_threads(&self) -> usize {
        const MOST: usize = 8;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.map_or(cores, usize::from).min(cores).min(MOST)
    }

    /// Uses at most `threads` threads in a call, and to compile a [`Program`](crate::Program). Zero
    /// means as many as rayon's pool has in a call, and one for each core to compile.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: NonZeroUsize::new(threads),
            ..self
        }
    }

    /// Leaves out the x86 extensions whose vectors are wider than `bits`: AVX-512 below 512, and
    /// AVX below 256. Other CPUs have only vectors of 128 bits, which are always used.
    #[must_use]
    pub fn vector_bits(self, bits: usize) -> Self {
        let wider = [(512, "avx512f"), (256, "avx")]
            .into_iter()
            .filter(|&(width, feature)| bits < width && self.has(feature));
        self.without(wider.map(|(_, feature)| feature))
    }

    /// Kernels gain little from scalable vectors, and with them LLVM ends the process on a masked
    /// load of `bf16`.
    fn without_harmful_features(self) -> Self {
        // With the last two, LLVM flushes a subnormal `bf16` that it only moves.
        let harmful = ["sve", "sme", "avx512bf16", "avxneconvert"].into_iter();
        self.without(harmful.filter(|feature| self.has(feature)))
    }

    /// LLVM also drops whatever builds on `features`.
    fn without<'a>(&self, features: impl IntoIterator<Item = &'a str>) -> Self {
        let removed = features.into_iter().map(|feature| format!(",-{feature}"));
        let features = self.features.clone() + &removed.collect::<String>();
        Self {
            threads: self.threads,
            optimize: self.optimize,
            llvm_optimizes: self.llvm_optimizes,
            ..Self::known(self.triple.clone(), self.cpu.clone(), features)
        }
    }

    /// The same target as code in this process must have it, if this machine can run it.
    pub(crate) fn on_host(&self) -> Result<Self> {
        let refuse = |cause| {
            let (cpu, triple) = (&self.cpu, &self.triple);
            Err(unfit(format!(
                "this machine cannot run code for `{cpu}` on `{triple}`: {cause}"
            )))
        };
        if self.triple != HOST.triple
            && !Platform::parse(&self.triple)?.is_like(&Platform::parse(&HOST.triple)?)
        {
            return refuse(format!("it is `{}`", HOST.triple));
        }
        let enabled = self.enabled.iter().map(String::as_str);
        let lacking = enabled.filter(|feature| !HOST.has(feature));
        let is_vector = |name: &&str| VECTOR_FEATURES.iter().any(|start| name.starts_with(start));
        let (vector, other): (Vec<_>, Vec<_>) = lacking.partition(is_vector);
        if !vector.is_empty() {
            return refuse(format!("it lacks {}", vector.join(", ")));
        }
        // Virtual machines hide features that no kernel depends on, so the code just goes without.
        Ok(Self {
            triple: HOST.triple.clone(),
            ..self.without(other)
        })
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.enabled.iter().any(|enabled| enabled == feature)
    }

    /// The CPU to order instructions for, if not its own. LLVM orders those for any AVX-512 CPU as for Skylake, which
    /// costs Zen a tenth of the speed of `exp`. What this costs Intel's CPUs has not been measured.
    pub(crate) fn tuning(&self) -> Option<&'static CStr> {
        (self.cpu == "x86-64-v4").then_some(c"znver4")
    }

    pub(crate) fn is_x86(&self) -> bool {
        self.triple.starts_with("x86_64")
    }

    pub(crate) fn is_apple(&self) -> bool {
        self.is_any_of(&["-darwin", "-macos", "-ios"])
    }

    /// OpenBSD's C library has no thread-local variables, and Android's only since version 10.
    pub(crate) fn has_thread_locals(&self) -> bool {
        !self.is_any_of(&["-openbsd", "-android"])
    }

    fn is_any_of(&self, systems: &[&str]) -> bool {
        systems.iter().any(|system| self.triple.contains(system))
    }

    /// The number of vector registers, and the bytes in each.
    pub(crate) fn vector_registers(&self) -> (usize, usize) {
        if self.has("avx512f") {
            (32, 64)
        } else if self.has("avx") {
            (16, 32)
        } else if self.has("neon") {
            (32, 16)
        } else {
            (16, 16)
        }
    }
}
