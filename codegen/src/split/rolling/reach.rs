//! Which row of a memref does a stage read, relative to the row that it computes?

use crate::scalars::linear::{is_linear, is_word, linear};
use crate::split::sizes::Sizes;
use opsmith_builder::model::ScalarOp::{IndexCast, IndexCastUI, MaxSI, MinSI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Op, Result, Value};
use opsmith_transforms::stock::ops::is_outside;

/// A ring has a row for each distance up to this.
pub const FARTHEST_ROW: i128 = 64;

/// How many ops a position is followed back through.
const DEEPEST: usize = 8;

/// The row at `distance`, or else the nearest that exists.
#[derive(Clone, Copy)]
pub struct Reach {
    pub axis: usize,
    pub distance: i128,
    pub stops_at_last_row: bool,
}

pub fn distance(subscript: &Quantity, row_loop: usize) -> Option<i128> {
    let distance = (subscript.clone() - Quantity::index(row_loop)).as_constant();
    distance.filter(|distance| distance.abs() <= FARTHEST_ROW)
}

impl Reach {
    pub fn of_map(subscripts: &[Quantity], row_loop: usize) -> Option<Self> {
        let moves = |&axis: &usize| subscripts[axis].indices().contains(&row_loop);
        let [axis] = Vec::from_iter((0..subscripts.len()).filter(moves))[..] else {
            return None;
        };
        Some(Self {
            axis,
            distance: distance(&subscripts[axis], row_loop)?,
            stops_at_last_row: false,
        })
    }

    /// `load` is in the body of `generic`.
    pub fn of_load<'f>(
        load: Op<'f>,
        generic: Op<'f>,
        row_loop: usize,
        sizes: &mut Sizes<'f>,
    ) -> Result<Option<Self>> {
        let (operands, mut reader) = (
            load.operands(),
            Reader {
                generic,
                row_loop,
                sizes,
            },
        );
        let shape = reader.sizes.shape(operands[0])?;
        for (axis, (&position, size)) in operands[1..].iter().zip(shape).enumerate() {
            let (inner, stops_at_last_row) = reader.unclamped(position, &(size - 1.into()))?;
            let subscript = reader.linear(inner, DEEPEST)?;
            if let Some(distance) = subscript.and_then(|it| distance(&it, row_loop)) {
                return Ok(Some(Self {
                    axis,
                    distance,
                    stops_at_last_row,
                }));
            }
        }
        Ok(None)
    }
}

struct Reader<'a, 'f> {
    generic: Op<'f>,
    row_loop: usize,
    sizes: &'a mut Sizes<'f>,
}

impl<'f> Reader<'_, 'f> {
    /// What `position` is before it is raised to zero or lowered to `last`, and whether it is lowered.
    fn unclamped(&mut self, mut position: Value<'f>, last: &Quantity) -> Result<(Value<'f>, bool)> {
        let mut is_lowered = false;
        while let Some(op) = position.definition() {
            let (operands, scalar) = (op.operands(), op.scalar());
            let limit = match scalar {
                Some(IndexCast | IndexCastUI) if is_linear(op) => {
                    position = operands[0];
                    continue;
                }
                Some(MaxSI) => Some(0.into()),
                Some(MinSI) => Some(last.clone()),
                _ => break,
            };
            position = if self.linear(operands[1], DEEPEST)? == limit {
                operands[0]
            } else if self.linear(operands[0], DEEPEST)? == limit {
                operands[1]
            } else {
                break;
            };
            is_lowered |= scalar == Some(MinSI);
        }
        Ok((position, is_lowered))
    }

    fn linear(&mut self, value: Value<'f>, depth: usize) -> Result<Option<Quantity>> {
        if !is_word(value) {
            return Ok(None);
        }
        if value.as_integer().is_some() || is_outside(value, self.generic) {
            return self.sizes.number(value).map(Some);
        }
        let Some(op) = value.definition().filter(|_| depth > 0) else {
            return Ok(None);
        };
        if !is_linear(op) {
            return match op.loop_index() {
                // Another loop may cancel out, but the position could still not be computed before it.
                Some(index) => Ok((index == self.row_loop).then(|| Quantity::index(index))),
                None => self.sizes.asked_size(op, self.generic),
            };
        }
        let mut operands = Vec::new();
        for operand in op.operands() {
            operands.push(self.linear(operand, depth - 1)?);
        }
        Ok(Option::<Vec<_>>::from_iter(operands).and_then(|operands| linear(op, &operands)))
    }
}
