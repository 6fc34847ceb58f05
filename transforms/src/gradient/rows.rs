//! An embedding copies whole rows of a table. Its gradient adds whole rows too, which runs in vectors.

use super::points::{instantiate, load};
use super::reverse::Reverse;
use super::values::{look_up, prune_block, sum, zeros_like};
use crate::stock::slices::{Amount, Slice};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::loops::nest;
use opsmith_builder::model::ScalarOp::{MinSI, MulI};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use rustc_hash::FxHashSet;

/// A shorter row is added sooner by scalar loops.
const SHORTEST: usize = 8;

/// A generic that gives `table[.., j]` at `[.., j]`, where the other subscripts of the table do not depend on its last loop.
pub struct Rows<'a, 'f> {
    generic: &'a Generic<'f>,
    read: Op<'f>,
}

impl<'a, 'f> Rows<'a, 'f> {
    pub fn of(generic: &'a Generic<'f>) -> Option<Self> {
        let ([output], [next]) = (&generic.outputs[..], &generic.yields()[..]) else {
            return None;
        };
        let read = next
            .definition()
            .filter(|op| op.name() == "tensor.extract")?;
        let (operands, last) = (read.operands(), generic.reduces.len().checked_sub(1)?);
        let (column, others) = operands[1..].split_last()?;
        let moving = moving_with(generic, last);
        let is_rows = last > 0
            && !generic.reduces.contains(&true)
            && output.subscripts == Access::whole(output.value).subscripts
            && generic.static_extent(last).is_none_or(|it| it >= SHORTEST)
            && read.block() == Some(generic.body)
            && operands[0].block() != Some(generic.body)
            && column.definition().and_then(Op::loop_index) == Some(last)
            && !others.iter().any(|it| moving.contains(it))
            // Narrow floats are summed in `f32`.
            && next.type_ref().float_bits() >= Some(32);
        is_rows.then_some(Self { generic, read })
    }

    pub fn reverse(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        extents: &[Size<'f>],
        cotangent: Value<'f>,
    ) -> Result<()> {
        let (operands, last) = (self.read.operands(), extents.len() - 1);
        let (table, length) = (operands[0], extents[last]);
        if !outer.is_active(table) {
            return Ok(());
        }
        let mut ranges = Vec::from_iter(extents[..last].iter().map(|&extent| (0, extent)));
        if let Size::Dynamic(length) = length {
            // If the rows are empty, nothing has checked where they are.
            let factors = [
                builder.apply_with(MinSI, length, 1)?,
                builder.size(extents[0])?,
            ];
            ranges[0].1 = Size::Dynamic(builder.apply(MulI, &factors)?);
        }
        let (mut total, mut innermost) = ([outer.take_or_zeros(builder, table)?], None);
        nest(
            builder,
            &ranges,
            &mut total,
            &mut |inside, indices, total| {
                let point = [indices, &[inside.index(0)?]].concat();
                let inputs = self
                    .generic
                    .inputs
                    .iter()
                    .map(|input| load(inside, input, &point));
                let mut elements = inputs.collect::<Result<Vec<_>>>()?;
                elements.push(zeros_like(inside, self.generic.accumulators()[0])?);
                let mapping = instantiate(inside, self.generic, &elements, Some(&point))?.1;
                let start = operands[1..operands.len() - 1]
                    .iter()
                    .map(|&it| look_up(&mapping, it));
                let place = row(total[0], start, length);
                let given = row(cotangent, indices.iter().copied(), length);
                let of =
                    inside.tensor_type([length.known()], table.type_ref().element_type(), None)?;
                let [old, new] = [&place, &given]
                    .map(|it| it.build(inside, "tensor.extract_slice", &[it.whole], of));
                total[0] = place.insert(inside, sum(inside, old?, new?)?)?;
                innermost = Some(inside.block()?);
                Ok(())
            },
        )?;
        innermost.map_or(Ok(()), |block| prune_block(builder, block))?;
        outer.add(builder, table, total[0])
    }
}

/// The values of the body that may change with the loop `index`.
fn moving_with<'f>(generic: &Generic<'f>, index: usize) -> FxHashSet<Value<'f>> {
    let moves = |access: &Access| {
        access
            .subscripts
            .iter()
            .any(|it| it.indices().contains(&index))
    };
    let elements = generic.accesses().zip(generic.body.arguments());
    let mut moving: FxHashSet<_> = elements.filter(|it| moves(it.0)).map(|it| it.1).collect();
    for op in generic.scalar_ops() {
        let counts = op.walk().iter().any(|it| it.loop_index() == Some(index));
        if counts || op.used_values().iter().any(|it| moving.contains(it)) {
            moving.extend(op.results());
        }
    }
    moving
}

fn row<'f>(
    whole: Value<'f>,
    start: impl Iterator<Item = Value<'f>>,
    length: Size<'f>,
) -> Slice<'f> {
    let mut offsets = Vec::from_iter(start.map(Amount::Dynamic));
    let mut sizes = vec![Amount::Static(1); offsets.len()];
    offsets.push(Amount::Static(0));
    sizes.push(length.into());
    Slice::dense(whole, offsets, sizes)
}
