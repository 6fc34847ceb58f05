//! MLIR's inliner has no budget, so a tree of calls would become a program of exponential size.

use crate::stock::control::callees_first;
use crate::stock::ops::{callee, is_defined_function};
use opsmith_builder::{Builder, Module, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// Left to itself, the inliner runs `canonicalize`.
const PASS: &str = "inline{default-pipeline=}";

/// How many times over a function that is itself repeated may repeat the calls that are written in it.
const MOST_GROWTH: usize = 4;

/// A function that may be inlined.
struct Inlined<'f> {
    /// The function of each call that is written in it.
    callees: Vec<Cow<'f, str>>,
    /// The calls that it takes in, at any depth.
    calls: usize,
}

/// Inlines all calls, but for those that would make the module grow faster than its text.
pub fn inline(module: &mut Module) -> Result<()> {
    module.edit(keep_repetitive_functions)?;
    module.run_passes(PASS)
}

fn keep_repetitive_functions(module: &Builder) -> Result<()> {
    let mut callers = FxHashMap::<_, usize>::default();
    for name in module.block()?.walk().filter_map(callee) {
        *callers.entry(name).or_default() += 1;
    }
    let mut inlined = FxHashMap::<Cow<str>, Inlined>::default();
    let (ordered, _) = callees_first(module.block()?);
    for function in ordered.into_iter().filter(is_defined_function) {
        let name = function.symbol().unwrap_or_default();
        let callees = Vec::from_iter(function.walk().into_iter().filter_map(callee));
        let within = |name| inlined.get(name).map_or(0, |callee: &Inlined| callee.calls);
        let calls = callees.len() + callees.iter().map(within).sum::<usize>();
        let own = Inlined { callees, calls };
        if callers.get(&name) > Some(&1) && calls > MOST_GROWTH * written_calls(&own, &inlined) {
            module.set_attribute(function, "no_inline", module.unit_attribute())?;
        } else {
            inlined.insert(name, own);
        }
    }
    Ok(())
}

/// The calls in the text of `function`, and of all that it takes in.
fn written_calls(function: &Inlined, inlined: &FxHashMap<Cow<str>, Inlined>) -> usize {
    let (mut pending, mut seen, mut calls) = (vec![function], FxHashSet::default(), 0);
    while let Some(Inlined { callees, .. }) = pending.pop() {
        calls += callees.len();
        let new = callees.iter().filter(|&name| seen.insert(name));
        pending.extend(new.filter_map(|name| inlined.get(name)));
    }
    calls
}
