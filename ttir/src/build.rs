//! Makes the ops whose result types follow from their operands.

use crate as ttir;
use crate::shape::{Cut, pick, shape, signed};
use opsmith_builder::ir::{NewOp, TypeRef};
use opsmith_builder::model::Element;
use opsmith_builder::{Builder, Op, Result, Value};

pub fn element(value: Value) -> TypeRef {
    value.type_ref().element_type()
}

/// The element of a tensor of real numbers, with its sign.
pub fn number(value: Value) -> Option<Element> {
    value.type_ref().number()
}

pub fn is_bit(value: Value) -> bool {
    number(value) == Some(Element::Bool)
}

/// `value`, if it can stand for the result of `op`.
pub fn kept<'f>(op: Op<'f>, value: Value<'f>) -> Option<Value<'f>> {
    (op.results().next()?.type_ref() == value.type_ref()).then_some(value)
}

/// The type of `like`, in another shape.
pub fn resized<'f>(f: &Builder<'f>, like: Value<'f>, shape: &[usize]) -> Result<TypeRef<'f>> {
    f.tensor_type(shape.to_vec(), element(like), like.type_ref().encoding())
}

/// Starts an op like `op` on `operands`, whose result has another shape.
pub fn remade<'a, 'f>(
    f: &'a Builder<'f>,
    op: Op<'f>,
    operands: &[Value<'f>],
    shape: &[usize],
) -> Result<NewOp<'a, 'f>> {
    let of = resized(f, op.result()?, shape)?;
    Ok(f.remake(op).operands(operands).results(&[of]))
}

/// `op` on other operands.
pub fn reading<'f>(f: &Builder<'f>, op: Op<'f>, operands: &[Value<'f>]) -> Result<Value<'f>> {
    f.remake(op)
        .operands(operands)
        .value(op.result()?.type_ref())
}

/// `op` under another name, on the operand `x`.
pub fn renamed<'f>(f: &Builder<'f>, op: Op<'f>, name: &str, x: Value<'f>) -> Result<Value<'f>> {
    let (new, attributes) = (f.op(name).operands(&[x]), op.attributes().into_iter());
    let new = attributes.fold(new, |new, (name, value)| new.attribute(name, value));
    new.value(op.result()?.type_ref())
}

pub fn reshaped<'f>(f: &Builder<'f>, x: Value<'f>, to: &[usize]) -> Result<Value<'f>> {
    f.emit(ttir::reshape(x, signed(to)).result(resized(f, x, to)?))
}

/// `x` in the shape `to`. It is reshaped only if it has another.
pub fn shaped<'f>(f: &Builder<'f>, x: Value<'f>, to: &[usize]) -> Result<Value<'f>> {
    if shape(x) == to {
        Ok(x)
    } else {
        reshaped(f, x, to)
    }
}

pub fn permuted<'f>(f: &Builder<'f>, x: Value<'f>, order: &[usize]) -> Result<Value<'f>> {
    f.emit(ttir::permute(x, order).result(resized(f, x, &pick(&shape(x), order))?))
}

/// `x`, with its extents of 1 stretched to those of `to`. It is broadcast only if it has to be.
pub fn stretched<'f>(f: &Builder<'f>, x: Value<'f>, to: &[usize]) -> Result<Value<'f>> {
    let factor = |(own, &wanted)| if own == wanted { 1 } else { wanted };
    match shape(x).into_iter().zip(to).map(factor).collect::<Vec<_>>() {
        factors if factors.iter().all(|&factor| factor == 1) => Ok(x),
        factors => f.emit(ttir::broadcast(x, factors).result(resized(f, x, to)?)),
    }
}

pub fn sliced<'f>(f: &Builder<'f>, x: Value<'f>, cuts: &[Cut]) -> Result<Value<'f>> {
    let list = |part: fn(&Cut) -> i64| cuts.iter().map(part).collect::<Vec<_>>();
    let slice = ttir::slice_static(
        x,
        list(|it| it.begin),
        list(|it| it.end),
        list(|it| it.step),
    );
    let to: Vec<_> = cuts.iter().map(|cut| cut.count()).collect();
    f.emit(slice.result(resized(f, x, &to)?))
}

/// A slice that takes all of each dimension but `axis`.
pub fn sliced_along<'f>(f: &Builder<'f>, x: Value<'f>, axis: usize, cut: Cut) -> Result<Value<'f>> {
    let mut cuts: Vec<_> = shape(x).into_iter().map(Cut::whole).collect();
    cuts[axis] = cut;
    sliced(f, x, &cuts)
}

/// What `change` makes of each of `values`, in order.
pub fn each<'f>(
    values: &[Value<'f>],
    change: impl FnMut(Value<'f>) -> Result<Value<'f>>,
) -> Result<Vec<Value<'f>>> {
    values.iter().copied().map(change).collect()
}
