//! Stock bufferization turns formulas and ops with a destination into the same ops on memrefs.

use super::check;
use opsmith::ndarray::{Array1, Array2};
use opsmith::prelude::*;

#[dialect]
mod dense {
    #[op]
    fn shifted(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, n]] = x[[m, N - 1 - n]] + 1.0;
    }

    #[op]
    fn accumulate(a: Tensor<f32, M, K>, b: Tensor<f32, K, N>, c: Out<f32, M, N>) {
        c[[m, n]] += sum(|k| a[[m, k]] * b[[k, n]]);
    }

    #[op]
    fn both(x: Tensor<f32, M, N>, flipped: Out<f32, N, M>, sums: Out<f32, M>) {
        flipped[[n, m]] = x[[m, n]];
        sums[[m]] += sum(|k| x[[m, k]]);
    }

    #[op(pure, destination = to, format = "$from `into` $to attr-dict `:` type($from) `,` type($to)")]
    fn put(from: Value, to: Value) -> Option<Value>;

    #[op(destination = to)]
    fn only_tensors(to: Value<Tensor>) -> Value;
}

const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}";

fn parsed<'c>(context: &'c Context, text: &str) -> Module<'c> {
    context.register(dense::dialect()).unwrap();
    Module::parse(context, text).unwrap()
}

/// Each step reads earlier values, so that some may be written in place and some must be copied first.
fn random_program(random: &mut fastrand::Rng, size: &str) -> String {
    let mut body = String::new();
    for next in 1..7 {
        let [a, b, c] = [(); 3].map(|()| random.usize(..next));
        body += &match random.usize(..4) {
            0 => format!("%v{next} = \"dense.shifted\"(%v{a}) : (T) -> T\n"),
            1 => format!("%v{next} = \"dense.accumulate\"(%v{a}, %v{b}, %v{c}) : (T, T, T) -> T\n"),
            2 => format!("%v{next}, %s{next} = \"dense.both\"(%v{a}, %s) : (T, S) -> (T, S)\n"),
            _ => format!(
                "%v{next} = scf.for %i = %zero to %two step %one iter_args(%x = %v{a}) -> T {{
                   %y = \"dense.accumulate\"(%v{b}, %v{c}, %x) : (T, T, T) -> T
                   scf.yield %y : T }}\n"
            ),
        };
    }
    let other = random.usize(..6);
    let text = format!(
        "func.func @f(%v0: T {{bufferization.writable = false}}, %s: S {{bufferization.writable = false}}) -> (T, T) {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %two = arith.constant 2 : index
           {body} return %v6, %v{other} : T, T }}"
    );
    text.replace('T', &format!("tensor<{size}x{size}xf32>"))
        .replace('S', &format!("tensor<{size}xf32>"))
}

#[test]
fn bufferized_formulas_give_what_those_on_tensors_give() {
    for seed in 0..10 {
        let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(seed));
        let text = random_program(&mut random, if seed % 2 == 0 { "3" } else { "?" });
        let on_tensors = parsed(&context, &text);
        let mut on_memrefs = on_tensors.clone();
        on_memrefs.run_passes(BUFFERIZE).unwrap();
        let printed = on_memrefs.to_string();
        let mut named = printed.lines().filter(|line| line.contains("dense."));
        assert!(
            named.clone().count() == 6 && named.all(|line| !line.contains("tensor")),
            "{printed}"
        );
        let x = Array2::from_shape_simple_fn((3, 3), || random.i8(-1..2) as f32);
        let [expected, found] = [on_tensors, on_memrefs].map(|module| {
            let program = Program::compile(&module, &Target::host()).unwrap();
            let sums = Array1::<f32>::zeros(3);
            program
                .call::<(Array2<f32>, Array2<f32>)>("f", (&x, &sums))
                .unwrap()
        });
        assert_eq!(found, expected, "{printed}");
    }
}

#[test]
fn a_destination_is_written_in_place_unless_it_is_still_needed() {
    let text = "func.func @last(%x: T, %y: T) -> T { %z = dense.put %x into %y : T, T\nreturn %z : T }
        func.func @kept(%x: T, %y: T) -> (T, T) { %z = dense.put %x into %y : T, T\nreturn %z, %y : T, T }";
    let context = Context::new();
    let mut module = parsed(&context, &text.replace('T', "tensor<4xf32>"));
    module.run_passes(BUFFERIZE).unwrap();
    let checks = [
        "@last",
        "-NEXT: dense.put %arg0 into %arg1 : memref<4xf32>, memref<4xf32>",
        "@kept",
        "memref.copy %arg1, %alloc",
        "-NEXT: dense.put %arg0 into %alloc",
    ];
    check(&module.to_string(), &checks);
}

#[test]
fn an_op_that_takes_only_tensors_is_not_bufferized() {
    let text =
        "func.func @f(%x: T) -> T { %y = \"dense.only_tensors\"(%x) : (T) -> T\nreturn %y : T }";
    let context = Context::new();
    let mut module = parsed(&context, &text.replace('T', "tensor<4xf32>"));
    let error = module.clone().run_passes(BUFFERIZE).unwrap_err();
    assert!(error.to_string().contains("not bufferized"), "{error}");
    module
        .run_passes("one-shot-bufferize{allow-unknown-ops}")
        .unwrap();
}

#[test]
fn an_op_that_is_pure_on_tensors_still_writes_its_memref() {
    let text =
        "func.func @f(%x: T, %y: T) -> T { %z = dense.put %x into %y : T, T\nreturn %z : T }";
    let context = Context::new();
    let mut module = parsed(&context, &text.replace('T', "tensor<4xf32>"));
    module
        .run_passes(&format!("{BUFFERIZE}, canonicalize"))
        .unwrap();
    check(&module.to_string(), &["dense.put %arg0 into %arg1"]);
}
