//! A reshape can pass a generic only if its loops are split as the reshape splits an operand. This does that.

use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::ops::is_plain;
use opsmith_transforms::stock::shapes::{collapse, expand};
use opsmith_transforms::stock::structured::{Access, Generic};
use std::ops::Range;

/// Dynamic sizes could be split again and again.
const MOST_LOOPS: usize = 12;

#[derive(Clone)]
pub struct Split<'f> {
    generic: Generic<'f>,
    /// The operand that the reshape is about, and its long form if that exists already.
    reshaped: (Access<'f>, Option<Value<'f>>),
    /// For each loop that is split, the dimensions of the long shape that give its parts.
    parts: Vec<Option<Vec<usize>>>,
}

impl<'f> Split<'f> {
    /// The split that gives `access` the shape of `long`, if the maps allow one.
    pub fn new(
        generic: Generic<'f>,
        access: &Access<'f>,
        groups: &[Vec<usize>],
        long: Value<'f>,
    ) -> Option<Self> {
        let shape = long.shape();
        let is_static = |axes: &[usize]| axes.iter().all(|&axis| shape[axis].is_some());
        let mut parts = vec![None; generic.reduces.len()];
        for (subscript, group) in access.subscripts.iter().zip(groups) {
            if group.len() <= 1 {
                continue;
            }
            let index = subscript.as_index()?;
            let is_alone = |access: &Access| {
                let axes = access.subscripts.iter().zip(access.value.shape());
                let mut mentions = axes.filter(|(each, _)| each.indices().contains(&index));
                let is_whole = |(subscript, size): (&Quantity, Option<usize>)| {
                    subscript.as_index().is_some() && size.is_some() == is_static(group)
                };
                mentions.next().is_none_or(is_whole) && mentions.next().is_none()
            };
            let ops = generic.op.walk();
            let is_counted = ops.iter().any(|op| op.loop_index() == Some(index));
            if !generic.accesses().all(is_alone) || is_counted && !is_static(&group[1..]) {
                return None;
            }
            parts[index] = Some(group.clone());
        }
        let can_reshape = |value: Value| {
            is_plain(value) && !value.type_ref().is_memref() && !value.shape().contains(&Some(0))
        };
        let is_sound = generic.accesses().all(|access| can_reshape(access.value))
            && can_reshape(long)
            && generic.op.is_effect_free()
            && generic.scalar_ops().all(|op| op.region_count() == 0);
        if !is_sound || parts.iter().all(Option::is_none) {
            return None;
        }
        let split = Self {
            generic,
            reshaped: (access.clone(), None),
            parts,
        };
        (split.new_loops(split.parts.len() - 1).end <= MOST_LOOPS).then_some(split)
    }

    /// The same, where `long` is the long form of the operand.
    pub fn reading(&self, long: Value<'f>) -> Self {
        Self {
            reshaped: (self.reshaped.0.clone(), Some(long)),
            ..self.clone()
        }
    }

    /// The loops that are split.
    pub fn loops(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|&index| self.parts[index].is_some())
    }

    fn new_loops(&self, index: usize) -> Range<usize> {
        let count = |parts: &Option<Vec<usize>>| parts.as_ref().map_or(1, Vec::len);
        let first = self.parts[..index].iter().map(count).sum();
        first..first + count(&self.parts[index])
    }

    fn groups(&self, access: &Access) -> Vec<Vec<usize>> {
        let mut axes = 0..;
        let group = |subscript: &Quantity| {
            let index = subscript.as_index();
            let count = index.map_or(1, |index| self.new_loops(index).len());
            axes.by_ref().take(count).collect()
        };
        access.subscripts.iter().map(group).collect()
    }

    /// The results of `wide`, which it has built, in the shapes that they had.
    pub fn narrow(&self, builder: &Builder<'f>, wide: &Generic<'f>) -> Result<Vec<Value<'f>>> {
        let pairs = wide.op.results().zip(&self.generic.outputs);
        pairs
            .map(|(result, old)| collapse(builder, result, &self.groups(old), old.value.type_ref()))
            .collect()
    }

    /// Builds the generic. `sizes` are those of the long shape.
    pub fn build(&self, builder: &Builder<'f>, sizes: &[Size<'f>]) -> Result<Generic<'f>> {
        let (mut indices, mut reduces) = (Vec::new(), Vec::new());
        for (index, parts) in self.parts.iter().enumerate() {
            let loops = self.new_loops(index);
            let mut joined = Quantity::index(loops.start);
            for (&axis, inner) in parts.iter().flatten().zip(loops.clone()).skip(1) {
                // Only a loop that the body does not count has a dynamic part.
                let size = sizes[axis].known().unwrap_or(1) as i128;
                joined = joined * size.into() + Quantity::index(inner);
            }
            indices.push(joined);
            reduces.resize(loops.end, self.generic.reduces[index]);
        }
        let mut accesses = Vec::new();
        for access in self.generic.accesses() {
            let (mut subscripts, mut parts) = (Vec::new(), Vec::new());
            for (axis, subscript) in access.subscripts.iter().enumerate() {
                if let Some(index) = subscript.as_index()
                    && let Some(axes) = &self.parts[index]
                {
                    subscripts.extend(self.new_loops(index).map(Quantity::index));
                    parts.extend(axes.iter().map(|&axis| sizes[axis]));
                } else {
                    subscripts.push(subscript.at(&indices));
                    parts.push(builder.dimension(access.value, axis)?);
                }
            }
            let value = match self.reshaped {
                (ref reshaped, Some(long)) if reshaped == access => long,
                _ => expand(builder, access.value, &self.groups(access), &parts)?,
            };
            accesses.push(Access { value, subscripts });
        }
        let (inputs, outputs) = accesses.split_at(self.generic.inputs.len());
        Generic::build(builder, &reduces, inputs, outputs, |inside, arguments| {
            self.generic
                .inline_body(inside, &indices, arguments.iter().copied())
        })
    }
}
