//! Reads the attributes of these ops off the maps and the body of any structured op.

use super::{broadcast, contract, elementwise, transpose};
use opsmith_builder::dialect::Description;
use opsmith_builder::model::{
    AttributeKind, AttributeValue, Constant, Element, Function, ScalarOp,
};
use opsmith_builder::rewrite::{Found, Pattern};
use opsmith_builder::{Access, Generic, Op, Value};

macro_rules! patterns {
    ($($name:ident($($operand:ident: $of:ty),*) = $fields:ident;)*) => {$(
        impl<'f> Pattern<'f> for $name<'f> {
            const DESCRIPTION: &'static Description = classes::$name::DESCRIPTION;
            type Operands = ($($of,)*);
            type Fields = $fields<'f>;

            fn operands(found: &Found<'f>) -> Option<Self::Operands> {
                Self::fields(found).map(|fields| ($(fields.$operand,)*))
            }

            fn fields(found: &Found<'f>) -> Option<$fields<'f>> {
                $fields::read(found.op())
            }
        }
    )*};
}

patterns! {
    transpose(input: Value<'f>) = Transpose;
    broadcast(input: Value<'f>) = Broadcast;
    contract(a: Value<'f>, b: Value<'f>, c: Value<'f>) = Contract;
    elementwise(inputs: Vec<Value<'f>>) = Elementwise;
}

#[opsmith_macros::dialect(stock, name = "linalg")]
mod classes {
    #[class(linalg_form, has_member = |op| Transpose::read(op).is_some())]
    fn transpose(operands: Vec<Value>);

    #[class(linalg_form, has_member = |op| Broadcast::read(op).is_some())]
    fn broadcast(operands: Vec<Value>);

    #[class(linalg_form, has_member = |op| Contract::read(op).is_some())]
    fn contract(operands: Vec<Value>);

    #[class(linalg_form, has_member = |op| Elementwise::read(op).is_some())]
    fn elementwise(operands: Vec<Value>);
}

pub struct Transpose<'f> {
    pub input: Value<'f>,
    pub init: Value<'f>,
    pub permutation: Vec<i64>,
}

pub struct Broadcast<'f> {
    pub input: Value<'f>,
    pub init: Value<'f>,
    pub dimensions: Vec<i64>,
}

pub struct Contract<'f> {
    pub a: Value<'f>,
    pub b: Value<'f>,
    pub c: Value<'f>,
    pub indexing_maps: [Vec<usize>; 3],
    pub cast: Function,
}

pub struct Elementwise<'f> {
    pub kind: Function,
    pub inputs: Vec<Value<'f>>,
    pub output: Value<'f>,
    pub indexing_maps: Vec<Vec<usize>>,
}

/// A structured op with no effects in its body, and one output that lacks just the reduced loops.
struct Parts<'f> {
    generic: Generic<'f>,
    output: Value<'f>,
    written: Vec<usize>,
    yielded: Value<'f>,
}

/// The loop that indexes each dimension.
fn map(access: &Access) -> Option<Vec<usize>> {
    access
        .subscripts
        .iter()
        .map(|subscript| subscript.as_index())
        .collect()
}

impl<'f> Parts<'f> {
    fn read(op: Op<'f>, reduces: bool) -> Option<Self> {
        let generic = Generic::read(op)?;
        let ([output], &[yielded]) = (&generic.outputs[..], &generic.yields()[..]) else {
            return None;
        };
        let is_plain = generic.reduces.contains(&true) == reduces
            && output.is_projection()
            && (0..generic.reduces.len())
                .all(|each| output.has_loop(each) != generic.reduces[each])
            && generic.scalar_ops().all(Op::is_effect_free);
        let (output, written) = (output.value, map(output)?);
        is_plain.then_some(Self {
            generic,
            output,
            written,
            yielded,
        })
    }

    /// The input that `element` is the block argument of, and its map.
    fn input(&self, element: Value<'f>) -> Option<(Value<'f>, Vec<usize>)> {
        let position = self
            .generic
            .body
            .arguments()
            .position(|each| each == element)?;
        let input = self.generic.inputs.get(position)?;
        Some((input.value, map(input)?))
    }

    /// The operands of the op that gives `value`, if that op computes `function`.
    fn arguments(value: Value<'f>, function: Function) -> Option<[Value<'f>; 2]> {
        let op = value.definition()?;
        if Function::from_op(op.scalar()?, value.type_ref().element()?)? != function {
            return None;
        }
        op.operands()[..].try_into().ok()
    }

    /// If it only moves elements: its input, and the dimension of that for each of the output.
    fn movement(&self) -> Option<(Value<'f>, Vec<Option<usize>>)> {
        let (input, read) = self.input(self.yielded)?;
        let source = |index| read.iter().position(|each| each == index);
        let sources: Vec<_> = self.written.iter().map(source).collect();
        let is_shaped = input.type_ref().element_type() != input.type_ref();
        (is_shaped && sources.iter().flatten().count() == read.len()).then_some((input, sources))
    }
}

