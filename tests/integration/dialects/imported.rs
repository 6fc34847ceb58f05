//! A user's own `.td` file.

use super::{context, count, refuses, round_trips};
use opsmith::prelude::*;

#[dialect(import = "tests/integration/dialects/Toy.td")]
#[expect(deprecated, reason = "`io.print` comes without its format")]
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

#[dialect(import = "tests/integration/dialects/Rich.td")]
#[deny(deprecated)]
mod rich {
    use opsmith::dialect::custom::{Reader, Writer};

    fn parse_times(reader: &mut Reader) -> Result<i64> {
        reader.expect("*")?;
        reader.attribute()
    }

    fn print_times(writer: &mut Writer, times: i64) {
        writer.text(format_args!("* {times}"));
    }
}

#[test]
fn its_types_and_attributes_keep_their_syntax() {
    let context = context(rich::dialect());
    round_trips(
        &context,
        "%arg0: !rich.ring<8, f32, [3, 5]>, %arg1: memref<i32>",
        r#"rich.use %arg0 * 3 {at = #rich.place<name = "near", bank = 2>, how = #rich.speed<slow>} : !rich.ring<8, f32, [3, 5]>
        %0 = rich.peek <very_fast> %arg1 : memref<i32>"#,
    );
    refuses(
        &context,
        "%x: f32",
        &[("rich.use %x * 1 : f32", "needs a `!rich.ring`")],
    );
    Module::new(&context).edit(|f| {
        let ring = rich::Ring::of(f.parse_type("!rich.ring<8, f32, []>").unwrap()).unwrap();
        assert_eq!((ring.degree_bound, ring.primes), (8, vec![]));
    });
}

#[test]
fn its_interfaces_and_effects_reach_stock_passes() {
    let context = context(rich::dialect());
    let text = "rich.func private @look(%m: memref<i32>) -> i32 {
          %x = rich.peek <slow> %m : memref<i32>
          rich.return %x : i32
        }
        rich.func @f(%m: memref<i32>) -> (i32, i32) {
          %a = rich.call @look(%m) : (memref<i32>) -> i32
          %b = rich.call @look(%m) : (memref<i32>) -> i32
          rich.return %a, %b : i32, i32
        }";
    let mut module = Module::parse(&context, text).unwrap();
    module.run_passes("inline, cse").unwrap();
    assert_eq!(
        ["rich.func", "rich.call", "rich.peek"].map(|name| count(&module, name)),
        [1, 0, 1]
    );
}
