//! `#[rewrite]`, its driver, and the matching of structured ops.

mod branches;
mod cases;
mod constants;
mod dense;
mod driver;
mod flows;
mod memrefs;
mod patterns;
mod raising;
mod ranges;
mod right_sides;
mod shifts;
mod signs;
mod strategies;
mod structured;
mod tool;
mod without_macro;

use crate::support::count_prefixed;
use opsmith::ir::Block;
use opsmith::prelude::*;

/// A module with one function, `@f`, which has `signature`.
#[track_caller]
fn function<'c>(context: &'c Context, signature: &str, body: &str) -> Module<'c> {
    Module::parse(context, &format!("func.func @f{signature} {{\n{body}\n}}")).unwrap()
}

/// Applies `rules` to a function with the body `before`, which must then have the body `after`.
#[track_caller]
fn rewrites(rules: RuleSet, signature: &str, before: &str, after: &str) {
    let context = tool::context();
    let mut module = function(&context, signature, before);
    let report = rules.apply(&mut module).unwrap();
    module.verify().unwrap();
    assert_eq!(
        module.to_string(),
        function(&context, signature, after).to_string()
    );
    assert_eq!(report.total() == 0, before == after, "{report}");
}

#[track_caller]
fn keeps(rules: RuleSet, signature: &str, body: &str) {
    rewrites(rules, signature, body, body);
}

fn all_ops(block: Block<'_>) -> impl Iterator<Item = Op<'_>> {
    block.ops().flat_map(Op::walk)
}

fn plain_loops(module: &Module) -> Program {
    let mut lowered = module.clone();
    opsmith::dialect::lower_to_linalg(&mut lowered).unwrap();
    Program::compile(&lowered, &Target::host().plain_loops()).unwrap()
}
