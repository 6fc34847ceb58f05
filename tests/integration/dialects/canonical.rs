//! A dialect's own rules in `canonicalize`, and the hooks of classes.

use super::context;
use opsmith::dialect::wire::List64;
use opsmith::dialects::arith;
use opsmith::prelude::*;

#[dialect(canonicalize = rules)]
mod toy {
    #[class(verify = |op| op.attribute("bad").map_or(Ok(()), |_| Err("is bad".into())), lower = first)]
    fn copy(x: Value);

    #[op(same_type, class(copy))]
    fn note(x: Value, #[stored(List64)] tags: Vec<i64>) -> Value;

    #[op(same_type)]
    fn halve(x: Value) -> Value;

    #[op(no_terminator, symbol_table, effects, format = "$body attr-dict")]
    fn library(body: Region);

    fn first<'f>(_: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        Ok(op.operands().to_vec())
    }
}

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        toy::halve(x @ arith::constant(_)) => arith::divsi(x, 2),
    }
}

#[test]
fn stock_and_declared_patterns_feed_each_other() {
    let context = context(toy::dialect());
    let mut module = Module::new(&context);
    let built = module.func("f", [], |f, []| {
        let quarter = toy::halve(toy::halve(arith::addi(arith::constant(5), 7)));
        Ok([f.emit(quarter)?])
    });
    built.unwrap();
    module.run_passes("canonicalize").unwrap();
    assert_eq!(module.to_string().matches("toy.halve").count(), 2);
    Pipeline::new()
        .stock("canonicalize,cse")
        .run(&mut module)
        .unwrap();
    let text = module.to_string();
    assert!(
        text.contains("return %c3_i32") && !text.contains("toy"),
        "{text}"
    );
}

#[test]
fn members_have_the_hooks_of_their_class() {
    let context = context(toy::dialect());
    let mut module = Module::new(&context);
    let built = module.func("f", [scalar::<f32>()], |f, [x]| {
        Ok([f.emit(toy::note(x, [1, 2]))?])
    });
    built.unwrap();
    let text = module.to_string();
    assert!(text.contains("<{tags = [1, 2]}>"), "{text}");
    let error = Module::parse(&context, &text.replace("]}>", "]}> {bad}")).unwrap_err();
    assert_eq!(error.message(), "'toy.note' op is bad");
    opsmith::dialect::lower_to_linalg(&mut module).unwrap();
    assert!(module.to_string().contains("return %arg0"));
}

#[test]
fn a_symbol_table_checks_its_symbols() {
    let context = context(toy::dialect());
    let parse = |body: &str| Module::parse(&context, &format!("toy.library {{ {body} }}"));
    let (declared, calling) = (
        "func.func private @g()\n",
        "func.func @f() { call @g() : () -> () return }",
    );
    parse(&format!("{declared}{calling}")).unwrap();
    for (body, problem) in [
        (&declared.repeat(2)[..], "redefinition"),
        (calling, "does not reference a valid function"),
        ("", "exactly one block"),
    ] {
        let error = parse(body).unwrap_err();
        assert!(error.message().contains(problem), "{error}");
    }
}
