//! The user's own `verify`, `result_types`, `fold` and `lower`.

use super::{context, count, function, refuses, round_trips};
use crate::support::both_paths;
use opsmith::dialect::lower_to_linalg;
use opsmith::dialects::arith;
use opsmith::prelude::*;

#[dialect]
mod own {
    #[op(same_type, verify = is_short, fold = fold_power, lower = lower_power)]
    fn power(x: Value<Float>, exponent: u32) -> Value;

    fn is_short(op: Op) -> Result<(), String> {
        match op.fields::<power>().unwrap().exponent {
            ..10 => Ok(()),
            exponent => Err(format!("cannot take the exponent {exponent}")),
        }
    }

    fn fold_power(op: Op) -> Option<Folded> {
        match op.property("exponent")? {
            0u32 => Some(Folded::Constant(Constant::Float(1.0))),
            1 => op.operand(0).map(Folded::Value),
            _ => None,
        }
    }

    fn lower_power<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        let fields = op.fields::<power>().unwrap();
        Ok(vec![match fields.exponent {
            1 => fields.x,
            exponent => f.emit(arith::mulf(fields.x, power(fields.x, exponent - 1)))?,
        }])
    }

    #[op(result_types = splat_type, format = "$x attr-dict `:` type($x)")]
    fn splat(x: Value<Scalar>, #[default(4)] lanes: usize) -> Value;

    fn splat_type<'f>(
        f: &Builder<'f>,
        operands: &[TypeRef<'f>],
        attributes: Attribute<'f>,
    ) -> Result<Vec<TypeRef<'f>>> {
        let lanes = attributes
            .entry("lanes")
            .and_then(Attribute::as_integer)
            .unwrap();
        assert!(lanes != 13, "unlucky");
        Ok(vec![
            f.parse_type(&format!("vector<{lanes}x{}>", operands[0]))?,
        ])
    }

    /// Each function goes wrong as `fault` says.
    #[op(verify = verify_faulty, fold = fold_faulty, lower = lower_faulty)]
    fn faulty(x: Value, fault: String, body: Region) -> Value;

    #[op(terminator)]
    fn end();

    fn fault(op: Op) -> String {
        op.property("fault").unwrap()
    }

    fn verify_faulty(op: Op) -> Result<(), String> {
        assert!(fault(op) != "verify", "on purpose");
        Ok(())
    }

    fn fold_faulty(op: Op) -> Option<Folded> {
        Some(Folded::Value(match &*fault(op) {
            "inner" => op.body(0)?.arguments().next()?,
            "later" => op.next()?.result().ok()?,
            "itself" => op.result().ok()?,
            _ => panic!("on purpose"),
        }))
    }

    fn lower_faulty<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        let x = op.operands()[0];
        Ok(match &*fault(op) {
            "itself" => f.copy(op, &mut Default::default())?.results().collect(),
            "count" => Vec::new(),
            "type" => vec![f.index(0)?],
            "invalid" => vec![f.apply("arith.addi", &[x, x])?],
            _ => panic!("on purpose, after {}", f.index(0)?),
        })
    }
}

fn faulty(fault: &str) -> String {
    format!(
        r#"func.func @f(%x: f32) -> f32 {{
          %y = "own.faulty"(%x) <{{fault = "{fault}"}}> ({{ ^bb0(%inner: f32): "own.end"() : () -> () }}) : (f32) -> f32
          %z = math.exp %y : f32
          return %z : f32
        }}"#
    )
}

#[test]
fn a_verifier_refuses_with_its_own_words() {
    let context = context(own::dialect());
    refuses(
        &context,
        "%x: f32",
        &[
            (
                r#"%y = "own.power"(%x) <{exponent = 10}> : (f32) -> f32"#,
                "'own.power' op cannot take the exponent 10",
            ),
            // It runs only on an op that fits its signature.
            (
                r#"%y = "own.power"(%x) : (f32) -> f32"#,
                "needs the attribute `exponent`",
            ),
        ],
    );
    let error = Module::parse(&context, &faulty("verify")).unwrap_err();
    assert!(error.message().contains("panicked: on purpose"), "{error}");
}

#[test]
fn result_types_serve_the_constructor_the_parser_and_the_verifier() -> Result<()> {
    let context = context(own::dialect());
    round_trips(
        &context,
        "%arg0: f32",
        "%0 = own.splat %arg0 : f32\n%1 = own.splat %arg0 {lanes = 2 : i64} : f32",
    );
    refuses(
        &context,
        "%x: f32",
        &[
            (
                r#"%y = "own.splat"(%x) : (f32) -> vector<2xf32>"#,
                "result types (`vector<4xf32>`)",
            ),
            (
                r#"%y = "own.splat"(%x) {lanes = 13} : (f32) -> vector<13xf32>"#,
                "panicked: unlucky",
            ),
            ("%y = own.splat %x {lanes = 13} : f32", "panicked: unlucky"),
        ],
    );
    assert!(
        Module::parse(
            &context,
            &function("%x: f32", "%y = own.splat %x {lanes = 0} : f32")
        )
        .is_err()
    );
    Module::new(&context).func("f", [scalar::<i8>()], |f, [x]| {
        assert_eq!(
            f.emit(own::splat(x).lanes(8))?.type_ref().to_string(),
            "vector<8xi8>"
        );
        assert!(
            f.emit(own::splat(x).lanes(13))
                .unwrap_err()
                .message()
                .contains("panicked: unlucky")
        );
        Ok([f.emit(own::splat(x))?])
    })
}

#[test]
fn canonicalize_folds_and_lowering_repeats_until_it_can_run() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [scalar::<f32>()], |f, [x]| {
        Ok([
            f.emit(own::power(x, 0))?,
            f.emit(own::power(x, 1))?,
            f.emit(own::power(x, 5))?,
        ])
    })?;
    module.run_passes("canonicalize")?;
    assert_eq!(count(&module, "own.power"), 1);
    for program in both_paths(&module) {
        assert_eq!(program.call::<(f32, f32, f32)>("f", 2f32)?, (1., 2., 32.));
    }
    Ok(())
}

#[test]
fn a_fold_that_panics_or_gives_an_unusable_value_changes_nothing() -> Result<()> {
    let context = context(own::dialect());
    for fault in ["panic", "inner", "later", "itself"] {
        let mut module = Module::parse(&context, &faulty(fault))?;
        let before = module.to_string();
        module.run_passes("canonicalize")?;
        assert_eq!(module.to_string(), before);
    }
    Ok(())
}

#[test]
fn a_faulty_lowering_is_an_error_at_its_op() -> Result<()> {
    let context = context(own::dialect());
    for (fault, message) in [
        (
            "panic",
            "`own.faulty` has a lowering that panicked: on purpose",
        ),
        ("itself", "without end"),
        ("count", "has 1 result(s), but 0"),
        ("type", "gives `f32`, but a `index`"),
        ("invalid", "a `lower` function built invalid IR"),
    ] {
        let mut module = Module::parse(&context, &faulty(fault))?;
        let error = lower_to_linalg(&mut module).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert_eq!(
            (
                error.place().unwrap().line,
                count(&module, "arith.constant")
            ),
            (2, 0)
        );
    }
    Ok(())
}
