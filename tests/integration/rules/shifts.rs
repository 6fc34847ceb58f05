//! A formula wraps the count of a shift and a bare op does not, so one never matches the other.

use super::{all_ops, function, plain_loops};
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

#[op]
fn shift<T: Integer>(x: Tensor<T, N>, count: Tensor<T, N>, y: Out<T, N>) {
    y[[n]] = x[[n]] << count[[n]];
}

#[op]
fn shift_by_nine(x: Tensor<i8, N>, y: Out<i8, N>) {
    y[[n]] = x[[n]] << 9;
}

#[test]
fn a_shift_matches_only_if_its_count_is_wrapped_or_in_range() {
    let context = Context::new();
    let wrapped = "%m = arith.constant 7 : i8\n%n = arith.andi %b, %m : i8";
    for (count, expected) in [
        ("", [false, false]),
        (wrapped, [true, false]),
        ("%n = arith.constant 1 : i8", [false, true]),
        ("%n = arith.constant 9 : i8", [false, false]),
    ] {
        let name = if count.is_empty() { "%b" } else { "%n" };
        let body = format!(
            "%r = linalg.map ins(%x, %y : tensor<2xi8>, tensor<2xi8>) outs(%x : tensor<2xi8>)
               (%a: i8, %b: i8, %old: i8) {{
               {count}
               %s = arith.shli %a, {name} : i8
               linalg.yield %s : i8
             }}
             return %r : tensor<2xi8>"
        );
        let signature = "(%x: tensor<2xi8>, %y: tensor<2xi8>) -> tensor<2xi8>";
        function(&context, signature, &body).read(|block| {
            let op = all_ops(block).find(|op| op.name() == "linalg.map").unwrap();
            assert_eq!(
                [op.is::<shift>(), op.is::<shift_by_nine>()],
                expected,
                "{count}"
            );
            assert!(!op.is::<linalg::elementwise>(), "{count}");
        });
    }
}

#[test]
fn a_formula_emits_its_own_wrapping() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [tensor::<i8>([3]), tensor::<i8>([3])],
        |f, [x, count]| Ok([f.emit(shift_by_nine(shift(x, count)))?]),
    )?;
    let text = module.to_string();
    assert!(
        text.contains("arith.andi") && !text.contains("constant 9"),
        "{text}"
    );
    let (x, counts) = (array![3i8, 3, 3], array![1i8, 8, -6]);
    let found: Array1<i8> = plain_loops(&module).call("f", (&x, &counts))?;
    let expected = counts.mapv(|count| 3i8.wrapping_shl(count as u32).wrapping_shl(9));
    assert_eq!(found, expected);
    Ok(())
}
