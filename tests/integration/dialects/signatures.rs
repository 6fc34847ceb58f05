//! Ops with no formula: their constructors, their patterns and what their signatures refuse.

use super::{context, count, generic_text, refuses, round_trips};
use opsmith::dialects::arith;
use opsmith::prelude::*;

#[dialect]
pub mod lab {
    #[mlir_attribute]
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Mode {
        Fast,
        VerySlow,
    }

    #[mlir_attribute]
    #[derive(Clone, Debug, PartialEq)]
    struct Tile {
        sizes: Vec<i64>,
        mode: Mode,
    }

    #[mlir_type]
    struct Pointer<'f> {
        to: TypeRef<'f>,
        space: u32,
    }

    #[mlir_type]
    struct Token;

    #[class]
    fn unary(x: Value);

    #[op(class(unary), same_type)]
    fn neg(x: Value<Float>) -> Value;

    #[op(class(unary), same_type)]
    fn abs(x: Value) -> Value;

    #[op(commutative, same_type)]
    fn add(left: Value, right: Value) -> Value;

    #[op]
    fn gather(
        base: Value<Tensor, Float>,
        indices: Vec<Value<usize>>,
        mask: Option<Value<bool>>,
    ) -> (Value, Value<bool>);

    #[op(effects)]
    fn tune(
        label: String,
        #[default(4)] count: u8,
        #[default("none")] note: String,
        #[default(Mode::Fast)] mode: Mode,
        tile: Option<Tile>,
        window: Option<[usize; 2]>,
        target: Option<Symbol>,
        forced: Flag,
    );

    #[op(effects)]
    fn load(from: Value<Pointer>) -> (Value, Value<Token>);

    #[op]
    fn scope(body: Region) -> Vec<Value>;

    #[op(isolated, no_terminator)]
    fn island(body: Region);

    #[op(terminator)]
    fn done(values: Vec<Value>);
}

#[test]
fn optional_and_variadic_operands_are_segments() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "f",
        [tensor::<f32>([2, 2]), scalar::<bool>()],
        |f, [x, mask]| {
            let [first, found] =
                f.emit(lab::gather(x, (0, 1)).mask(mask).result("f32").result("i1"))?;
            let [second, _] = f.emit(lab::gather(x, []).result("f32").result("i1"))?;
            let fields = |value: Value<'_>| {
                let fields = value.definition()?.fields::<lab::gather>()?;
                Some((fields.indices.len(), fields.mask.is_some()))
            };
            assert_eq!(
                [first, second].map(fields),
                [Some((2, true)), Some((0, false))]
            );
            let error = f.emit(lab::gather(x, [])).unwrap_err();
            assert!(
                error.message().contains("give it with `.result(..)`"),
                "{error}"
            );
            let error = f
                .emit(lab::gather(mask, (7,)).result("f32").result("i1"))
                .unwrap_err();
            assert!(
                error
                    .message()
                    .contains("needs a tensor for the operand `base`"),
                "{error}"
            );
            assert!(error.place().unwrap().file.ends_with("signatures.rs"));
            Ok([first, found])
        },
    )?;
    assert_eq!(
        (
            count(&module, "lab.gather"),
            count(&module, "arith.constant")
        ),
        (2, 2)
    );
    assert!(
        module
            .to_string()
            .contains("operandSegmentSizes = array<i32: 1, 2, 1>")
    );
    module.verify()
}

#[test]
fn attributes_keep_their_rust_types_and_defaults() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let tile = lab::Tile {
        sizes: vec![8, 4],
        mode: lab::Mode::VerySlow,
    };
    module.func("f", [], |f, []| {
        f.emit(lab::tune("plain"))?;
        f.emit(
            lab::tune("all \"set\"\n")
                .count(200)
                .note("x")
                .mode(lab::Mode::VerySlow)
                .tile(tile.clone())
                .window([2, 3])
                .target("f")
                .forced(true),
        )?;
        Ok([])
    })?;
    Module::parse(&context, &module.to_string())?.read(|body| {
        let ops: Vec<_> = body
            .ops()
            .flat_map(Op::walk)
            .filter_map(Op::fields::<lab::tune>)
            .collect();
        let [plain, set] = &ops[..] else {
            panic!("{module}")
        };
        assert_eq!(
            (plain.count, &*plain.note, plain.mode, plain.forced),
            (4, "none", lab::Mode::Fast, false)
        );
        assert_eq!(
            (&plain.tile, plain.window, &plain.target),
            (&None, None, &None)
        );
        assert_eq!(
            (&*set.label, set.count, set.mode, set.forced),
            ("all \"set\"\n", 200, lab::Mode::VerySlow, true)
        );
        assert_eq!(
            (set.tile.as_ref(), set.window, set.target.as_deref()),
            (Some(&tile), Some([2, 3]), Some("f"))
        );
    });
    Ok(())
}

#[test]
fn properties_stay_apart_from_discardable_attributes() -> Result<()> {
    let (context, line) = (
        context(lab::dialect()),
        r#""lab.tune"() <{count = 4 : i8, label = "a", mode = #lab.mode<very_slow>, note = "none", tile = #lab.tile<array<i64: 1>, #lab.mode<fast>>}> {my.tag = 1 : i64} : () -> ()"#,
    );
    round_trips(&context, "", line);
    assert!(generic_text(&Module::parse(&context, line)?).contains(line));
    Ok(())
}

