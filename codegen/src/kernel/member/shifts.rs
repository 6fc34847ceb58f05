//! The taps of a filter reach a kernel as separate views, although they are one row at several shifts.

use super::Member;
use crate::kernel::cost::OperandId;
use opsmith_builder::model::ScalarOp::{AddI, MulI};
use opsmith_builder::{Op, Value};
use opsmith_transforms::stock::slices::{Amount, SLICE_LISTS, amounts};

/// How many ops an offset is followed back through.
const DEEPEST: usize = 6;

/// Where a view starts: in `source`, at `offset` and `shift` elements more.
struct Start<'f> {
    source: Value<'f>,
    offset: Value<'f>,
    shift: i128,
}

impl<'f> Start<'f> {
    fn of(view: Value<'f>) -> Option<Self> {
        let cast = view
            .definition()
            .filter(|op| op.name() == "memref.reinterpret_cast")?;
        let [offsets, ..] = amounts(cast, 1, SLICE_LISTS);
        let [Amount::Dynamic(whole)] = offsets[..] else {
            return None;
        };
        let sum = whole.definition().filter(|op| op.scalar() == Some(AddI));
        let parts = sum.and_then(|op| Some((op.operand(0)?, op.operand(1)?.as_integer()?)));
        let (offset, shift) = parts.unwrap_or((whole, 0));
        Some(Self {
            source: cast.operand(0)?,
            offset,
            shift,
        })
    }
}

/// Whether two indices are the same sums and products of the same values.
fn are_equal<'f>(left: Value<'f>, right: Value<'f>, depth: usize) -> bool {
    let are_alike = |(left, right): (Op<'f>, Op<'f>)| {
        let mut pairs = left.operands().into_iter().zip(right.operands());
        matches!(left.scalar(), Some(AddI | MulI))
            && left.scalar() == right.scalar()
            && pairs.all(|(left, right)| are_equal(left, right, depth - 1))
    };
    left == right
        || left.as_integer().is_some() && left.as_integer() == right.as_integer()
        || depth > 0
            && left
                .definition()
                .zip(right.definition())
                .is_some_and(are_alike)
}

impl Member<'_> {
    /// The first operand that is known to start a fixed number of elements before `operand`, and that number.
    pub fn shift(&self, operand: OperandId) -> (OperandId, i128) {
        let own = Start::of(self.accesses[operand].value);
        let from = |other: OperandId| {
            let (own, start) = (own.as_ref()?, Start::of(self.accesses[other].value)?);
            let is_known =
                own.source == start.source && are_equal(own.offset, start.offset, DEEPEST);
            is_known.then_some((other, own.shift - start.shift))
        };
        self.accesses.keys().find_map(from).unwrap_or((operand, 0))
    }
}
