//! Restates a contraction of narrow integers on words, each of which holds neighbours along a reduction.

use super::factor::Factor;
use super::side::Side;
use super::weights::Weights;
use super::{Contraction, offsets};
use crate::abi::data::{Constants, Derivation, Method};
use crate::kernel::dot::Dot;
use crate::split::piece::{Cutter, Piece, slopes};
use crate::target::Target;
use opsmith_builder::model::Element::{self, I8, I16, I32};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Min, Mod};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::slices::{Amount, build_with_lists};
use opsmith_transforms::stock::structured::Access;
use opsmith_transforms::stock::symbols::{parts, product};

/// A sum of fewer terms gains less than its copies cost.
const LEAST_TERMS: i128 = 16;

/// The element and the shape of a constant, where it comes from, and what writes its bytes.
type Packed<Write> = (Element, Vec<usize>, (Derivation, Write));

pub struct Words<'f> {
    pub dot: Dot,
    /// The reduction whose neighbours share a word.
    pub index: usize,
    /// In the order of the instruction's operands.
    pub sides: [Side<'f>; 2],
}

impl<'f> Words<'f> {
    /// The fastest instruction that the factors fit, with the fewest copies, and then the fewest offsets.
    /// An offset takes the sums of the other side, which cost nothing if that is constant.
    pub fn choose(contraction: &Contraction<'_, 'f>, target: &Target) -> Option<Self> {
        let loops = (0..contraction.extents.len()).filter(|&index| contraction.reduces[index]);
        let terms = product(loops.map(|index| contraction.extents[index].clone()));
        if terms.as_constant().is_some_and(|terms| terms < LEAST_TERMS) {
            return None;
        }
        let [left, right] = contraction.factors;
        let mut choices = Vec::new();
        for dot in Dot::all_of(target) {
            let orders = [[left, right], [right, left]].into_iter();
            choices.extend(orders.filter_map(|factors| Self::new(contraction, dot, factors)));
        }
        choices.into_iter().min_by_key(|words| {
            let wasted = words.copied().filter(|it| contraction.is_seldom_used(it));
            let offsets = (0..2).filter(|&side| words.sides[side].has_offset());
            let summed = (offsets.clone()).filter(|side| words.sides[1 - side].weights.is_none());
            let speed = (words.dot.parts[0].bytes(), words.dot.has_two_steps());
            (wasted.count(), speed, summed.count(), offsets.count())
        })
    }

    fn new(contraction: &Contraction<'_, 'f>, dot: Dot, factors: [Value<'f>; 2]) -> Option<Self> {
        let side = |side: usize| Side::new(contraction, factors[side], dot.range(side));
        let (mut sides, depth) = ([side(0)?, side(1)?], dot.depth());
        let mut loops = Vec::from_iter(0..contraction.extents.len());
        loops.retain(|&index| contraction.reduces[index] && contraction.extents[index] != 1.into());
        let has_all = |side: &Side| {
            loops
                .iter()
                .all(|it| side.factor.excerpt.loops().contains(it))
        };
        if !sides.iter().all(has_all) {
            return None;
        }
        loops.retain(|&index| {
            sides
                .iter()
                .all(|it| it.factor.has_neighbours(index, depth))
        });
        // The share of the words' room that is filled, in hundredths.
        let filling = |&index: &usize| match contraction.extents[index].as_constant() {
            Some(extent) => 100 * extent as usize / (extent as usize).next_multiple_of(depth),
            None => 99,
        };
        let index = loops.into_iter().max_by_key(filling)?;
        if filling(&index) <= 50 {
            return None;
        }
        for side in &mut sides {
            side.choose_bytes(contraction, dot, index);
        }
        // An offset takes the sums of the other side alone, whose read must then give each loop its extent.
        let lacks_extents = |side: &Side| {
            let is_view = side.weights.is_none() && side.bytes.is_some();
            is_view
                && side
                    .factor
                    .main
                    .subscripts
                    .iter()
                    .any(|it| slopes(it).is_none())
        };
        let can_sum =
            (0..2).all(|side| !sides[side].has_offset() || !lacks_extents(&sides[1 - side]));
        can_sum.then_some(Self { dot, index, sides })
    }

    pub fn copied(&self) -> impl Iterator<Item = &Factor<'f>> {
        let copied = self.sides.iter().filter(|side| side.is_copied());
        copied.map(|side| &side.factor)
    }

    pub fn build(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        contraction: &Contraction<'_, 'f>,
        data: &mut Constants,
    ) -> Result<()> {
        let mut inputs = Vec::new();
        for side in &self.sides {
            inputs.push(match (&side.weights, side.bytes) {
                (Some(weights), _) => {
                    let (element, shape, fill) = self.packed(side, weights.clone());
                    let words =
                        contraction.constant(builder, cutter, data, (element, &shape), fill)?;
                    side.factor.access(words)
                }
                (None, Some(_)) => self.view(builder, cutter, &side.factor.main)?,
                (None, None) => self.copy(builder, cutter, contraction, side)?,
            });
        }
        let mut outline = contraction.outline(inputs, contraction.output().clone());
        outline.extents[self.index] = parts(outline.extents[self.index].clone(), self.depth());
        outline.build(builder, cutter, |inside, _, elements| {
            let word = |side: usize| self.sides[side].word(inside, elements[side]);
            let products = self.dot.state(inside, [word(0)?, word(1)?])?;
            Ok(vec![
                inside.apply(ScalarOp::AddI, &[elements[2], products])?,
            ])
        })?;
        offsets::correct(builder, cutter, contraction, self, &outline, data)
    }

