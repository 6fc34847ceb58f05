//! Restores the structure that exports with dynamic sizes hide in arithmetic.
//!
//! A view becomes a `tensor.reshape`, and a possible broadcast a gather. Where the sizes show that
//! they only regroup dimensions or copy, they become ops that fusion can see through.

use super::sizes::{Sizes, compared, listed_sizes};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element, ScalarOp, Type};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_dialects::tensor;
use opsmith_macros::rewrite;
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::stock::ops::is_plain;
use opsmith_transforms::stock::shapes::{collapse, expand};
use opsmith_transforms::stock::structured::{Access, Generic};

/// Makes plain reshapes and copies of dynamic ones.
#[rewrite]
pub fn resolve_dynamic_shapes(op: Op, f: &Builder) -> Value {
    match op {
        tensor::reshape { source, .. } if let Some(regrouping) = Regrouping::of(op, source) => {
            regrouping.build(f, source)?
        }
        _ if let Some(gather) = Gather::of(op) => gather.build(f)?,
    }
}

enum Regrouping<'f> {
    Collapse(Vec<Vec<usize>>),
    /// With each new size, and its value if it is not static.
    Expand(Vec<Vec<usize>>, Vec<(Option<usize>, Value<'f>)>),
}

/// For each size of `short`, the run of `long` that multiplies to it.
fn runs(long: &[Quantity], short: &[Quantity]) -> Option<Vec<Vec<usize>>> {
    let (mut groups, mut axes) = (Vec::new(), 0..long.len());
    for size in short {
        let (mut group, mut product) = (Vec::new(), Quantity::from(1));
        while group.is_empty() || product != *size {
            group.push(axes.next()?);
            product = product * long[group[group.len() - 1]].clone();
        }
        groups.push(group);
    }
    groups.last_mut()?.extend(axes.clone());
    axes.all(|axis| long[axis].as_constant() == Some(1))
        .then_some(groups)
}

impl<'f> Regrouping<'f> {
    fn of(reshape: Op<'f>, source: Value<'f>) -> Option<Self> {
        let (mut sizes, listed, result) = (
            Sizes::default(),
            listed_sizes(reshape)?,
            reshape.result().ok()?,
        );
        let (old, new): (_, Vec<_>) = (
            sizes.shape(source),
            listed.iter().map(|&size| sizes.integer(size)).collect(),
        );
        let known = |size: &Quantity| {
            size.as_constant()
                .and_then(|size| usize::try_from(size).ok())
        };

        let is_as_typed = |value: Value, sizes: &[Quantity]| {
            value.shape().into_iter().eq(sizes.iter().map(known))
        };
        if !(is_plain(source)
            && is_plain(result)
            && is_as_typed(source, &old)
            && is_as_typed(result, &new))
        {
            return None;
        }
        match new.len() <= old.len() {
            true => runs(&old, &new).map(Self::Collapse),
            false => Some(Self::Expand(
                runs(&new, &old)?,
                new.iter().map(known).zip(listed).collect(),
            )),
        }
        .filter(|_| {
            old.iter()
                .chain(&new)
                .all(|size| size.as_constant() != Some(0))
        })
    }

    fn build(&self, builder: &Builder<'f>, source: Value<'f>) -> Result<Value<'f>> {
        match (self, source.r#type()) {
            (Self::Expand(groups, sizes), _) => {
                let size = |&(known, value): &(Option<usize>, _)| {
                    known.map_or_else(
                        || builder.index_cast(value, Element::Index).map(Size::Dynamic),
                        |size| Ok(Size::Static(size)),
                    )
                };
                expand(
                    builder,
                    source,
                    groups,
                    &sizes.iter().map(size).collect::<Result<Vec<_>>>()?,
                )
            }
            (Self::Collapse(groups), Some(long)) => {
                let shape = groups
                    .iter()
                    .map(|group| group.iter().map(|&axis| long.shape[axis]).product())
                    .collect();
                collapse(
                    builder,
                    source,
                    groups,
                    builder.type_ref(&Type { shape, ..long })?,
                )
            }
            (Self::Collapse(_), None) => Ok(source),
        }
    }
}

