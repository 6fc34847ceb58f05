//! Cuts a derived function in two, for a framework that runs the backward pass later.
//!
//! The forward part returns the results of reductions and loops that the backward part needs. That computes the rest again.

use super::values::{contents, look_up};
use crate::stock::ops::erase_dead;
use crate::stock::structured::Generic;
use opsmith_builder::ir::{Attribute, Mapping};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

/// What a dynamic size is taken to be.
const USUAL_SIZE: usize = 256;

/// Replaces `whole`, whose first `arguments` and `results` are those of the function that it is derived from.
pub fn split<'f>(
    builder: &Builder<'f>,
    whole: Op<'f>,
    [arguments, results]: [usize; 2],
    [forward, backward]: [&str; 2],
) -> Result<()> {
    let Some(body) = whole.body(0) else {
        return Ok(());
    };
    let ((ops, returned), all) = (contents(body), Vec::from_iter(body.arguments()));
    let ((inputs, cotangents), (outputs, gradients)) =
        (all.split_at(arguments), returned.split_at(results));
    let mut late: FxHashSet<_> = cotangents.iter().copied().collect();
    for op in &ops {
        if op.used_values().iter().any(|value| late.contains(value)) {
            late.extend(op.results());
        }
    }
    // What outweighs all arguments and results, as the scores of attention do, is computed again whatever that costs.
    let limit = inputs
        .iter()
        .chain(outputs)
        .map(|&it| elements(it))
        .sum::<f64>();
    let is_saved = |op: Op<'f>, value: Value<'f>| {
        !late.contains(&value) && (is_costly(op) && elements(value) <= limit || has_effects(op))
    };
    let (mut needed, mut saved, mut again) = (
        FxHashSet::from_iter(gradients.iter().copied()),
        Vec::new(),
        Vec::new(),
    );
    for &op in ops.iter().rev() {
        let wanted = Vec::from_iter(op.results().filter(|result| needed.contains(result)));
        let is_late_check =
            op.results().len() == 0 && op.used_values().iter().any(|value| late.contains(value));
        if !is_late_check && wanted.iter().all(|&value| is_saved(op, value)) {
            saved.extend(wanted);
        } else {
            needed.extend(op.used_values());
            again.push(op);
        }
    }
    saved.reverse();
    again.reverse();
    let early = ops
        .iter()
        .copied()
        .filter(|op| !op.used_values().iter().any(|value| late.contains(value)));
    let part = Part {
        builder: &builder.at(whole),
        whole,
        shared: arguments,
    };
    let first = part.define(
        forward,
        inputs,
        &Vec::from_iter(early),
        &[outputs, &saved].concat(),
    )?;
    part.mark(first, "res_attrs", results, results + saved.len())?;
    part.define(
        backward,
        &[inputs, &saved, cotangents].concat(),
        &again,
        gradients,
    )?;
    builder.erase(whole)
}

fn elements(value: Value) -> f64 {
    value
        .shape()
        .into_iter()
        .map(|size| size.unwrap_or(USUAL_SIZE) as f64)
        .product()
}

/// Whether `op` may give other values when it runs again. A check inside it does not.
fn has_effects(op: Op) -> bool {
    op.walk()
        .into_iter()
        .any(|it| it.region_count() == 0 && it.name() != "cf.assert" && !it.is_effect_free())
}

fn is_costly(op: Op) -> bool {
    match Generic::read(op) {
        Some(generic) => generic.reduces.contains(&true),
        None => {
            op.name().starts_with("scf.") || op.name() == "func.call" || op.description().is_some()
        }
    }
}

struct Part<'a, 'f> {
    builder: &'a Builder<'f>,
    whole: Op<'f>,
    /// How many of its first arguments are those of `whole`.
    shared: usize,
}

impl<'f> Part<'_, 'f> {
    fn define(
        &self,
        name: &str,
        inputs: &[Value<'f>],
        ops: &[Op<'f>],
        outputs: &[Value<'f>],
    ) -> Result<Op<'f>> {
        let types = |values: &[Value<'f>]| Vec::from_iter(values.iter().map(|it| it.type_ref()));
        let (function, body) =
            self.builder
                .define_function(name, &types(inputs), &types(outputs))?;
        let (inside, mut mapping) = (
            self.builder.at_end(body),
            Mapping::from_iter(inputs.iter().copied().zip(body.arguments())),
        );
        for &op in ops {
            inside.copy(op, &mut mapping)?;
        }
        inside
            .op("func.return")
            .operands(&Vec::from_iter(
                outputs.iter().map(|&it| look_up(&mapping, it)),
            ))
            .build()?;
        erase_dead(self.builder, body)?;
        self.mark(function, "arg_attrs", self.shared, inputs.len())?;
        Ok(function)
    }

    /// Gives `function` the first `kept` entries of the `list` of `whole`, and empty ones up to `count`.
    fn mark(&self, function: Op<'f>, list: &str, kept: usize, count: usize) -> Result<()> {
        let Some(mut entries) = self.whole.attribute(list).and_then(Attribute::as_list) else {
            return Ok(());
        };
        entries.truncate(kept);
        entries.resize(count, self.builder.dictionary_attribute(&[]));
        self.builder
            .set_attribute(function, list, self.builder.list_attribute(&entries))
    }
}
