//! Ops that are declared with no macro.

use super::cases::check;
use super::ops::relu;
use opsmith::Call;
use opsmith::model::declaration::{Expression, Reducer, Role, Syntax};
use opsmith::model::{AttributeKind, Declaration, Element, Elements, Function};
use opsmith::ndarray::array;
use opsmith::prelude::*;

fn unary(value: Expression) -> Declaration {
    Declaration::new("unary")
        .generic("T", Elements::NUM)
        .input("x", "T", ["N"])
        .output("y", "T", ["N"])
        .assign("y", ["i"], value)
}

#[test]
fn a_declaration_has_attributes_and_calls_other_ops() -> Result<()> {
    let positive = Expression::call(&relu::definition()?, ["x"]);
    let element = Expression::read(positive, [Expression::from("p") * "stride" + "k"]);
    let term = element * Expression::read("w", ["k"]);
    let definition = Declaration::new("peak")
        .input("x", "f32", ["W"])
        .input("w", "f32", ["K"])
        .output("y", "f64", ["P"])
        .attribute(
            "stride",
            AttributeKind::Scalar(Element::Index),
            Some(1.into()),
        )
        .assign(
            "y",
            ["p"],
            Expression::reduce(Reducer::With(Function::Max), ["k"], term).cast("f64"),
        )
        .resolve()?;
    check(|cases| {
        cases.expect(
            [&array![1f32, -2., 3., 4.], &array![1f32, 10.]],
            |f, inputs| {
                let call = || Call::new(&definition, inputs);
                Ok([
                    f.emit(call())?[0],
                    f.emit(call().attribute("stride", 2))?[0],
                ])
            },
            [&array![1.0, 30., 40.], &array![1.0, 40.]],
        );
    });
    Ok(())
}

#[test]
fn a_mistaken_declaration_is_an_error() {
    let x = || Expression::read("x", ["i"]);
    let invoke = Expression::from(Syntax::Invoke("f".into(), None, Vec::new()));
    let mistakes = [
        (unary(Expression::read("x", ["j"])), "`j` is not bound"),
        (
            unary(Expression::apply(Function::Exp, [x()])),
            "`exp` needs a float or a complex number",
        ),
        (
            unary(Expression::apply(Function::Add, [])),
            "takes 2 arguments",
        ),
        (
            unary(x()).operand("z", Role::Input, None, Vec::new()),
            "`z` needs an element type",
        ),
        (
            unary(invoke).attribute("f", AttributeKind::Function(0), None),
            "one, two or three arguments",
        ),
        (
            unary(x()).attribute("a", AttributeKind::Scalar(Element::U8), Some(256.into())),
            "is not a `u8`",
        ),
        (
            unary((0..1000).fold(x(), |total, _| total + x())),
            "nested too deeply",
        ),
    ];
    for (declaration, message) in mistakes {
        let error = declaration.resolve().unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn a_long_formula_fits_the_stack_of_a_thread() -> Result<()> {
    let x = || Expression::read("x", ["i"]);
    let definition = unary((1..120).fold(x(), |total, _| total + x())).resolve()?;
    check(|cases| {
        cases.expect(
            [&array![1, 2]],
            |f, x| Call::new(&definition, x).emit_array(f),
            [&array![120, 240]],
        );
    });
    Ok(())
}
