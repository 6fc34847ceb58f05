//! A contraction uses each element of its factors many times. If those are narrow, it pays to bring each
//! into the form that the multiplier takes just once, before the contraction.

mod decoded;
mod factor;
mod offsets;
mod ranges;
mod side;
mod weights;
mod words;

use super::digits::Outline;
use super::excerpt::Excerpt;
use super::is_parallel;
use super::piece::Cutter;
use super::sizes::Sizes;
use crate::abi::data::{Constants, Derivation, get_global};
use crate::kernel::has_kernel;
use crate::target::Target;
use decoded::Decoded;
use factor::Factor;
use opsmith_builder::model::plan::IntegerPredicate::Uge;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::fusion::has_all_loops;
use opsmith_transforms::stock::structured::{Access, Generic, combiner};
use opsmith_transforms::stock::symbols::product;
use weights::Bytes;
use words::Words;

/// How many uses of each element repay a copy of a factor.
const LEAST_USES: i128 = 12;

/// Fewer products than this do not repay the launches of the copies. With none, an operand may be too
/// small for its copy to read.
const LEAST_PRODUCTS: i128 = 1 << 15;

/// A generic that adds up the products of two values.
struct Contraction<'a, 'f> {
    module: &'a Builder<'f>,
    generic: &'a Generic<'f>,
    factors: [Value<'f>; 2],
    /// The constant operands of an integer contraction.
    constants: Vec<Bytes<'f>>,
    extents: Vec<Quantity>,
    reduces: Vec<bool>,
    /// What is assumed of a dynamic number of uses.
    expects_few_uses: bool,
}

/// A quantity, and the least that it must be for a plan to pay.
type Demand = (Quantity, i128);

/// What takes the place of a contraction.
enum Plan<'f> {
    Words(Box<Words<'f>>),
    Decoded(Box<Decoded<'f>>),
}

/// Restates `generic`, if it is a contraction that gains from that.
pub fn restate<'f>(
    module: &Builder<'f>,
    generic: &Generic<'f>,
    target: &Target,
    data: &mut Constants,
) -> Result<()> {
    let builder = &module.at(generic.op);
    let Some(factors) = factors(generic) else {
        return Ok(());
    };
    if !has_kernel(builder, generic)? {
        return Ok(());
    }
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(());
    };
    let loops = 0..generic.reduces.len();
    let is_integer = generic.outputs[0].value.element() == Some(Element::I32);
    let inputs = generic.inputs.iter().filter(|_| is_integer);
    let constants = inputs.filter_map(|input| Bytes::of(module, input.value, data));
    let mut contraction = Contraction {
        module,
        constants: constants.collect(),
        generic,
        factors,
        extents: sizes.extents.clone(),
        reduces: loops.map(|index| !is_parallel(generic, index)).collect(),
        expects_few_uses: false,
    };
    let Some((plan, demands)) = contraction.plan(target) else {
        return Ok(());
    };
    let mut cutter = Cutter::new(sizes, generic)?;
    contraction.build_if(&mut cutter, data, &plan, &demands)?;
    // Dynamic sizes may prove too small for some copy, and large enough for words without it.
    contraction.expects_few_uses = true;
    if !module.is_erased(generic.op)
        && let Some((plan, fewer)) = contraction.plan(target)
        && fewer.len() < demands.len()
    {
        contraction.build_if(&mut cutter, data, &plan, &fewer)?;
    }
    Ok(())
}

/// The two values whose products `generic` adds up, if it does nothing else and some operand is narrow.
fn factors<'f>(generic: &Generic<'f>) -> Option<[Value<'f>; 2]> {
    let [output] = &generic.outputs[..] else {
        return None;
    };
    let is_narrow = |input: &Access| {
        let element = input.value.type_ref().element();
        element.is_some_and(|element| element.bytes() <= 2)
    };
    if !generic.inputs.iter().any(is_narrow)
        || (0..generic.reduces.len()).all(|index| output.has_loop(index))
    {
        return None;
    }
    let ((sum, _), total) = (combiner(generic, 0)?, generic.accumulators()[0]);
    let term = sum.operands().into_iter().find(|&term| term != total)?;
    let product = term.definition()?;
    let is_sum_of_products = matches!(
        (sum.scalar()?, product.scalar()?),
        (ScalarOp::AddI, ScalarOp::MulI) | (ScalarOp::AddF, ScalarOp::MulF)
    );
    let used = Excerpt::of(generic, &generic.yields());
    let is_plain = Excerpt::whole(generic).is_total()
        && has_all_loops(generic.reduces.len(), used.reads.iter());
    (is_sum_of_products && is_plain).then(|| [0, 1].map(|side| product.operands()[side]))
}

