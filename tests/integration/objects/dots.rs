//! Each CPU multiplies bytes with its own dot products.

use super::{inspect, run};
use crate::support::has_program;
use opsmith::prelude::*;

/// Products of bytes of each sign, whose first operands have a zero point.
fn products(context: &Context) -> Module<'_> {
    let mut text = String::new();
    for (name, [left, right], m, k) in [
        ("ss", ["extsi", "extsi"], 19, 67),
        ("us", ["extui", "extsi"], 19, 68),
        ("uu", ["extui", "extui"], 19, 66),
        ("row", ["extui", "extsi"], 1, 1000),
    ] {
        let (a, b) = (format!("tensor<{m}x{k}xi8>"), format!("tensor<45x{k}xi8>"));
        let y = format!("tensor<{m}x45xi32>");
        text += &format!(
            r#"func.func @{name}(%a: {a}, %b: {b}, %point: i32) -> {y} {{
              %y = arith.constant dense<0> : {y}
              %r = linalg.generic {{
                indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>],
                iterator_types = ["parallel", "parallel", "reduction"]
              }} ins(%a, %b : {a}, {b}) outs(%y : {y}) {{
              ^bb0(%p: i8, %q: i8, %total: i32):
                %wide = arith.{left} %p : i8 to i32
                %u = arith.subi %wide, %point : i32
                %v = arith.{right} %q : i8 to i32
                %term = arith.muli %u, %v : i32
                %next = arith.addi %total, %term : i32
                linalg.yield %next : i32
              }} -> {y}
              return %r : {y}
            }}"#
        );
    }
    Module::parse(context, &text).unwrap()
}

#[test]
fn each_cpu_gets_its_own_dot_products() {
    let context = Context::new();
    let module = products(&context);
    for (triple, cpu, instruction, register) in [
        ("x86_64-linux-gnu", "generic", "pmaddwd", "%xmm"),
        ("x86_64-linux-gnu", "avx2", "vpmaddwd", "%ymm"),
        ("x86_64-linux-gnu", "avx512", "vpmaddwd", "%zmm"),
        ("x86_64-linux-gnu", "alderlake", "vpdpbusd", "%ymm"),
        ("x86_64-linux-gnu", "znver4", "vpdpbusd", "%zmm"),
        ("aarch64-linux-gnu", "neoverse-n1", "sdot", ".16b"),
        ("aarch64-linux-gnu", "neoverse-n1", "udot", ".16b"),
    ] {
        let object = Object::compile(&module, &Target::new(triple, cpu).unwrap(), "net").unwrap();
        let code = inspect(&object, "llvm-objdump --disassemble");
        let is_wanted = |line: &&str| line.contains(instruction) && line.contains(register);
        assert!(code.lines().filter(is_wanted).count() >= 8, "{cpu}");
    }
}

const DRIVER: &str = r#"
#include "net.h"

static int8_t a[1500], b[45000];
static int32_t y[19 * 45];

#define CHECK(name, A, B, M, K) \
    if (net_##name(a, b, 77, y, 0)) return 1; \
    for (int i = 0; i < M * 45; i++) { \
        int32_t sum = 0; \
        for (int k = 0; k < K; k++) sum += ((A)a[i / 45 * K + k] - 77) * (B)b[i % 45 * K + k]; \
        if (y[i] != sum) return 2; \
    }

int main(void) {
    for (uint32_t i = 0, state = 1; i < sizeof b; i++) {
        state = state * 1664525 + 1013904223;
        a[i % sizeof a] = state >> 24;
        b[i] = state >> 16;
    }
    CHECK(ss, int8_t, int8_t, 19, 67)
    CHECK(us, uint8_t, int8_t, 19, 68)
    CHECK(uu, uint8_t, uint8_t, 19, 66)
    CHECK(row, uint8_t, int8_t, 1, 1000)
}
"#;

/// These words hold four bytes, as those of VNNI do.
#[test]
fn the_dot_products_of_aarch64_give_what_c_gives() {
    if !has_program("aarch64-linux-gnu-gcc") || !has_program("qemu-aarch64") {
        return;
    }
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let target = Target::new("aarch64-linux-gnu", "neoverse-n1").unwrap();
    let object = Object::compile(&products(&context), &target, "net").unwrap();
    object.write(&folder).unwrap();
    std::fs::write(folder.path().join("driver.c"), DRIVER).unwrap();
    run(
        &folder,
        "aarch64-linux-gnu-gcc driver.c net.o -lm -lpthread -o driver",
    );
    run(&folder, "qemu-aarch64 -L /usr/aarch64-linux-gnu ./driver");
}
