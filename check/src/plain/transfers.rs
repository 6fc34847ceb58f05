//! A vector op may reach outside its tensor or memref, so each lane is read or written and checked on
//! its own.

use super::lanes::{self, only_if, read, shifted, sizes, write};
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};

/// How the lanes of a vector lie in a tensor or a memref.
enum Layout<'f> {
    /// Along the last dimensions.
    Adjacent,
    /// Each dimension goes along one of the base, or none, and may be known to stay in range.
    Permuted(Vec<(Option<usize>, bool)>),
    /// At these distances along the last dimension.
    Listed(Value<'f>),
}

struct Transfer<'f> {
    base: Value<'f>,
    start: Vec<Value<'f>>,
    layout: Layout<'f>,
    mask: Option<Value<'f>>,
}

/// What takes the place of `op`, if it is such an op. `mask` is that of a `vector.mask` around it.
pub fn restate<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    mask: Option<Value<'f>>,
) -> Result<Option<Value<'f>>> {
    let name = op.name().trim_start_matches("vector.");
    let operands = op.operands();
    let first = usize::from(matches!(name, "transfer_write" | "store"));
    let Some((&base, rest)) = operands.get(first..).and_then(<[_]>::split_first) else {
        return Ok(None);
    };
    let Some((start, rest)) = rest.split_at_checked(base.shape().len()) else {
        return Ok(None);
    };
    let transfer = |layout, own: Option<&Value<'f>>| Transfer {
        base,
        start: start.into(),
        layout,
        mask: own.copied().or(mask),
    };
    let new = match (name, rest) {
        ("transfer_read", [padding, mask @ ..]) => {
            transfer(permuted(op)?, mask.first()).read(builder, op, *padding)
        }
        ("transfer_write", mask) => {
            transfer(permuted(op)?, mask.first()).write(builder, operands[0])
        }
        ("load", []) => {
            let unused = lanes::zeros(builder, base.type_ref().element_type())?;
            transfer(Layout::Adjacent, None).read(builder, op, unused)
        }
        ("store", []) => transfer(Layout::Adjacent, None).write(builder, operands[0]),
        ("maskedload", [mask, others]) => {
            transfer(Layout::Adjacent, Some(mask)).read(builder, op, *others)
        }
        ("maskedstore", [mask, vector]) => {
            transfer(Layout::Adjacent, Some(mask)).write(builder, *vector)
        }
        ("gather", &[distances, mut own, others]) => {
            if let Some(mask) = mask {
                own = builder.apply(ScalarOp::AndI, &[mask, own])?;
            }
            transfer(Layout::Listed(distances), Some(&own)).read(builder, op, others)
        }
        ("scatter", [distances, mask, vector]) => {
            transfer(Layout::Listed(*distances), Some(mask)).write(builder, *vector)
        }
        _ => return Ok(None),
    };
    new.map(Some)
}

fn permuted(op: Op<'_>) -> Result<Layout<'_>> {
    let map = op.attribute("permutation_map");
    let map = map.and_then(|map| map.as_affine_map());
    let promises = op.attribute("in_bounds").and_then(|all| all.as_integers());
    let (Some(map), Some(promises)) = (map, promises) else {
        return Err(op.unsupported("has no map"));
    };
    let axes = map.results.iter().map(|axis| axis.as_index());
    let promises = promises.into_iter().map(|promise| promise != 0);
    Ok(Layout::Permuted(axes.zip(promises).collect()))
}

impl<'f> Transfer<'f> {
    /// The result of `op`. A lane that is left out comes from `others`.
    fn read(&self, builder: &Builder<'f>, op: Op<'f>, others: Value<'f>) -> Result<Value<'f>> {
        lanes::generate(builder, op.result()?.type_ref(), |builder, lane| {
            let (at, conditions) = self.locate(builder, lane)?;
            let otherwise = read(builder, others, lane)?;
            only_if(builder, &conditions, otherwise, |builder| {
                read(builder, self.base, &at)
            })
        })
    }

    fn write(&self, builder: &Builder<'f>, vector: Value<'f>) -> Result<Value<'f>> {
        let shape = sizes(vector);
        lanes::fold(builder, &shape, self.base, &|builder, lane, base| {
            let (at, conditions) = self.locate(builder, lane)?;
            only_if(builder, &conditions, base, |builder| {
                write(builder, read(builder, vector, lane)?, base, &at)
            })
        })
    }

    /// Where a lane is in the base, and what must hold for it to be transferred.
    fn locate(
        &self,
        builder: &Builder<'f>,
        lane: &[Value<'f>],
    ) -> Result<(Vec<Value<'f>>, Vec<Value<'f>>)> {
        let mut conditions = Vec::new();
        let mut in_mask = lane.to_vec();
        let at = match &self.layout {
            Layout::Adjacent => shifted(builder, &self.start, lane)?,
            Layout::Listed(distances) => self.advance(builder, read(builder, *distances, lane)?)?,
            Layout::Permuted(axes) => {
                let mut at = self.start.clone();
                // The mask has the order of the base.
                in_mask.clear();
                for (axis, index) in at.iter_mut().enumerate() {
                    let Some(own) = axes.iter().position(|each| each.0 == Some(axis)) else {
                        continue;
                    };
                    *index = builder.apply(ScalarOp::AddI, &[*index, lane[own]])?;
                    in_mask.push(lane[own]);
                    if !axes[own].1 {
                        let size = self.size(builder, axis)?;
                        conditions.push(builder.compare_integers(Ult, *index, size)?);
                    }
                }
                at
            }
        };
        if let Some(mask) = self.mask {
            // A mask of nothing but broadcasts still has one lane.
            in_mask.resize(mask.shape().len(), builder.index(0)?);
            conditions.push(read(builder, mask, &in_mask)?);
        }
        Ok((at, conditions))
    }

    fn size(&self, builder: &Builder<'f>, axis: usize) -> Result<Value<'f>> {
        builder.size(builder.dimension(self.base, axis)?)
    }

    /// The position that is `distance` elements after the start. It may be in another row.
    fn advance(&self, builder: &Builder<'f>, distance: Value<'f>) -> Result<Vec<Value<'f>>> {
        let mut carry = builder.index_cast(distance, Element::Index)?;
        let mut at = self.start.clone();
        for (axis, index) in at.iter_mut().enumerate().rev() {
            *index = builder.apply(ScalarOp::AddI, &[*index, carry])?;
            if axis > 0 {
                let size = builder.apply_with(ScalarOp::MaxSI, self.size(builder, axis)?, 1)?;
                carry = builder.apply(ScalarOp::FloorDivSI, &[*index, size])?;
                let rows = builder.apply(ScalarOp::MulI, &[carry, size])?;
                *index = builder.apply(ScalarOp::SubI, &[*index, rows])?;
            }
        }
        Ok(at)
    }
}