impl<'f> Contraction<'_, 'f> {
    fn output(&self) -> &Access<'f> {
        &self.generic.outputs[0]
    }

    /// How many points use each element of `factor`.
    fn uses(&self, factor: &Factor) -> Quantity {
        let own = factor.excerpt.loops();
        let others = (0..self.extents.len()).filter(|index| !own.contains(index));
        product(others.map(|index| self.extents[index].clone()))
    }

    fn is_seldom_used(&self, factor: &Factor) -> bool {
        let uses = self.uses(factor).as_constant();
        uses.map_or(self.expects_few_uses, |uses| uses < LEAST_USES)
    }

    /// The plan, and what it demands of dynamic sizes.
    fn plan(&self, target: &Target) -> Option<(Plan<'f>, Vec<Demand>)> {
        let plan = match self.output().value.element()? {
            Element::I32 => Plan::Words(Words::choose(self, target)?.into()),
            element if element.is_float() => Plan::Decoded(Decoded::choose(self)?.into()),
            _ => return None,
        };
        let copied = match &plan {
            Plan::Words(words) => words.copied().collect(),
            Plan::Decoded(decoded) => Vec::from_iter(decoded.copied()),
        };
        let uses = copied.into_iter().map(|it| (self.uses(it), LEAST_USES));
        let mut demands = vec![(product(self.extents.clone()), LEAST_PRODUCTS)];
        demands.extend(uses);
        let falls_short =
            |(quantity, least): &Demand| quantity.as_constant().is_some_and(|known| known < *least);
        if demands.iter().any(falls_short) {
            return None;
        }
        demands.retain(|(quantity, _)| quantity.as_constant().is_none());
        Some((plan, demands))
    }

    /// Runs `plan` in place of the generic, for the sizes that meet `demands`.
    fn build_if(
        &self,
        cutter: &mut Cutter<'f>,
        data: &mut Constants,
        plan: &Plan<'f>,
        demands: &[Demand],
    ) -> Result<()> {
        let (builder, old) = (&self.module.at(self.generic.op), self.generic.op);
        let mut build = |builder: &_, cutter: &mut _| match plan {
            Plan::Words(words) => words.build(builder, cutter, self, data),
            Plan::Decoded(decoded) => decoded.build(builder, cutter, self),
        };
        if demands.is_empty() {
            build(builder, cutter)?;
            return builder.erase(old);
        }
        let mut repays = builder.truth(true)?;
        for (quantity, least) in demands {
            let value = cutter.sizes.symbols.compute(builder, quantity)?;
            let holds = builder.compare_integers(Uge, value, builder.index(*least)?)?;
            repays = builder.apply(ScalarOp::AndI, &[repays, holds])?;
        }
        // If only sizes of zero fall short, the old op can go, and with it the old form of its weights.
        let known = self.extents.iter().filter_map(Quantity::as_constant);
        let is_needed = demands.len() > 1
            || demands[0].1 != LEAST_PRODUCTS
            || known.fold(1, i128::saturating_mul) < LEAST_PRODUCTS;
        builder.if_else(repays, &[], |inside, repays| {
            if repays {
                build(inside, cutter)?;
            } else if is_needed {
                inside.move_here(old)?;
            }
            Ok(Vec::new())
        })?;
        if !is_needed {
            builder.erase(old)?;
        }
        Ok(())
    }

    /// The constant array of `derivation`, which `fill` writes.
    fn constant(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        data: &mut Constants,
        (element, shape): (Element, &[usize]),
        (derivation, fill): (Derivation, impl Fn(&mut [u8]) + Send + 'static),
    ) -> Result<Value<'f>> {
        let sizes = shape.iter().copied();
        let of =
            builder.memref_type(sizes.clone().map(Some), builder.element_type(element), None)?;
        let name = data.derive(
            &self.module.located(builder.location()),
            of,
            derivation,
            fill,
        )?;
        let array = get_global(builder, &name, of)?;
        cutter.include(
            array,
            &Vec::from_iter(sizes.map(|size| (size as i128).into())),
        );
        Ok(array)
    }

    /// A generic with the same loops.
    fn outline(&self, inputs: Vec<Access<'f>>, output: Access<'f>) -> Outline<'f> {
        Outline {
            extents: self.extents.clone(),
            reduces: self.reduces.clone(),
            inputs,
            outputs: vec![output],
        }
    }
}
