//! The named form of a structured op.

use super::{context, count, refuses, round_trips};
use crate::demo_opt::demo;
use crate::support::{both_paths, stock};
use opsmith::dialect::lower_to_linalg;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

/// What the demo tool lacks: unsigned elements, and a format.
#[dialect]
mod own {
    #[op]
    fn matmul<A: Real, B: Real, U: Real>(a: Tensor<A, M, K>, b: Tensor<B, K, N>, c: Out<U, M, N>) {
        c[[m, n]] += sum(|k| a[[m, k]] as U * b[[k, n]] as U);
    }

    #[op]
    fn pool<T: Real>(x: Tensor<T, W>, best: Out<T, P>, place: Out<i64, P>, window: usize) {
        best[[p]] = max(0..window, |i| x[[p * window + i]]);
        place[[p]] = argmax(0..window, |i| x[[p * window + i]]);
    }

    #[op(
        format = "$x `by` $factor (`into` $outs^)? attr-dict `:` functional-type(operands, results)"
    )]
    fn scale<T: Float>(x: Tensor<T, [B]>, factor: Scalar<T>, y: Out<T, [B]>) {
        y[[..]] = x[[..]] * factor;
    }
}

#[test]
fn attributes_go_in_the_properties_or_the_dictionary() -> Result<()> {
    let context = context(demo::dialect());
    let text = r#"func.func @f(%x: tensor<4x8xf32>, %s: tensor<7xf32>, %t: tensor<2xf32>) -> (tensor<4x8xf32>, tensor<3xf32>) {
      %y = "demo.rms_norm"(%x) <{eps = 1.0e-5 : f64}> : (tensor<4x8xf32>) -> tensor<4x8xf32>
      %o = "demo.conv_1d"(%s, %t) {stride = 2 : i64} : (tensor<7xf32>, tensor<2xf32>) -> tensor<3xf32>
      return %y, %o : tensor<4x8xf32>, tensor<3xf32>
    }"#;
    let mut module = Module::parse(&context, text)?;
    assert!(
        module
            .to_string()
            .contains("<{dilation = 1 : i64, stride = 2 : i64}>")
    );
    let (x, signal) = (
        Array2::from_elem((4, 8), 0.003f32),
        Array1::range(1f32, 8., 1.),
    );
    for program in both_paths(&module) {
        let (y, o): (Array2<f32>, Array1<f32>) =
            program.call("f", (&x, &signal, &array![1f32, 10.]))?;
        assert!(
            y.iter()
                .all(|y| (y - 0.003 / 1.9e-5f32.sqrt()).abs() < 1e-5)
        );
        assert_eq!(o, array![21., 43., 65.]);
    }
    lower_to_linalg(&mut module)?;
    assert!(stock("mlir-opt", &[], &module.to_string()).contains("linalg.generic"));
    Ok(())
}

#[test]
fn wrong_sizes_types_and_counts_are_refused() {
    let arguments = "%x: tensor<4x8xf32>, %i: tensor<4x8xi32>, %s: tensor<7xf32>, %m: memref<4x8xf32>, %u: tensor<*xf32>";
    refuses(
        &context(demo::dialect()),
        arguments,
        &[
            (
                r#"%y = "demo.rms_norm"(%x) : (tensor<4x8xf32>) -> tensor<4x9xf32>"#,
                "size `N`",
            ),
            (
                r#"%y = "demo.rms_norm"(%x) : (tensor<4x8xf32>) -> tensor<4x8xf64>"#,
                "f64",
            ),
            (
                r#"%y = "demo.rms_norm"(%x) : (tensor<4x8xf32>) -> f32"#,
                "result type `f32`",
            ),
            (
                r#"%y = "demo.rms_norm"(%i) : (tensor<4x8xi32>) -> tensor<4x8xi32>"#,
                "i32",
            ),
            (
                r#"%y = "demo.rms_norm"(%s) : (tensor<7xf32>) -> tensor<7xf32>"#,
                "dimension",
            ),
            (
                r#"%y = "demo.rms_norm"(%u) : (tensor<*xf32>) -> tensor<4x8xf32>"#,
                "ranked",
            ),
            (
                r#"%y = "demo.rms_norm"() : () -> tensor<4x8xf32>"#,
                "operand(s)",
            ),
            (
                r#"%y = "demo.rms_norm"(%x, %x, %x) : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>"#,
                "needs 1 operand(s), but has 3",
            ),
            (
                r#""demo.rms_norm"(%x) : (tensor<4x8xf32>) -> ()"#,
                "one result for each output",
            ),
            (
                r#""demo.rms_norm"(%m) : (memref<4x8xf32>) -> ()"#,
                "`y` must be passed",
            ),
            (
                r#""demo.rms_norm"(%x, %m) : (tensor<4x8xf32>, memref<4x8xf32>) -> ()"#,
                "all tensors or all memrefs",
            ),
            (
                r#"%y = "demo.rms_norm"(%x) <{eps = "small"}> : (tensor<4x8xf32>) -> tensor<4x8xf32>"#,
                "`f64` for the attribute `eps`",
            ),
            (
                r#"%y = "demo.rms_norm"(%x) <{epsilon = 1.0}> : (tensor<4x8xf32>) -> tensor<4x8xf32>"#,
                "no property `epsilon`",
            ),
            (
                r#"%y = "demo.rms_norm"(%x) <{unsigned_operands = "x"}> : (tensor<4x8xf32>) -> tensor<4x8xf32>"#,
                "must list positions",
            ),
            (
                r#"%y = "demo.matmul"(%x, %x, %x) : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>"#,
                "size `K`",
            ),
            (
                r#"%y = "demo.conv_1d"(%s, %s) : (tensor<7xf32>, tensor<7xf32>) -> tensor<2xf32>"#,
                "signal",
            ),
            (
                r#"%y = "demo.conv_1d"(%s, %s) {stride = -1} : (tensor<7xf32>, tensor<7xf32>) -> tensor<1xf32>"#,
                "`usize` for the attribute `stride`",
            ),
            (
                r#"%y:2 = "demo.pool"(%s) : (tensor<7xf32>) -> (tensor<3xf32>, tensor<3xi64>)"#,
                "needs the attribute `window`",
            ),
        ],
    );
}

