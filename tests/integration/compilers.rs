//! What a whole compiler needs: control flow that stock passes understand, regions in rules, and conversion.

mod blocks;
mod buffers;
mod conversion;
mod guards;
mod interfaces;
mod poly;
mod regions;
mod types;

use crate::support::stock;
use opsmith::prelude::*;

/// A small language with an op for each role.
#[dialect]
mod flow {
    #[mlir_type(format = "`<` $bits `>`")]
    struct Pair {
        bits: u32,
    }

    #[op(function)]
    fn func(body: Region);

    #[op(call = callee, format = "$callee `(` $arguments `)` attr-dict `:` functional-type(operands, results)")]
    fn call(arguments: Vec<Value>, callee: Symbol) -> Vec<Value>;

    #[op(return_like, format = "attr-dict ($values^ `:` type($values))?")]
    fn end(values: Vec<Value>);

    #[op(format = "$to attr-dict")]
    fn jump(to: Successor<Vec<Value>>);

    #[op(chooses = first_if_true, format = "$test `,` $yes `,` $no attr-dict")]
    fn branch(test: Value<bool>, yes: Successor<Vec<Value>>, no: Successor<Vec<Value>>);

    #[op(loop_like = body, format = "$count `(` $starts `)` attr-dict `:` functional-type($starts, results) $body")]
    fn repeat(count: Value<usize>, starts: Vec<Value>, body: Region) -> Vec<Value>;

    #[op(region_branch, chooses = first_if_true, format = "$test attr-dict `:` type($result) $yes `else` $no")]
    fn when(test: Value<bool>, yes: Region, no: Region) -> Value;

    #[op(constant, format = "$value attr-dict `->` type($result)")]
    fn number(value: Attribute) -> Value<Int>;

    #[op(pure, same_type, fold = fold_square, format = "$x attr-dict `:` type($x)")]
    fn square(x: Value) -> Value;

    /// It may fail, so it is not `pure`.
    #[op(same_type, format = "$x attr-dict `:` type($x)")]
    fn invert(x: Value) -> Value;

    #[op(reads = from, format = "$from attr-dict `:` type($from)")]
    fn peek(from: Value<MemRef>) -> Value<i32>;

    #[op(reads = from, writes = to, format = "$from `,` $to attr-dict `:` type($from) `,` type($to)")]
    fn copy(from: Value<MemRef>, to: Value<MemRef>);

    #[op(
        pure,
        format = "$a `,` $b attr-dict `:` functional-type(operands, results)"
    )]
    fn pack(a: Value, b: Value) -> Value<Pair>;

    #[op(
        pure,
        format = "$pair `[` $side `]` attr-dict `:` functional-type(operands, results)"
    )]
    fn side(pair: Value<Pair>, side: usize) -> Value;

    fn first_if_true(_: Op, constants: &[Option<Attribute>]) -> Option<usize> {
        Some(usize::from(constants[0]?.as_integer()? == 0))
    }

    fn fold_square<'f>(
        _: &Builder<'f>,
        _: Op<'f>,
        constants: &[Option<Attribute<'f>>],
    ) -> Option<Folded<'f>> {
        let x = constants[0]?.as_integer()?;
        Some(Folded::Constant(Constant::Integer((x * x).into())))
    }
}

fn context() -> Context {
    let context = Context::new();
    context.register(flow::dialect()).unwrap();
    context
}

/// `text` after the stock `passes`. It is also printed and read back.
#[track_caller]
fn after(passes: &str, text: &str) -> String {
    let context = context();
    let mut module = Module::parse(&context, text).unwrap();
    module.run_passes(passes).unwrap();
    let printed = module.to_string();
    assert_eq!(
        Module::parse(&context, &printed).unwrap().to_string(),
        printed
    );
    printed
}

/// Checks `text` against `checks`, which are lines for FileCheck without their prefix.
#[track_caller]
fn check(text: &str, checks: &[&str]) {
    let line = |check: &&str| {
        format!(
            "CHECK{}{check}\n",
            if check.starts_with('-') { "" } else { ": " }
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, String::from_iter(checks.iter().map(line))).unwrap();
    stock("FileCheck", &[file.path().to_str().unwrap()], text);
}
