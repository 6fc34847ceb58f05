//! A kernel can start with only one contraction, so two that it needs become one op with two results.

use super::products::Products;
use opsmith_builder::model::Constant;
use opsmith_builder::model::ScalarOp::{AddF, MaxSI, MulF, Select};
use opsmith_builder::model::plan::IntegerPredicate::Slt;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::shapes::empty;
use opsmith_transforms::stock::slices::{Amount, Slice};
use opsmith_transforms::stock::structured::{Access, Generic, extent};
use rustc_hash::FxHashSet;

/// What a loop of a contraction is, so that it finds its twin.
#[derive(PartialEq)]
enum Loop<'f> {
    Along((Value<'f>, usize)),
    Reducing(usize),
    Padded,
}

/// Two contractions whose results have the same dimensions.
pub struct Pair<'a, 'f> {
    members: [&'a Generic<'f>; 2],
    /// The loop of the first for each loop of the second.
    places: Vec<Quantity>,
    /// The one reduction of each, if their extents may differ. The operands of the shorter are then padded.
    uneven: Option<[usize; 2]>,
}

impl<'a, 'f> Pair<'a, 'f> {
    pub fn of(
        products: &Products<'f>,
        first: &'a Generic<'f>,
        second: &'a Generic<'f>,
    ) -> Option<Self> {
        let uneven = paddable_loop(first)
            .zip(paddable_loop(second))
            .filter(|&(ours, theirs)| {
                first
                    .static_extent(ours)
                    .is_none_or(|it| Some(it) != second.static_extent(theirs))
            });
        let kinds = |generic: &Generic<'f>| {
            let kind = |index| match generic.outputs[0]
                .subscripts
                .iter()
                .position(|it| it.as_index() == Some(index))
            {
                Some(axis) => Some(Loop::Along(
                    products.root((generic.op.result().ok()?, axis)),
                )),
                None if uneven.is_some() => Some(Loop::Padded),
                None => Some(Loop::Reducing(generic.static_extent(index)?)),
            };
            (0..generic.reduces.len())
                .map(kind)
                .collect::<Option<Vec<_>>>()
        };
        let (ours, theirs) = (kinds(first)?, kinds(second)?);
        let places = theirs
            .iter()
            .map(|kind| ours.iter().position(|it| it == kind))
            .collect::<Option<Vec<_>>>()?;
        (FxHashSet::from_iter(&places).len() == ours.len() && places.len() == ours.len()).then(
            || Self {
                members: [first, second],
                places: places.into_iter().map(Quantity::index).collect(),
                uneven: uneven.map(Into::into),
            },
        )
    }

    /// The op that computes both into `outputs`, each of which is stated in its own loops.
    pub fn build(&self, builder: &Builder<'f>, [ours, theirs]: [Access<'f>; 2]) -> Result<Op<'f>> {
        let ([first, second], places) = (self.members, &self.places);
        let (mut inputs, mut ends) = (self.members.map(|it| it.inputs.clone()), [None; 2]);
        if let Some(loops) = self.uneven {
            let extents = [
                extent(builder, first, loops[0])?,
                extent(builder, second, loops[1])?,
            ];
            let longer = match extents {
                [Size::Static(left), Size::Static(right)] => Size::Static(left.max(right)),
                [left, right] => Size::Dynamic(
                    builder.apply(MaxSI, &[builder.size(left)?, builder.size(right)?])?,
                ),
            };
            for member in (0..2).filter(|&member| extents[member] != longer) {
                for input in &mut inputs[member] {
                    input.value = padded(builder, input, loops[member], longer)?;
                }
                if !ignores_zeros(self.members[member], loops[member]) {
                    ends[member] = Some((loops[0], builder.size(extents[member])?));
                }
            }
        }
        let inputs = Vec::from_iter(
            inputs[0]
                .iter()
                .cloned()
                .chain(inputs[1].iter().map(|input| input.at(places))),
        );
        let body = |inside: &Builder<'f>, all: &[Value<'f>]| {
            let (elements, totals) = all.split_at(inputs.len());
            let (ours, theirs) = elements.split_at(first.inputs.len());
            let mut next = first.inline_body(inside, &[], [ours, &totals[..1]].concat())?;
            next.extend(second.inline_body(inside, places, [theirs, &totals[1..]].concat())?);
            for (member, end) in ends.into_iter().enumerate() {
                if let Some((index, end)) = end {
                    let exists = inside.compare_integers(
                        Slt,
                        inside.loop_index(Variable::Index(index))?,
                        end,
                    )?;
                    next[member] = inside.apply(Select, &[exists, next[member], totals[member]])?;
                }
            }
            Ok(next)
        };
        let builder = &builder.located(first.op.location());
        Ok(Generic::build(
            builder,
            &first.reduces,
            &inputs,
            &[ours, theirs.at(places)],
            body,
        )?
        .op)
    }
}

/// The only reduction of `generic`, if that runs along whole dimensions of floats.
fn paddable_loop(generic: &Generic) -> Option<usize> {
    let mut reductions = (0..generic.reduces.len()).filter(|&index| generic.reduces[index]);
    let suits = |input: &Access| {
        input.is_projection() && input.value.element().is_some_and(|it| it.is_float())
    };
    reductions
        .next()
        .filter(|_| reductions.next().is_none() && generic.inputs.iter().all(suits))
}

/// Whether `generic` only adds products of two elements that both run along `index`.
fn ignores_zeros(generic: &Generic, index: usize) -> bool {
    let (ops, elements) = (
        Vec::from_iter(generic.scalar_ops()),
        Vec::from_iter(generic.body.arguments()),
    );
    let [product, sum] = ops[..] else {
        return false;
    };
    matches!((product.scalar(), sum.scalar()), (Some(MulF), Some(AddF)))
        && generic.inputs.len() == 2
        && generic.inputs.iter().all(|input| input.has_loop(index))
        && product
            .operands()
            .iter()
            .all(|factor| elements[..2].contains(factor))
        && product.results().all(|it| sum.operands().contains(&it))
        && sum.operands().contains(&elements[2])
        && sum.results().eq(generic.yields().iter().copied())
}

/// What `input` reads, with zeros up to `length` along the loop `index`.
fn padded<'f>(
    builder: &Builder<'f>,
    input: &Access<'f>,
    index: usize,
    length: Size<'f>,
) -> Result<Value<'f>> {
    let Some(axis) = input
        .subscripts
        .iter()
        .position(|it| it.as_index() == Some(index))
    else {
        return Ok(input.value);
    };
    let (mut sizes, element) = (
        builder.dimensions(input.value)?,
        input.value.type_ref().element_type(),
    );
    let amounts = Vec::from_iter(sizes.iter().copied().map(Amount::from));
    sizes[axis] = length;
    let zero = builder.constant(Constant::Integer(0), element)?;
    let target = Access::whole(empty(builder, element, &sizes)?);
    let zeros = Generic::build(
        builder,
        &vec![false; sizes.len()],
        &[],
        &[target],
        |_, _| Ok(vec![zero]),
    )?;
    Slice::dense(
        zeros.op.result()?,
        vec![Amount::Static(0); sizes.len()],
        amounts,
    )
    .insert(builder, input.value)
}
