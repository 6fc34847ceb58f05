//! The kind and the source of errors.

use opsmith::dialects::{arith, linalg};
use opsmith::model::Declaration;
use opsmith::prelude::*;
use opsmith::{Error, ErrorKind};
use std::io;

const NEGATION: &str = "func.func @f(%x: f32) -> f32 { %y = arith.negf %x : f32  return %y : f32 }";

/// The first `E` among the sources of `error`.
fn cause<E: std::error::Error + 'static>(error: &dyn std::error::Error) -> Option<&E> {
    std::iter::successors(error.source(), |each| each.source()).find_map(|each| each.downcast_ref())
}

fn missing_table<T>() -> Result<T> {
    let source = io::Error::from(io::ErrorKind::NotFound);
    Err(Error::new(ErrorKind::Io, "there is no table").with_source(source))
}

#[test]
fn the_error_of_a_rule_is_the_source_of_its_failure() -> Result<()> {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::negf(_) => missing_table::<Value>(),
        }
    }
    let context = Context::new();
    let error = rules()
        .apply(&mut Module::parse(&context, NEGATION)?)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rewrite);
    assert_eq!(cause::<Error>(&error).unwrap().kind(), ErrorKind::Io);
    assert_eq!(
        cause::<io::Error>(&error).unwrap().kind(),
        io::ErrorKind::NotFound
    );
    Ok(())
}

#[test]
fn the_error_of_a_pass_is_the_source_of_its_failure() -> Result<()> {
    let context = Context::new();
    let pass = Pass::module("look-up", "", |_, _| missing_table());
    let error = pass
        .run(&mut Module::parse(&context, NEGATION)?)
        .unwrap_err();
    assert_eq!(
        error.message(),
        "the pass `look-up` failed: there is no table"
    );
    assert_eq!(
        cause::<Error>(&error).unwrap().message(),
        "there is no table"
    );
    assert!(cause::<io::Error>(&error).is_some());
    Ok(())
}

#[test]
fn a_mistake_in_a_declaration_keeps_the_error_of_the_model() {
    let mistake = Declaration::default().resolve().err().unwrap();
    let error = Error::from(mistake.clone());
    assert_eq!(
        (error.kind(), cause(&error)),
        (ErrorKind::Declaration, Some(&mistake))
    );
}

#[test]
fn a_decline_outside_a_right_side_is_a_failure() -> Result<()> {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::negf(x) if decline::<bool>()? => x,
        }
    }
    let context = Context::new();
    let mut module = Module::parse(&context, NEGATION)?;
    assert_eq!(
        rules().apply(&mut module).unwrap_err().kind(),
        ErrorKind::Rewrite
    );
    let pass = Pass::module("shy", "", |_, _| decline());
    assert_eq!(
        pass.run(&mut module).unwrap_err().kind(),
        ErrorKind::Rewrite
    );
    Ok(())
}

#[test]
fn a_declining_error_gives_the_reason_why_a_rule_does_not_apply() -> Result<()> {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::negf(_) => missing_table::<Value>().map_err(Error::declining),
        }
    }
    let context = Context::new();
    let mut module = Module::parse(&context, NEGATION)?;
    assert_eq!(rules().apply(&mut module)?.total(), 0);
    let why = rules().explain(&module, |op| op.is::<arith::negf>());
    assert_eq!(why[0].reason.as_deref(), Some("there is no table"));
    Ok(())
}

#[test]
fn a_number_that_does_not_fit_is_a_mistake_in_emission() {
    let context = Context::new();
    let built = Module::new(&context).func("f", [scalar::<i8>()], |f, [x]| {
        Ok([f.emit(arith::addi(x, 1000))?])
    });
    assert_eq!(built.unwrap_err().kind(), ErrorKind::Emission);
}

#[test]
fn a_wrong_setting_blames_neither_the_module_nor_a_call() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([4, 4])], |f, [x]| {
        Ok([f.emit(linalg::matmul(x, x).into(x))?])
    })?;
    let errors = [
        Pipeline::parse("no-such-pass", &[]).unwrap_err(),
        Object::compile(&module, &Target::host(), "9lives").unwrap_err(),
        Target::cpu("no-such-cpu").unwrap_err(),
        module.tile_each(|_| Some(Tiling::new([2; 5]))).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Setting, "{error}");
    }
    Ok(())
}
