//! The body of a generic, as the generics of its backward pass compute it again.

use super::folds::Fold;
use super::points::instantiate;
use super::statement::Statement;
use super::values::zeros_like;
use crate::stock::structured::{Access, Generic, instructions};
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub struct Body<'a, 'f> {
    pub generic: &'a Generic<'f>,
    pub yields: Vec<Value<'f>>,
    pub results: Vec<Value<'f>>,
    /// Its inputs are all that a point may need.
    pub statement: Statement<'f>,
    /// For each argument of the body, the input that gives it. An accumulator of a fold has none.
    arguments: Vec<Option<usize>>,
    /// Costly values of the body that a result holds, each with the input that reads that.
    pub stored: Vec<(Value<'f>, usize)>,
}

impl<'a, 'f> Body<'a, 'f> {
    pub fn new(
        generic: &'a Generic<'f>,
        extents: Vec<Size<'f>>,
        folds: &[Option<Fold<'f>>],
    ) -> Self {
        let (mut statement, mut known) = (Statement::new(extents, []), FxHashMap::default());
        let mut input = |value, access: &Access<'f>| {
            let subscripts = access.subscripts.clone();
            let entry = known.entry((value, subscripts.clone()));
            *entry.or_insert_with(|| statement.input(Access { value, subscripts }))
        };
        let mut arguments =
            Vec::from_iter(generic.inputs.iter().map(|it| Some(input(it.value, it))));
        let (yields, results) = (generic.yields(), Vec::from_iter(generic.op.results()));
        let mut stored = Vec::new();
        for (output, accumulator) in generic.accumulators().into_iter().enumerate() {
            let (written, next) = (&generic.outputs[output], yields[output]);
            let is_once = matches!(folds[output], Some(Fold::Once));
            let is_read = is_once && !accumulator.is_unused();
            arguments.push(is_read.then(|| input(written.value, written)));
            let is_costly = |op: Op<'f>| op.block() == Some(generic.body) && instructions(op) > 1;
            if is_once && next.definition().is_some_and(is_costly) {
                stored.push((next, input(results[output], written)));
            }
        }
        Self {
            generic,
            yields,
            results,
            statement,
            arguments,
            stored,
        }
    }

    /// The inputs that the body reads.
    pub fn read_positions(&self) -> BTreeSet<usize> {
        let all = self.generic.body.arguments().zip(&self.arguments);
        let used = all.filter(|(argument, _)| !argument.is_unused());
        used.filter_map(|(_, &position)| position).collect()
    }

    /// Copies the body, for the `elements` of the inputs.
    pub fn recompute(
        &self,
        builder: &Builder<'f>,
        elements: &[Value<'f>],
        indices: Option<&[Value<'f>]>,
    ) -> Result<(Vec<Op<'f>>, Mapping<'f>)> {
        let argument = |(old, position): (Value<'f>, &Option<usize>)| {
            position.map_or_else(|| zeros_like(builder, old), |it| Ok(elements[it]))
        };
        let arguments = self
            .generic
            .body
            .arguments()
            .zip(&self.arguments)
            .map(argument);
        instantiate(
            builder,
            self.generic,
            &arguments.collect::<Result<Vec<_>>>()?,
            indices,
        )
    }
}