/// A generic that only extracts an element, at its own loops.
struct Gather<'f> {
    generic: Generic<'f>,
    /// The map that reads the same, if each dimension is as long as its loop.
    read: Access<'f>,
    /// The dimensions that may not be.
    doubts: Vec<usize>,
}

impl<'f> Gather<'f> {
    fn of(op: Op<'f>) -> Option<Self> {
        let generic = on_tensors(op).filter(|generic| {
            generic.inputs.is_empty() && generic.outputs.len() == 1 && op.is_effect_free()
        })?;
        let extract = generic
            .yields()
            .first()?
            .definition()
            .filter(|op| op.is::<tensor::extract>())?;
        let (value, mut sizes, mut doubts) = (extract.operand(0)?, Sizes::default(), Vec::new());
        let subscript = |(axis, &index): (usize, &Value<'f>)| {
            let size = sizes.dimension(value, axis);
            if size.as_constant() == Some(1) && index.as_integer() == Some(0) {
                return Some(Quantity::default());
            }
            let mut chosen = index.definition()?;
            // A dimension of size one is read at zero, which the loop then is too.
            if let ("arith.select", &[test, zero, otherwise]) =
                (chosen.name(), &chosen.operands()[..])
            {
                let [tested, one] = compared(test.definition()?, IntegerPredicate::Eq)?;
                let is_guard = zero.as_integer() == Some(0)
                    && one.as_integer() == Some(1)
                    && sizes.integer(tested) == size;
                chosen = otherwise.definition().filter(|_| is_guard)?;
            }
            let index = chosen
                .loop_index()
                .filter(|_| chosen.parent() == Some(op))?;
            let (output, place) = generic.extent_sources(index).next()?;
            doubts.extend((sizes.dimension(output, place) != size).then_some(axis));
            Some(Quantity::index(index))
        };
        let subscripts = extract.operands()[1..]
            .iter()
            .enumerate()
            .map(subscript)
            .collect::<Option<_>>()?;
        let (read, written) = (Access { value, subscripts }, &generic.outputs[0]);
        // An argument needs no memory of ours, so a branch can yield it as it is.
        let is_argument = value.definition().is_none() && value.block() == op.block();
        let is_same = read.subscripts == written.subscripts
            && value.type_ref() == written.value.type_ref()
            && generic.covers(0)
            && read.is_projection();
        let is_outside = value.block().and_then(|block| block.parent()) != Some(op);
        (is_outside && (doubts.is_empty() || is_argument && is_same)).then_some(Self {
            generic,
            read,
            doubts,
        })
    }

    fn build(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let (generic, source) = (&self.generic, self.read.value);
        if self.doubts.is_empty() {
            let inputs = std::slice::from_ref(&self.read);
            return Generic::build(
                builder,
                &generic.reduces,
                inputs,
                &generic.outputs,
                |_, arguments| Ok(vec![arguments[0]]),
            )?
            .op
            .result();
        }
        let mut agrees =
            builder.constant(Constant::Integer(1), builder.element_type(Element::Bool))?;
        for &axis in &self.doubts {
            let [found, wanted] = [source, generic.outputs[0].value]
                .map(|shaped| builder.size(builder.dimension(shaped, axis)?));
            agrees = builder.apply(
                ScalarOp::AndI,
                &[
                    agrees,
                    builder.compare_integers(IntegerPredicate::Eq, found?, wanted?)?,
                ],
            )?;
        }
        let branch = |inside: &Builder<'f>, agrees| {
            Ok(vec![if agrees {
                source
            } else {
                inside.copy(generic.op, &mut Mapping::default())?.result()?
            }])
        };
        Ok(builder.if_else(agrees, &[source.type_ref()], branch)?[0])
    }
}
