//! Exports with dynamic sizes hide their structure in arithmetic. This restores it.
//!
//! A view becomes a `tensor.reshape`, and a possible broadcast a gather. Where the sizes show that
//! they only regroup dimensions or copy, they become ops that fusion can see through.

use super::copy_as;
use super::sizes::{Sizes, compared, listed_sizes};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp, Type};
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
        let listed = listed_sizes(reshape)?;
        let result = reshape.result().ok()?;
        let mut sizes = Sizes::default();
        let old = sizes.shape(source);
        let new = Vec::from_iter(listed.iter().map(|&size| sizes.integer(size)));
        let known = |size: &Quantity| usize::try_from(size.as_constant()?).ok();
        let suits = |value: Value, sizes: &[Quantity]| {
            is_plain(value)
                && value.shape().into_iter().eq(sizes.iter().map(known))
                && sizes.iter().all(|size| size.as_constant() != Some(0))
        };
        if !suits(source, &old) || !suits(result, &new) {
            return None;
        }
        if new.len() <= old.len() {
            return runs(&old, &new).map(Self::Collapse);
        }
        let new_sizes = new.iter().map(known).zip(listed).collect();
        Some(Self::Expand(runs(&new, &old)?, new_sizes))
    }

    fn build(&self, builder: &Builder<'f>, source: Value<'f>) -> Result<Value<'f>> {
        match (self, source.r#type()) {
            (Self::Expand(groups, listed), _) => {
                let mut sizes = Vec::new();
                for &(known, value) in listed {
                    sizes.push(match known {
                        Some(size) => Size::Static(size),
                        None => Size::Dynamic(builder.index_cast(value, Element::Index)?),
                    });
                }
                expand(builder, source, groups, &sizes)
            }
            (Self::Collapse(groups), Some(long)) => {
                let size = |group: &Vec<usize>| group.iter().map(|&at| long.shape[at]).product();
                let shape = groups.iter().map(size).collect();
                let short = builder.type_ref(&Type { shape, ..long })?;
                collapse(builder, source, groups, short)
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
        let generic = on_tensors(op)?;
        if !generic.inputs.is_empty() || generic.outputs.len() != 1 || !op.is_effect_free() {
            return None;
        }
        let extract = generic.yields().first()?.definition()?;
        if !extract.is::<tensor::extract>() {
            return None;
        }
        let value = extract.operand(0)?;
        let mut sizes = Sizes::default();
        let (mut subscripts, mut doubts) = (Vec::new(), Vec::new());
        for (axis, &index) in extract.operands()[1..].iter().enumerate() {
            let size = sizes.dimension(value, axis);
            if size.as_constant() == Some(1) && index.as_integer() == Some(0) {
                subscripts.push(Quantity::default());
                continue;
            }
            let counter = without_broadcast(index.definition()?, &size, &mut sizes)?;
            if counter.parent() != Some(op) {
                return None;
            }
            let index = counter.loop_index()?;
            let (output, place) = generic.extent_sources(index).next()?;
            if sizes.dimension(output, place) != size {
                doubts.push(axis);
            }
            subscripts.push(Quantity::index(index));
        }
        let read = Access { value, subscripts };
        let written = &generic.outputs[0];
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
            return copy_as(builder, generic, self.read.clone());
        }
        let mut agrees = builder.truth(true)?;
        for &axis in &self.doubts {
            let found = builder.size(builder.dimension(source, axis)?)?;
            let wanted = builder.size(builder.dimension(generic.outputs[0].value, axis)?)?;
            let is_equal = builder.compare_integers(IntegerPredicate::Eq, found, wanted)?;
            agrees = builder.apply(ScalarOp::AndI, &[agrees, is_equal])?;
        }
        let results = builder.if_else(agrees, &[source.type_ref()], |inside, agrees| {
            if agrees {
                return Ok(vec![source]);
            }
            let gather = inside.copy(generic.op, &mut Mapping::default())?;
            Ok(vec![gather.result()?])
        })?;
        Ok(results[0])
    }
}

/// What gives `index` if `size` is not one. A dimension of size one is read at zero, which its loop then is too.
fn without_broadcast<'f>(index: Op<'f>, size: &Quantity, sizes: &mut Sizes<'f>) -> Option<Op<'f>> {
    let operands = index.operands();
    let (Some(ScalarOp::Select), &[test, zero, otherwise]) = (index.scalar(), &operands[..]) else {
        return Some(index);
    };
    let [tested, one] = compared(test.definition()?, IntegerPredicate::Eq)?;
    let is_guard = zero.as_integer() == Some(0)
        && one.as_integer() == Some(1)
        && sizes.integer(tested) == *size;
    if !is_guard {
        return None;
    }
    otherwise.definition()
}
