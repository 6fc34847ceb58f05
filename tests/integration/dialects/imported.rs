//! A user's own `.td` file.

use super::{context, count, refuses, round_trips};
use opsmith::prelude::*;

#[dialect(import = "tests/integration/dialects/Toy.td")]
mod toy {}

#[test]
fn its_formats_and_constraints_hold() {
    let context = context(toy::dialect());
    round_trips(
        &context,
        "%arg0: f32",
        r#"%0 = toy.add none %arg0, %arg0 : f32
        %1 = toy.add to_even %0, %arg0 {digits = 5 : i64} : f32
        "toy.io.print"(%1) <{flush, operandSegmentSizes = array<i32: 1, 0>}> : (f32) -> ()"#,
    );
    refuses(
        &context,
        "%x: f32, %y: f64, %i: i32",
        &[
            ("%0 = toy.add none %i, %i : i32", "for the operand `lhs`"),
            (
                r#"%0 = "toy.add"(%x, %y) <{rounding = 0 : i32}> : (f32, f64) -> f32"#,
                "needs (`f32`) for `rhs`",
            ),
            (
                r#"%0 = "toy.add"(%x, %x) <{rounding = 0 : i32}> : (f32, f32) -> f64"#,
                "needs (`f32`) for `sum`",
            ),
            (
                r#"%0 = "toy.add"(%x, %x) <{rounding = 1 : i32}> : (f32, f32) -> f32"#,
                "needs a `Rounding`",
            ),
        ],
    );
}

#[rewrite]
fn drop_zeros(op: Op) -> Value {
    match op {
        toy::add {
            lhs,
            rhs: opsmith::dialects::arith::constant(0),
            rounding: toy::Rounding::None,
            digits: 2,
        } => lhs,
    }
}

#[test]
fn its_ops_have_constructors_patterns_and_traits() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [scalar::<f32>()], |f, [x]| {
        let exact = f.emit(toy::add(0.0, x, toy::Rounding::None))?;
        let rounded = f.emit(toy::add(x, 0.0, toy::Rounding::ToEven))?;
        f.emit(toy::add(x, x, toy::Rounding::None).digits(9))?;
        f.emit(
            toy::io_print([exact, rounded])
                .stream(2)
                .line_prefix("> ")
                .flush(true),
        )?;
        Ok([])
    })?;
    assert_eq!(drop_zeros().apply(&mut module)?.total(), 1);
    module.run_passes("canonicalize")?;
    assert_eq!(
        (count(&module, "toy.add"), count(&module, "toy.io.print")),
        (1, 1)
    );
    assert!(
        module
            .to_string()
            .contains(r#"<{flush, linePrefix = "> ", operandSegmentSizes = array<i32: 2, 1>}>"#)
    );
    Ok(())
}
