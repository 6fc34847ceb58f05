//! New memory holds anything, so it is zeroed unless its first use overwrites all of it.

use opsmith_builder::model::Constant;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::{all_ops, copy_for_each_use};
use opsmith_transforms::stock::structured::{Generic, assign};
use opsmith_transforms::workarounds::keep_unwritten_elements;

pub fn initialize(builder: &Builder) -> Result<()> {
    keep_unwritten_elements(builder)?;
    for op in all_ops(builder)? {
        match op.name() {
            "tensor.empty" => zero_unless_ignored(builder, op)?,
            "memref.alloc" | "memref.alloca" if !is_overwritten_first(op)? => {
                zero(&builder.after(op).located(op.location()), op.result()?)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether a use never sees the elements. If it is an output, it then overwrites them all.
fn ignores_contents<'f>((user, position): (Op<'f>, usize)) -> bool {
    let is_unread = |generic: Generic| {
        let element = generic.body.arguments().nth(position);
        element.is_some_and(Value::is_unused)
    };
    user.name().ends_with(".dim") || Generic::read(user).is_some_and(is_unread)
}

fn zero_unless_ignored<'f>(builder: &Builder<'f>, empty: Op<'f>) -> Result<()> {
    copy_for_each_use(builder, empty, |builder, own, place| {
        if ignores_contents(place) {
            return Ok(own);
        }
        zero(builder, own)
    })
}

fn is_overwritten_first<'f>(allocation: Op<'f>) -> Result<bool> {
    let mut uses = allocation.result()?.uses();
    let is_output = |&(user, position): &(Op<'f>, usize)| {
        Generic::read(user).is_some_and(|generic| position >= generic.inputs.len())
    };
    uses.retain(|each| is_output(each) || !ignores_contents(*each));
    let comes_first = |&first: &(Op<'f>, usize)| {
        let is_later = |&(other, position): &(Op<'f>, usize)| {
            (other, position) == first || other.ancestors().any(|other| first.0.is_before(other))
        };
        first.0.block() == allocation.block()
            && ignores_contents(first)
            && uses.iter().all(is_later)
    };
    Ok(uses.is_empty() || uses.iter().any(comes_first))
}

fn zero<'f>(builder: &Builder<'f>, target: Value<'f>) -> Result<Value<'f>> {
    let of = target.type_ref();
    if of.to_type().is_none() {
        return Ok(target);
    }
    let zero = builder.constant(Constant::Integer(0), of.element_type())?;
    assign(builder, zero, target)
}
