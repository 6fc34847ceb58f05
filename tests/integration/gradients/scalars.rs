//! Each entry of the table of derivatives.

use super::{Data, check, compare, context};
use opsmith::model::ScalarOp;
use opsmith::ndarray::array;
use opsmith::prelude::*;

#[test]
fn each_op_on_floats_has_the_slope_of_its_values() {
    use ScalarOp::*;
    let is_on_floats = |op: &&ScalarOp| {
        let is_float = |of: &opsmith::model::Elements| *of == opsmith::model::Elements::FLOAT;
        op.operands().iter().all(is_float)
            && !op.operands().is_empty()
            && matches!(op.results(), [only] if is_float(only))
    };
    let ops = ScalarOp::ALL
        .iter()
        .filter(is_on_floats)
        .filter(|op| !matches!(op, ExtF | TruncF | ScalingExtF | ScalingTruncF));
    let (context, mut source) = (context(), fastrand::Rng::with_seed(0));
    for &op in ops {
        let operands = match op {
            ClampF => "%a to [%b, %c]".into(),
            _ => ["%a", "%b", "%c"][..op.operands().len()].join(", "),
        };
        let text = format!(
            "func.func @f(%a: T, %b: T, %c: T) -> T {{ %y = {op} {operands} : T\nreturn %y : T }}"
        );
        let shift = if op == Acosh { 2.0 } else { 0.0 };
        let sign = if matches!(op, Sqrt | Rsqrt | Log | Log2 | Log10 | PowF) {
            1.0
        } else {
            -1.0
        };
        let inputs = [
            array![0.3, 0.7 * sign, 0.9, 0.1] + shift,
            array![0.2, 0.4, -0.35, 0.15],
            array![0.8, 0.6, 0.5, 0.45],
        ];
        let module = Module::parse(&context, &text.replace('T', "tensor<4xf64>")).unwrap();
        assert_eq!(
            compare(
                &module,
                &inputs.map(|it| Data::Floats(it.into_dyn())),
                &mut source
            ),
            Ok(()),
            "{op}"
        );
    }
}

#[test]
fn scalars_have_gradients_too() {
    let text = "func.func @f(%x: f64, %y: f64) -> (f64, i1, tensor<2xf64>) {
          %three = arith.constant 3 : i32
          %cube = math.fpowi %x, %three : f64, i32
          %less = arith.cmpf olt, %x, %y : f64
          %z = arith.select %less, %cube, %y : f64
          %w = arith.mulf %z, %cube : f64
          %pair = tensor.from_elements %w, %y : tensor<2xf64>
          %all = tensor.splat %x : tensor<2xf64>
          %t = arith.mulf %pair, %all : tensor<2xf64>
          return %w, %less, %t : f64, i1, tensor<2xf64>
        }";
    check(text, &[&[], &[]]);
}
