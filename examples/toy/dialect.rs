//! The ops of Toy, and the rules that simplify them.

use crate::shapes::{InferShape, Reversed, Stated, Unchanged};
use opsmith::prelude::*;

#[dialect(canonicalize = simplify)]
pub mod toy {
    #[mlir_type(format = "`<` $fields `>`")]
    struct Struct<'f> {
        fields: Vec<TypeRef<'f>>,
    }

    #[op(function)]
    fn func(body: Region);

    #[op(call = callee, format = "$callee `(` $arguments `)` attr-dict `:` functional-type(operands, results)")]
    fn call(arguments: Vec<Value>, callee: Symbol) -> Option<Value>;

    #[op(return_like, format = "attr-dict ($value^ `:` type($value))?")]
    fn r#return(value: Option<Value>);

    /// Forgets or learns a shape. The inliner adds one for each argument.
    #[op(cast, pure, implements(InferShape = Unchanged), format = "$input attr-dict `:` type($input) `to` type($result)")]
    fn cast(input: Value) -> Value;

    #[op(constant, verify = is_dense, implements(InferShape = Stated), format = "$value attr-dict `->` type($result)")]
    fn constant(value: Attribute) -> Value;

    #[op(constant, format = "$value attr-dict `->` type($result)")]
    fn struct_constant(value: Attribute) -> Value<Struct>;

    #[op(pure, fold = fold_field, format = "$input `[` $index `]` attr-dict `:` type($input) `->` type($result)")]
    fn field(input: Value<Struct>, index: usize) -> Value;

    #[op(pure, implements(InferShape = Unchanged), format = "$a `,` $b attr-dict `:` functional-type(operands, results)")]
    fn add(a: Value, b: Value) -> Value;

    #[op(pure, implements(InferShape = Unchanged), format = "$a `,` $b attr-dict `:` functional-type(operands, results)")]
    fn mul(a: Value, b: Value) -> Value;

    /// Reverses the order of the dimensions.
    #[op(pure, implements(InferShape = Reversed), format = "$input attr-dict `:` type($input) `to` type($result)")]
    fn transpose(input: Value) -> Value;

    #[op(pure, fold = fold_reshape, implements(InferShape = Stated), format = "$input attr-dict `:` type($input) `to` type($result)")]
    fn reshape(input: Value) -> Value<Tensor>;

    /// `offset` counts the numbers that are printed before these.
    #[op(effects, format = "$input attr-dict `:` type($input)")]
    fn print(input: Value, #[default(0)] offset: usize);
}

fn is_dense(op: Op) -> Result<(), String> {
    let value = op.attribute("value").filter(|value| value.is_dense());
    value.map(drop).ok_or("needs a tensor of numbers".into())
}

fn fold_field<'f>(
    _: &Builder<'f>,
    op: Op<'f>,
    constants: &[Option<Attribute<'f>>],
) -> Option<Folded<'f>> {
    constants[0]?
        .item(op.property("index")?)
        .map(Folded::Attribute)
}

fn fold_reshape<'f>(
    _: &Builder<'f>,
    op: Op<'f>,
    constants: &[Option<Attribute<'f>>],
) -> Option<Folded<'f>> {
    let (input, of) = (op.operand(0)?, op.result().ok()?.type_ref());
    if input.type_ref() == of {
        return Some(Folded::Value(input));
    }
    constants[0]?.reshaped(of).map(Folded::Attribute)
}

/// Removes what undoes itself. The shapes must be known, so that no mistake in them goes with it.
#[rewrite]
fn simplify(op: Op) -> Value {
    match op {
        toy::transpose(toy::transpose(x)) if x.type_ref() == op.result()?.type_ref() => x,
        toy::reshape(inner @ toy::reshape(x))
            if x.type_ref().is_tensor() && count(x) == count(inner) =>
        {
            toy::reshape(x)
        }
    }
}

/// How many elements a tensor of a known shape has.
pub fn count(tensor: Value) -> usize {
    tensor
        .shape()
        .into_iter()
        .flatten()
        .fold(1, usize::saturating_mul)
}
