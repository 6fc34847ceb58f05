//! Maps each element type to one that the device has.

use crate::ttir::constants::{float, listed, numbers};
use crate::ttir::literal;
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::Constant::Integer;
use opsmith_builder::model::Element::*;
use opsmith_builder::rewrite::{RuleSet, Strategy, convert_types};
use opsmith_builder::{Builder, Module, Op, Result};
use opsmith_macros::pass;

/// Gives every tensor one of the element types `f32`, `bf16`, `ui8`, `ui16`, `si32` and `ui32`.
#[pass]
pub fn ttir_element_type_normalization(module: &mut Module) -> Result<()> {
    module.edit(|f| {
        let Some(root) = f.block()?.parent() else {
            return Ok(());
        };
        let literals = root.walk().into_iter().filter(|op| op.is::<literal>());
        let values = literals.map(|op| Ok((op, normal_value(f, op)?)));
        let values = values.collect::<Result<Vec<_>>>()?;
        convert_types(f, root, |op, of| {
            normal_type(f, of).ok_or_else(|| {
                let note = format!("the device has nothing like `{}`", of.element_type());
                op.unsupported("Unsupported type.").with_note(None, note)
            })
        })?;
        let mut changed = values.into_iter().filter(|(_, value)| value.is_some());
        changed.try_for_each(|(op, value)| f.set_attribute(op, "value", value))
    })?;
    // With no rules, the driver only removes unused ops, and merges and moves constants.
    let tidy = RuleSet::new("tidy", "", []).strategy(Strategy::BottomUp);
    tidy.apply(module).map(drop)
}

fn normal_type<'f>(f: &Builder<'f>, of: TypeRef<'f>) -> Option<TypeRef<'f>> {
    let is_tile = || of.element_type().to_string().starts_with("!ttcore.tile<");
    let name = match of.number() {
        _ if !of.is_tensor() => return Some(of),
        Some(F32 | F64) => "f32",
        Some(F16 | BF16 | Bool) => "bf16",
        Some(I8 | U8) => "ui8",
        Some(I16 | U16) => "ui16",
        Some(I32 | I64) => "si32",
        Some(U32 | U64 | Index) => "ui32",
        _ => return (of.is_quantized() || is_tile()).then_some(of),
    };
    f.tensor_type(of.shape(), f.parse_type(name).ok()?, of.encoding())
        .ok()
}

/// The new `value` of a constant op, if it needs one.
fn normal_value<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Option<Attribute<'f>>> {
    let result = op.result()?;
    let new = normal_type(f, result.type_ref()).filter(|&new| new != result.type_ref());
    let Some((new, (element, dense))) =
        new.and_then(|new| Some((new, new.number().zip(numbers(result))?)))
    else {
        return Ok(None);
    };
    let negative = dense
        .numbers()
        .iter()
        .map(|&it| float(it))
        .find(|&it| it < 0.0);
    if let Some(number) = negative.filter(|_| element.is_unsigned()) {
        let problem = format!(
            "has the value {number}, which `{}` cannot hold",
            new.element_type()
        );
        return Err(op.unsupported(problem));
    }
    let (least, greatest) = element.range();
    let saturated = dense.map(|number| match number {
        Integer(whole) => Some(Integer(whole.clamp(least, greatest))),
        float => Some(float),
    });
    let value = listed(result).and(saturated);
    value
        .map(|dense| f.dense_attribute(&dense, new))
        .transpose()
}
