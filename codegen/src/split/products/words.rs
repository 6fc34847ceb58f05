//! Restates a contraction of narrow integers on words, each of which holds neighbours along a reduction.

use super::factor::Factor;
use super::ranges::range;
use super::{Contraction, offsets};
use crate::kernel::dot::{Dot, state_spread};
use crate::split::excerpt::Excerpt;
use crate::split::piece::{Cutter, Piece};
use crate::target::Target;
use opsmith_builder::model::Element::{self, I8, I16, I32, U8};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Min, Mod};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::slices::{Amount, build_with_lists};
use opsmith_transforms::stock::structured::Access;
use opsmith_transforms::stock::symbols::{parts, product};

/// A sum of fewer terms gains less than its copies cost.
const LEAST_TERMS: i128 = 16;

pub struct Words<'f> {
    pub dot: Dot,
    /// The reduction whose neighbours share a word.
    pub index: usize,
    /// In the order of the instruction's operands.
    pub sides: [Side<'f>; 2],
}

/// A factor as `part - lift - zero_point`, where the part fits the instruction.
pub struct Side<'f> {
    /// It gives the part without its lift.
    factor: Factor<'f>,
    pub lift: i128,
    /// It does not change with any reduction.
    pub zero_point: Option<Excerpt<'f>>,
    /// The type of the operand's bytes, if they are read where they are.
    in_place: Option<Element>,
}

impl<'f> Side<'f> {
    fn new(contraction: &Contraction<'_, 'f>, value: Value<'f>, part: Element) -> Option<Self> {
        let fitted = |value, zero_point| {
            let ((low, high), (least, greatest)) = (range(value), part.range());
            let lift = 0.max(least - low).min(greatest - high);
            (low + lift >= least).then_some(Self {
                factor: Factor::new(contraction, value)?,
                lift,
                zero_point,
                in_place: None,
            })
        };
        let without_zero_point = || {
            let difference = value.definition()?;
            let zero_point = Excerpt::of(contraction.generic, &[difference.operand(1)?]);
            let is_fixed = zero_point
                .loops()
                .iter()
                .all(|&it| !contraction.reduces[it]);
            if difference.scalar() != Some(ScalarOp::SubI) || !is_fixed {
                return None;
            }
            fitted(difference.operand(0)?, Some(zero_point))
        };
        match fitted(value, None) {
            // Only the bytes themselves can be read where they are.
            Some(whole) if contraction.is_seldom_used(&whole.factor) => {
                without_zero_point().or(Some(whole))
            }
            Some(whole) => Some(whole),
            None => without_zero_point(),
        }
    }

    pub fn has_offset(&self) -> bool {
        self.lift != 0 || self.zero_point.is_some()
    }

    /// The type of the operand's bytes, if it has whole words along the loop `index` already.
    fn bytes(&self, index: usize, depth: usize) -> Option<Element> {
        let (main, &[extension]) = (&self.factor.main, &self.factor.excerpt.ops[..]) else {
            return None;
        };
        let has_words = self.lift == 0
            && main.value.type_ref().is_memref()
            && main.value.type_ref().is_row_major()
            && main.value.element() == Some(I8)
            && main.subscripts.last()?.as_index() == Some(index)
            && main
                .subscripts
                .iter()
                .filter(|it| it.indices().contains(&index))
                .count()
                == 1
            && (*main.value.shape().last()?)? % depth == 0;
        match extension.scalar().filter(|_| has_words)? {
            ScalarOp::ExtSI => Some(I8),
            ScalarOp::ExtUI => Some(U8),
            _ => None,
        }
    }

    /// The word that the instruction takes, for an element of the array of words.
    pub fn word(&self, builder: &Builder<'f>, element: Value<'f>) -> Result<Value<'f>> {
        match self.in_place {
            Some(bytes) if element.element() == Some(I16) => state_spread(builder, element, bytes),
            _ => Ok(element),
        }
    }
}

impl<'f> Words<'f> {
    /// The fastest instruction that the factors fit, with the fewest copies and then the fewest offsets.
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
            let offsets = words.sides.iter().filter(|side| side.has_offset());
            (wasted.count(), words.dot.parts[0].bytes(), offsets.count())
        })
    }

    fn new(contraction: &Contraction<'_, 'f>, dot: Dot, factors: [Value<'f>; 2]) -> Option<Self> {
        let side = |side: usize| Side::new(contraction, factors[side], dot.parts[side]);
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
            // Pairs of bytes are spread at each use, so a copy is better if there are many.
            let is_better = dot.parts[0].bytes() == 1 || contraction.is_seldom_used(&side.factor);
            side.in_place = side.bytes(index, depth).filter(|_| is_better);
        }
        Some(Self { dot, index, sides })
    }

    pub fn copied(&self) -> impl Iterator<Item = &Factor<'f>> {
        let copied = self.sides.iter().filter(|side| side.in_place.is_none());
        copied.map(|side| &side.factor)
    }

    pub fn build(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        contraction: &Contraction<'_, 'f>,
    ) -> Result<()> {
        let mut inputs = Vec::new();
        for side in &self.sides {
            inputs.push(match side.in_place {
                Some(_) => self.view(builder, cutter, &side.factor.main)?,
                None => self.copy(builder, cutter, contraction, side)?,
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
        offsets::correct(builder, cutter, contraction, self, &outline)
    }

    fn depth(&self) -> Quantity {
        (self.dot.depth() as i128).into()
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
