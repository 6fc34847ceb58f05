//! Removes `i1` where a wider type is at hand.

use crate::ttir::build::{each, element};
use crate::ttir::*;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element;
use opsmith_builder::rewrite::{Strategy, retyped};
use opsmith_builder::{Builder, Module, Op, Operand, Result, Value};
use opsmith_macros::{pass, rewrite};

/// Gives comparisons, logical ops and their users the type of their operands in place of `i1`.
#[pass]
pub fn ttir_predicate_type_alignment(module: &mut Module) -> Result<()> {
    module.edit(|f| {
        let Some(root) = f.block()?.parent() else {
            return Ok(());
        };
        // Returns, calls and the ops of other dialects need the types that they have now.
        let mut fixed = Vec::new();
        for op in root
            .walk()
            .into_iter()
            .filter(|op| !op.name().starts_with("ttir."))
        {
            let types = op.operands().into_iter().map(Value::type_ref);
            fixed.extend(types.enumerate().map(|(position, of)| (op, position, of)));
        }
        widen().strategy(Strategy::BottomUp).apply_within(f, root)?;
        for (op, position, of) in fixed.into_iter().filter(|&(op, ..)| !f.is_erased(op)) {
            if let Some(x) = op.operand(position).filter(|x| x.type_ref() != of) {
                f.set_operand(op, position, f.at(op).emit(typecast(x).result(of))?)?;
            }
        }
        Ok(())
    })
}

#[rewrite]
fn widen(op: Op, f: &Builder) -> Value {
    match op {
        tm(x) | broadcast(x) if element(op.result()?) != element(x) => {
            giving(f, op, &[x], element(x))
        }
        binary(a, b) if let Some(to) = target([a, b, op.result()?]) => {
            giving(f, op, &each(&[a, b], |x| cast(f, x, to))?, to)
        }
        comparison(x, _) | logical_not(x) | reduce_or(x) if is_bit(op.result()?) && !is_bit(x) => {
            giving(f, op, &op.operands(), element(x))
        }
        r#where(c, a, b) if is_bit(c) && !is_bit(a) && a.type_ref() == b.type_ref() => {
            r#where(cast(f, c, element(a))?, a, b)
        }
    }
}

fn is_bit(value: Value) -> bool {
    value.type_ref().number() == Some(Element::Bool)
}

/// The element type that the operands and the result of a binary op should share, if they do not yet.
fn target(values: [Value; 3]) -> Option<TypeRef> {
    let mut wide = values.iter().filter(|&&value| !is_bit(value));
    let last = element(*wide.next_back()?);
    let is_clear = !is_bit(values[2]) || wide.all(|&value| element(value) == last);
    (is_clear && values.iter().any(|&value| element(value) != last)).then_some(last)
}

fn giving<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    operands: &[Value<'f>],
    to: TypeRef<'f>,
) -> Result<Operand<'f>> {
    let of = with_element(f, op.result()?, to)?;
    f.remake(op).operands(operands).value(of).map(retyped)
}

fn cast<'f>(f: &Builder<'f>, x: Value<'f>, to: TypeRef<'f>) -> Result<Value<'f>> {
    match element(x) == to {
        true => Ok(x),
        false => f.emit(typecast(x).result(with_element(f, x, to)?)),
    }
}

/// The type of `like` with other elements, also in its layout.
fn with_element<'f>(f: &Builder<'f>, like: Value<'f>, to: TypeRef<'f>) -> Result<TypeRef<'f>> {
    let encoding = like.type_ref().encoding();
    let layout = encoding.and_then(|it| layout_with_element(&it.to_string(), &to.to_string()));
    let layout = layout.map(|text| f.parse_attribute(&text)).transpose()?;
    f.tensor_type(like.shape(), to, layout.or(encoding))
}

/// A TTNN layout has `memref<2x4xf32, ..>`, or `memref<1x1x!ttcore.tile<32x32, f32>, ..>`.
fn layout_with_element(text: &str, to: &str) -> Option<String> {
    let (_, memref) = text
        .strip_prefix("#ttnn.ttnn_layout<")?
        .split_once("memref<")?;
    let scalar = memref.trim_start_matches(|it: char| it.is_ascii_digit() || it == 'x');
    let (old, to) = match scalar.strip_prefix("!ttcore.tile<") {
        // A tile spells `ui8` as `u8`, and has only one signed integer.
        Some(tile) if to == "i32" => (tile.split_once(',')?.1.trim_start(), "si32".into()),
        Some(tile) => (tile.split_once(',')?.1.trim_start(), to.replace("ui", "u")),
        None => (scalar, to.to_owned()),
    };
    let before = &text[..text.len() - old.len()];
    Some(format!("{before}{to}{}", &old[old.find([',', '>'])?..]))
}
