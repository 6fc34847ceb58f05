//! Shows that dimensions of the IR are equal, where an op requires that of its operands.
//!
//! The IR may read only a part of a dynamic operand, which the op would then refuse at run time.

use super::terms::reshaped_groups;
use crate::Generic;
use crate::ir::{Op, Value};
use opsmith_model::ScalarOp;
use opsmith_model::plan::IntegerPredicate;

/// How many equal sizes are gathered for one dimension.
const MOST_SIZES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum SizeSource<'f> {
    Static(i128),
    Dimension(Value<'f>, usize),
    Index(Value<'f>),
}

/// Whether `dimensions` are all equal when `ops`, the root first, have run.
pub fn are_equal<'f>(ops: &[Op<'f>], dimensions: &[(Value<'f>, usize)]) -> bool {
    let sizes: Vec<_> = dimensions
        .iter()
        .map(|&(value, axis)| value.shape()[axis])
        .collect();
    if sizes.len() < 2 || !sizes.contains(&None) {
        return sizes.is_sorted_by(PartialEq::eq);
    }
    let loops: Vec<_> = ops
        .iter()
        .filter_map(|&op| Generic::read(op))
        .flat_map(|generic| loops(&generic))
        .collect();
    let equals = |&(value, axis): &(Value<'f>, usize)| {
        let (mut found, mut next) = (vec![SizeSource::Dimension(value, axis)], 0);
        while let Some(&size) = found.get(next).filter(|_| next < MOST_SIZES) {
            let tied = loops
                .iter()
                .filter(|sizes| sizes.contains(&size))
                .flatten()
                .copied();
            let own = [size.number(), size.origin()].into_iter().flatten();
            for other in tied.chain(own).chain(size.asserted(ops[0])) {
                if !found.contains(&other) {
                    found.push(other);
                }
            }
            next += 1;
        }
        found
    };
    let mut classes: Vec<_> = dimensions.iter().map(equals).collect();
    let mut joined = classes.swap_remove(0);
    while let Some(position) = classes
        .iter()
        .position(|class| class.iter().any(|size| joined.contains(size)))
    {
        joined.extend(classes.swap_remove(position));
    }
    classes.is_empty()
}

/// For each loop, the dimensions of operands and results that it runs over whole.
fn loops<'f>(generic: &Generic<'f>) -> Vec<Vec<SizeSource<'f>>> {
    let mut results = generic.clone();
    for (output, result) in results.outputs.iter_mut().zip(generic.op.results()) {
        output.value = result;
    }
    let sizes = |index| {
        let sources = generic
            .extent_sources(index)
            .chain(results.extent_sources(index));
        sources
            .map(|(value, axis)| SizeSource::Dimension(value, axis))
            .collect()
    };
    (0..generic.reduces.len()).map(sizes).collect()
}

/// The `index` that gives a dynamic dimension of a value that is made to size.
pub fn given_size(value: Value<'_>, axis: usize) -> Option<Value<'_>> {
    let (op, shape) = (value.definition()?, value.shape());
    let first = match op.name() {
        _ if shape.get(axis)?.is_some() => return None,
        "tensor.empty" | "memref.alloc" => 0,
        "tensor.extract_slice" => {
            1 + *op.attribute("operandSegmentSizes")?.as_integers()?.get(1)? as usize
        }
        _ => return None,
    };
    op.operand(first + shape[..axis].iter().filter(|size| size.is_none()).count())
}

impl<'f> SizeSource<'f> {
    fn number(self) -> Option<Self> {
        match self {
            Self::Static(_) => None,
            Self::Dimension(value, axis) => {
                Some(Self::Static((*value.shape().get(axis)?)? as i128))
            }
            Self::Index(value) => value.as_integer().map(Self::Static),
        }
    }

    /// The size that it is taken from.
    fn origin(self) -> Option<Self> {
        let (Self::Dimension(value, _) | Self::Index(value)) = self else {
            return None;
        };
        let op = value.definition()?;
        let source = |axis| Some(Self::Dimension(op.operand(0)?, axis));
        match (self, op.name()) {
            (Self::Index(_), "tensor.dim" | "memref.dim") => {
                source(op.operand(1)?.as_integer()? as usize)
            }
            (Self::Dimension(_, axis), "tensor.cast") => source(axis),
            (Self::Dimension(_, axis), "tensor.expand_shape") => source(
                reshaped_groups(op, value)?
                    .iter()
                    .position(|group| *group == [axis])?,
            ),
            (Self::Dimension(_, axis), "tensor.collapse_shape") => {
                match reshaped_groups(op, op.operand(0)?)?.get(axis)?[..] {
                    [only] => source(only),
                    _ => None,
                }
            }
            (Self::Dimension(_, axis), _) if let Some(size) = given_size(value, axis) => {
                Some(Self::Index(size))
            }
            (Self::Dimension(_, axis), _) => {
                let start = Generic::read(op)?.outputs.get(value.position())?.value;
                Some(Self::Dimension(start, axis))
            }
            _ => None,
        }
    }

    /// The sizes that a `cf.assert` before `root` compares it with.
    fn asserted(self, root: Op<'f>) -> Vec<Self> {
        let Self::Dimension(value, _) = self else {
            return Vec::new();
        };
        let users = |value: Value<'f>| value.uses().into_iter().map(|(user, _)| user);
        let is_check = |op: Op<'f>| op.name() == "cf.assert" && op.is_before(root);
        let is_asserted = |test: &Op<'f>| {
            let predicate = test.attribute("predicate").and_then(|it| it.as_integer());
            test.scalar() == Some(ScalarOp::CmpI)
                && predicate == Some(IntegerPredicate::Eq as i64)
                && test.results().flat_map(users).any(is_check)
        };
        users(value)
            .flat_map(Op::results)
            .filter(|&size| Self::Index(size).origin() == Some(self))
            .flat_map(users)
            .filter(is_asserted)
            .flat_map(Op::operands)
            .map(Self::Index)
            .collect()
    }
}