#[test]
fn unsigned_data_keeps_its_sign_through_text() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [
        tensor::<u16>([1, 2]),
        tensor::<i16>([2, 1]),
        tensor::<i32>([1, 1]),
        tensor::<u8>([4]),
    ];
    module.func("f", inputs, |f, [a, b, c, x]| {
        let [best, place] = f.emit(own::pool(x, 2))?;
        Ok([f.emit(own::matmul(a, b).into(c))?, best, place])
    })?;
    assert_eq!(count(&module, "linalg.generic"), 0);
    let (a, b, x) = (
        array![[65534u16, 65534]],
        array![[3i16], [-1]],
        array![1u8, 200, 255, 7],
    );
    for program in both_paths(&Module::parse(&context, &module.to_string())?) {
        let found: (Array2<i32>, Array1<u8>, Array1<i64>) =
            program.call("f", (&a, &b, &array![[1]], &x))?;
        assert_eq!(found, (array![[131069]], array![200, 255], array![1, 0]));
    }
    Ok(())
}

#[test]
fn on_memrefs_it_writes_its_last_operand_and_survives_clean_ups() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [[1, 2], [2, 1], [1, 1]].map(memref::<f32>),
        |f, [a, b, c]| {
            f.emit(demo::matmul(a, b).into(c))?;
            f.emit(demo::matmul(a, b).into(c))?;
            Ok([])
        },
    )?;
    module.run_passes("cse, canonicalize")?;
    assert_eq!(count(&module, "demo.matmul"), 2);
    for program in both_paths(&module) {
        let mut c = array![[100f32]];
        program.call::<()>("f", (&array![[1f32, 2.]], &array![[3f32], [4.]], &mut c))?;
        assert_eq!(c, array![[122.]]);
    }
    Ok(())
}

#[test]
fn dynamic_sizes_are_inferred_and_checked_when_it_runs() -> Result<()> {
    let context = context(demo::dialect());
    let text = r#"func.func @f(%s: tensor<?xf32>, %t: tensor<2xf32>) -> tensor<?xf32> {
      %o = "demo.conv_1d"(%s, %t) {stride = 2, dilation = 3} : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
      return %o : tensor<?xf32>
    }
    func.func @fixed(%x: tensor<?x?xf32>) -> tensor<1x2xf32> {
      %y = "demo.rms_norm"(%x) {eps = 0.0} : (tensor<?x?xf32>) -> tensor<1x2xf32>
      return %y : tensor<1x2xf32>
    }
    func.func @loose(%x: tensor<1x2xf32>) -> tensor<?x?xf32> {
      %y = "demo.rms_norm"(%x) {eps = 0.0} : (tensor<1x2xf32>) -> tensor<?x?xf32>
      return %y : tensor<?x?xf32>
    }"#;
    for program in both_paths(&Module::parse(&context, text)?) {
        let o: Array1<f32> =
            program.call("f", (&Array1::range(1f32, 8., 1.), &array![1f32, 10.]))?;
        assert_eq!(o, array![41., 63.]);
        for name in ["fixed", "loose"] {
            assert_eq!(
                program.call::<Array2<f32>>(name, &array![[2f32, -2.]])?,
                array![[1., -1.]]
            );
        }
        let error = program
            .call::<Array2<f32>>("fixed", &array![[1f32, 2., 3.]])
            .unwrap_err();
        assert_eq!(error.place().map(|place| place.line), Some(6), "{error}");
    }
    Ok(())
}

#[test]
fn a_structured_op_can_have_custom_syntax() {
    round_trips(
        &context(own::dialect()),
        "%arg0: tensor<2xf32>, %arg1: f32, %arg2: memref<2xf32>, %arg3: memref<2xf32>",
        "%0 = own.scale %arg0 by %arg1 : (tensor<2xf32>, f32) -> tensor<2xf32>
        own.scale %arg2 by %arg1 into %arg3 : (memref<2xf32>, f32, memref<2xf32>) -> ()",
    );
}