#[test]
fn own_types_are_built_read_and_printed() -> Result<()> {
    let context = context(lab::dialect());
    let mut module = Module::parse(
        &context,
        "func.func @f(%p: !lab.pointer<f16, 3 : i32>) { return }",
    )?;
    module.edit(|f| {
        let block = f.block()?.first().unwrap().body(0).unwrap();
        let (f, pointer) = (f.at_start(block), block.arguments().next().unwrap());
        let lab::Pointer { to, space } = lab::Pointer::of(pointer.type_ref()).unwrap();
        assert_eq!((to.to_string().as_str(), space), ("f16", 3));
        let [_, token] = f.emit(lab::load(pointer).result(to).result(lab::Token))?;
        assert!(lab::Pointer::of(token.type_ref()).is_none() && lab::Pointer::of(to).is_none());
        Result::<()>::Ok(())
    })?;
    assert!(
        module
            .to_string()
            .contains("(!lab.pointer<f16, 3 : i32>) -> (f16, !lab.token)")
    );
    Ok(())
}

#[test]
fn a_region_is_built_with_its_op() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [scalar::<f32>()], |f, [x]| {
        let unfinished = lab::scope().body(&[], move |f, _| f.emit(lab::neg(x)).map(drop));
        assert!(
            f.emit(unfinished)
                .unwrap_err()
                .message()
                .contains("terminator")
        );
        let scope = lab::scope()
            .result(x.type_ref())
            .body(&[], move |f, _| f.emit(lab::done((lab::neg(x),))));
        Ok([f.emit(scope)?[0]])
    })?;
    assert_eq!(
        ["lab.scope", "lab.neg", "lab.done"].map(|name| count(&module, name)),
        [1; 3]
    );
    module.verify()
}

#[test]
fn what_does_not_fit_the_signature_is_refused() {
    refuses(
        &context(lab::dialect()),
        "%x: f32, %i: index, %t: tensor<2xf32>",
        &[
            (
                r#"%y = "lab.neg"(%x, %x) : (f32, f32) -> f32"#,
                "has 2 operand(s), which do not fit (x)",
            ),
            (r#""lab.neg"(%x) : (f32) -> ()"#, "has 0 result(s)"),
            (
                r#"%y = "lab.neg"(%i) : (index) -> index"#,
                "for the operand `x`, but it is `index`",
            ),
            (r#"%y = "lab.neg"(%x) : (f32) -> f64"#, "one type"),
            (r#"%y = "lab.neg"(%x) ({}) : (f32) -> f32"#, "0 region(s)"),
            (
                r#"%y:2 = "lab.gather"(%t) : (tensor<2xf32>) -> (f32, i1)"#,
                "(base, indices.., mask?)",
            ),
            (
                r#"%y:2 = "lab.gather"(%t, %i) <{operandSegmentSizes = array<i32: 1, 2, -1>}> : (tensor<2xf32>, index) -> (f32, i1)"#,
                "do not fit",
            ),
            (
                r#"%y:2 = "lab.gather"(%t, %x) <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (tensor<2xf32>, f32) -> (f32, i1)"#,
                "`indices`",
            ),
            (r#""lab.tune"() : () -> ()"#, "needs the attribute `label`"),
            (
                r#""lab.tune"() <{label = @f}> : () -> ()"#,
                "needs a `String`",
            ),
            (
                r#""lab.tune"() <{label = "", count = 256}> : () -> ()"#,
                "needs a `u8`",
            ),
            (
                r#""lab.tune"() <{label = "", window = [1]}> : () -> ()"#,
                "needs a `[usize; 2]`",
            ),
            (
                r#""lab.tune"() <{label = "", mode = #lab.mode<quick>}> : () -> ()"#,
                "expected one of `fast`, `very_slow`",
            ),
            (
                r#"%y:2 = "lab.load"(%x) : (f32) -> (f32, !lab.token)"#,
                "needs a `!lab.pointer`",
            ),
            (
                r#"%y = "lab.scope"() ({}) : () -> !lab.pointer<f32>"#,
                "not the parameters of `lab.pointer`",
            ),
            (
                r#"%y = "lab.scope"() ({}) : () -> !lab.what"#,
                "does not declare `what`",
            ),
            (r#""lab.what"() : () -> ()"#, "lab.what"),
            (r#""lab.done"() : () -> ()"#, "last op"),
            (
                r#""lab.island"() ({ %y = "lab.neg"(%x) : (f32) -> f32 }) : () -> ()"#,
                "outside the region",
            ),
        ],
    );
}

#[rewrite]
fn tidy(op: Op) -> Value {
    match op {
        lab::add(x, arith::constant(0)) => x,
        lab::abs(lab::unary(x)) => lab::abs(x),
    }
}

#[test]
fn rules_see_commutativity_and_classes() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [scalar::<f32>()], |f, [x]| {
        Ok([
            f.emit(lab::abs(lab::neg(lab::abs(lab::add(0.0, x)))))?,
            f.emit(lab::abs(arith::negf(x)))?,
        ])
    })?;
    tidy().apply(&mut module)?;
    assert_eq!(
        ["lab.abs", "lab.neg", "lab.add", "arith.negf"].map(|name| count(&module, name)),
        [2, 0, 0, 1]
    );
    Ok(())
}
