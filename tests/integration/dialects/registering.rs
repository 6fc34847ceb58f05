//! Registering dialects, and loading them on first use.

use super::signatures::lab;
use super::{context, count};
use opsmith::dialects::{arith, math, tosa};
use opsmith::melior;
use opsmith::prelude::*;

#[dialect(name = "lab")]
mod namesake {
    #[op]
    fn other();
}

#[dialect(name = "vector")]
mod impostor {}

#[dialect]
mod twins {
    #[op]
    fn first();

    #[op(name = "first")]
    fn second();
}

#[test]
fn a_name_can_be_registered_only_once() {
    let context = context(lab::dialect());
    for (dialect, message) in [
        (lab::dialect(), "`lab` is registered already"),
        (namesake::dialect(), "`lab` is registered already"),
        (
            impostor::dialect(),
            "`vector` is the name of a stock dialect",
        ),
        (twins::dialect(), "distinct names"),
    ] {
        let error = context.register(dialect).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
    let error = Module::new(&context)
        .edit(|f| f.emit(namesake::other()))
        .unwrap_err();
    assert_eq!(error.message(), "`lab` is registered already");
}

#[test]
fn a_dialect_belongs_to_the_melior_context_and_not_to_one_borrow() -> Result<()> {
    let owner = melior::Context::new();
    Context::borrow(&owner).register(lab::dialect())?;
    assert!(Context::borrow(&owner).register(lab::dialect()).is_err());
    assert!(
        melior::ir::Module::parse(&owner, r#""lab.tune"() <{label = "a"}> : () -> ()"#).is_some()
    );
    Ok(())
}

#[test]
fn text_of_an_unregistered_dialect_names_it() {
    let context = Context::new();
    let error = Module::parse(&context, "lab.tune").unwrap_err();
    assert!(
        error.message().contains("Dialect `lab' not found"),
        "{error}"
    );
    context.register(lab::dialect()).unwrap();
    Module::parse(&context, r#""lab.tune"() <{label = "a"}> : () -> ()"#).unwrap();
}

#[rewrite]
fn expand(op: Op) -> Value {
    match op {
        opsmith::dialects::func::call { operands, .. } => math::exp(lab::neg(operands[0])),
    }
}

#[test]
fn constructors_and_rules_load_the_dialects_that_they_need() -> Result<()> {
    let owner = melior::Context::new();
    let context = Context::borrow(&owner);
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([2])], |f, [x]| {
        Ok([f.emit(lab::abs(arith::negf(tosa::abs(x).result(x.type_ref()))))?])
    })?;
    module.verify()?;

    let context = Context::new();
    let source = "func.func private @g(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %y = call @g(%x) : (f32) -> f32
      return %y : f32
    }";
    let mut module = Module::parse(&context, source)?;
    Pipeline::new().pass(expand).run(&mut module)?;
    assert_eq!(
        (count(&module, "math.exp"), count(&module, "lab.neg")),
        (1, 1)
    );
    Ok(())
}