impl<'f> Transpose<'f> {
    fn read(op: Op<'f>) -> Option<Self> {
        let parts = Parts::read(op, false)?;
        let (input, sources) = parts.movement()?;
        let permutation = sources.into_iter().map(|axis| Some(axis? as i64));
        Some(Self {
            input,
            init: parts.output,
            permutation: permutation.collect::<Option<_>>()?,
        })
    }
}

impl<'f> Broadcast<'f> {
    fn read(op: Op<'f>) -> Option<Self> {
        let parts = Parts::read(op, false)?;
        let (input, sources) = parts.movement()?;
        let new = (0..).zip(&sources).filter(|(_, source)| source.is_none());
        sources.iter().flatten().is_sorted().then(|| Self {
            input,
            init: parts.output,
            dimensions: new.map(|(axis, _)| axis).collect(),
        })
    }
}

impl<'f> Contract<'f> {
    fn read(op: Op<'f>) -> Option<Self> {
        let parts = Parts::read(op, true)?;
        let accumulator = *parts.generic.accumulators().first()?;
        let product = match Parts::arguments(parts.yielded, Function::Add)? {
            [sum, product] | [product, sum] if sum == accumulator => product,
            _ => return None,
        };
        let mut factors = Parts::arguments(product, Function::Mul)?.map(uncast);
        factors.sort_by_key(|(element, _)| element.position());
        // A raw cast serves both inputs, while `as` follows the sign of each.
        let is_raw = product.element()?.is_integer()
            && factors
                .iter()
                .any(|(element, _)| element.element().is_some_and(Element::is_float));
        let cast = match factors.map(|(_, sign)| sign) {
            _ if !is_raw => Function::Cast,
            [Some(true) | None, Some(true) | None] => Function::RawCastSigned,
            [Some(false) | None, Some(false) | None] => Function::RawCastUnsigned,
            _ => return None,
        };
        let [left, right] = factors.map(|(element, sign)| {
            let (input, map) = parts.input(element)?;
            Some((sign.map_or(input, |sign| input.with_sign(sign)), map))
        });
        let ((a, left), (b, right)) = (left?, right?);
        let is_read = |index| left.contains(&index) || right.contains(&index);
        let is_whole = (0..parts.generic.reduces.len())
            .all(|index| is_read(index) || parts.written.contains(&index));
        let is_number = |input: Value| {
            input.type_ref().element_type() != input.type_ref()
                && input
                    .element()
                    .is_some_and(|of| !matches!(of, Element::Bool | Element::Index))
        };
        (is_whole && is_number(a) && is_number(b)).then_some(Self {
            a,
            b,
            c: parts.output,
            indexing_maps: [left, right, parts.written],
            cast,
        })
    }
}

/// What `value` is a conversion of, or else itself, and whether that conversion is signed.
fn uncast(value: Value) -> (Value, Option<bool>) {
    use ScalarOp::*;
    if let Some(op) = value.definition()
        && let Some(
            cast @ (ExtSI | ExtUI | ExtF | TruncI | TruncF | SIToFP | UIToFP | FPToSI | FPToUI),
        ) = op.scalar()
        && let Some(source) = op.operand(0)
    {
        return (source, cast.is_signed());
    }
    (value, None)
}

impl<'f> Elementwise<'f> {
    fn read(op: Op<'f>) -> Option<Self> {
        let parts = Parts::read(op, false)?;
        let element = parts.yielded.type_ref().element();
        let element = element.filter(|&of| of != Element::Index)?;
        let applied = parts.yielded.definition()?;
        let operands = applied.operands();
        let function = Function::from_op(applied.scalar()?, element)?;
        let (kind, arguments) = match (function, &operands[..]) {
            (Function::Mul, [x, y]) if x == y => (Function::Square, &operands[1..]),
            (Function::Div, [one, _]) if one.as_constant() == Some(Constant::Float(1.0)) => {
                (Function::Recip, &operands[1..])
            }
            // A formula wraps the count of a shift, and a bare op does not.
            (Function::Shl | Function::Shr, _) => return None,
            (function, all) => (function, all),
        };
        let (inputs, mut indexing_maps): (Vec<_>, Vec<_>) = arguments
            .iter()
            .map(|&argument| parts.input(argument))
            .collect::<Option<_>>()?;
        indexing_maps.push(parts.written);
        // Where `kind` depends on the sign, it overrides the one that the values are known to have.
        let sign = match kind {
            Function::Add | Function::Sub | Function::Mul | Function::Square => None,
            Function::And | Function::Or | Function::Xor | Function::Select => None,
            Function::MaxUnsigned | Function::MinUnsigned | Function::DivUnsigned => Some(false),
            _ => Some(true),
        };
        let sign = sign.filter(|_| element.is_integer());
        let signed = |input: Value<'f>| sign.map_or(input, |sign| input.with_sign(sign));
        if !AttributeKind::Function(inputs.len()).admits(&AttributeValue::Function(kind)) {
            return None;
        }
        Some(Self {
            kind,
            inputs: inputs.into_iter().map(signed).collect(),
            output: parts.output,
            indexing_maps,
        })
    }
}