    fn depth(&self) -> Quantity {
        (self.dot.depth() as i128).into()
    }

    /// The words of a constant side.
    fn packed(&self, side: &Side<'f>, weights: Weights) -> Packed<impl Fn(&mut [u8]) + use<>> {
        let axis = side
            .factor
            .axis(self.index)
            .expect("the loop was chosen so");
        let (depth, lift) = (self.dot.depth(), side.lift as i32);
        let (element, write): (_, fn(&Weights, _, _, _, &mut [u8])) = match (side.bytes, depth) {
            (None, _) => (I32, Weights::write_words::<2>),
            (Some(_), 2) => (I16, Weights::write_words::<1>),
            (Some(_), _) => (I32, Weights::write_words::<1>),
        };
        let shape = weights.shape_of_words(axis, depth);
        let part_bytes = if side.bytes.is_some() { 1 } else { 2 };
        let derivation = weights.derivation(
            lift,
            Method::Words {
                axis,
                depth,
                part_bytes,
            },
        );
        let fill = move |words: &mut [u8]| write(&weights, axis, depth, lift, words);
        (element, shape, (derivation, fill))
    }

    /// `read`, with neighbouring bytes as one element.
    fn view(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        read: &Access<'f>,
    ) -> Result<Access<'f>> {
        let mut sizes = cutter.shape(read.value).to_vec();
        if let Some(last) = sizes.last_mut() {
            *last = last.clone().apply(FloorDiv, self.depth());
        }
        let element = if self.dot.depth() == 2 { I16 } else { I32 };
        Ok(Access {
            value: retyped(builder, cutter, read.value, element, &sizes)?,
            subscripts: read.subscripts.clone(),
        })
    }

    /// Copies the parts of `side` into words. Zeros fill the last.
    fn copy(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        contraction: &Contraction<'_, 'f>,
        side: &Side<'f>,
    ) -> Result<Access<'f>> {
        let (factor, part) = (&side.factor, self.dot.parts[0].with_sign(true));
        let axis = factor.axis(self.index).expect("the loop was chosen so");
        let mut sizes = factor.sizes(cutter, contraction);
        let extent = sizes[axis].clone();
        sizes[axis] = parts(extent.clone(), self.depth());
        let with_last = |last: Quantity| [&sizes[..], &[last]].concat();
        let bytes = cutter.allocate(builder, I8, &with_last(4.into()))?;
        let words = retyped(builder, cutter, bytes, I32, &sizes)?;

        let left = extent.clone().apply(Mod, self.depth()).apply(Min, 1.into());
        let last = Piece::whole(&sizes).with(axis, extent.apply(FloorDiv, self.depth()), left);
        if !last.is_empty() {
            let (reduces, written) = (vec![false; sizes.len()], [Access::whole(words)]);
            cutter.build(
                builder,
                &last,
                &reduces,
                [&[], &written],
                |inside, _, old| {
                    Ok(vec![
                        inside.constant(Constant::Integer(0), old[0].type_ref())?,
                    ])
                },
            )?;
        }
        let mut written = Access::whole(words);
        written.value = retyped(builder, cutter, bytes, part, &with_last(self.depth()))?;
        written.subscripts[axis] = Quantity::index(axis).apply(FloorDiv, self.depth());
        (written.subscripts).push(Quantity::index(axis).apply(Mod, self.depth()));
        factor.write(builder, cutter, contraction, written, |inside, value| {
            let lifted = inside.apply_with(ScalarOp::AddI, value, side.lift)?;
            inside.convert(ScalarOp::TruncI, lifted, part)
        })?;
        Ok(factor.access(words))
    }
}

/// The row-major `bytes` as an array of another `element`.
fn retyped<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    bytes: Value<'f>,
    element: Element,
    sizes: &[Quantity],
) -> Result<Value<'f>> {
    let length = product(cutter.shape(bytes).to_vec());
    let length = cutter.sizes_of(builder, &[length])?[0];
    let lists = [Amount::Static(0), length.into(), Amount::Static(1)].map(|it| vec![it]);
    let of = builder.memref_type([length.known()], builder.element_type(I8), None)?;
    let name = "memref.reinterpret_cast";
    let flat = build_with_lists(builder, name, &[bytes], lists.each_ref(), of)?;
    let stated = cutter.sizes_of(builder, sizes)?;
    let shape = stated.iter().map(|size| size.known());
    let view = builder
        .op("memref.view")
        .operands(&[flat, builder.index(0)?])
        .operands(&Size::dynamic(&stated))
        .value(builder.memref_type(shape, builder.element_type(element), None)?)?;
    cutter.include(view, sizes);
    Ok(view)
}
