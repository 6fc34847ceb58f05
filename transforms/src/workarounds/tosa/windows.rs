//! The pools and the transposed convolution, where MLIR's lowering is wrong or missing.

use super::elements::{convert, map};
use crate::arithmetic::number::Scope;
use crate::stock::ops::{integer, integer_list};
use crate::stock::shapes::empty;
use crate::stock::slices::{Amount, Slice};
use crate::stock::structured::{Access, Generic};
use crate::stock::symbols::Symbols;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::{F32, F64, I64};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::quantity::Operator::{FloorDiv, Max, Min};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// Adds each product to its own place. MLIR pads with zeros, which turn an infinity into NaN.
pub fn transposed_convolution<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let (operands, of) = (op.operands(), op.result()?.type_ref().element_type());
    let ([stride_y, stride_x], [top, bottom, left, right]) =
        (list(op, "stride"), list(op, "out_pad"));
    let wide = accumulator(builder, of);
    let input = centered(builder, operands[0], operands[3], wide)?;
    let weights = centered(builder, operands[1], operands[4], wide)?;
    let (image, kernel) = (builder.dimensions(input)?, builder.dimensions(weights)?);
    let zero = integer(builder, 0, wide)?;
    let [n, y, x, ky, kx, to, from] = std::array::from_fn(Quantity::index);
    let sizes = [
        image[0], image[1], image[2], kernel[1], kernel[2], kernel[0],
    ];
    let products = Generic::build(
        builder,
        &[false, false, false, false, false, false, true],
        &[
            access(input, [&n, &y, &x, &from]),
            access(weights, [&to, &ky, &kx, &from]),
        ],
        &[Access::whole(filled(builder, &sizes, zero)?)],
        |inside, arguments| {
            let sum = Scope::build(inside, |scope| {
                let [input, weight, sum] = [0, 1, 2].map(|at: usize| scope.number(arguments[at]));
                sum + input * weight
            });
            Ok(vec![sum?])
        },
    )?;

    // A negative pad crops the sums afterwards.
    let mut symbols = Symbols::default();
    let mut sizes_with = |pads: [i64; 2]| -> Result<_> {
        let mut along = |axis: usize, stride| {
            let last = (symbols.size(image[axis]) - number(1)) * number(stride);
            let total = last + symbols.size(kernel[axis]) + number(pads[axis - 1]);
            size(builder, &symbols, &total)
        };
        let (height, width) = (along(1, stride_y)?, along(2, stride_x)?);
        Ok([image[0], height, width, kernel[0]])
    };
    let whole = sizes_with([top.max(0) + bottom.max(0), left.max(0) + right.max(0)])?;
    let kept = sizes_with([top + bottom, left + right])?;
    let row = y * number(stride_y) + ky + number(top.max(0));
    let column = x * number(stride_x) + kx + number(left.max(0));
    let output = access(filled(builder, &whole, zero)?, [&n, &row, &column, &to]);
    let sums = Generic::build(
        builder,
        &[false, true, true, true, true, false],
        &[Access::whole(products.op.result()?)],
        &[output],
        |inside, terms| Ok(vec![add(inside, terms[1], terms[0])?]),
    )?;
    let sums = part(sums.op.result()?, [-top.min(0), -left.min(0)], &kept).extract(builder)?;

    let bias = operands[2];
    let count = builder.size(builder.dimension(bias, 0)?)?;
    let is_shared = builder.compare_integers(Eq, count, builder.index(1)?)?;
    let is_whole = builder.compare_integers(Eq, count, builder.size(kernel[0])?)?;
    builder.assert(
        builder.apply(ScalarOp::OrI, &[is_shared, is_whole])?,
        "`tosa.transpose_conv2d`: the bias needs one element, or one for each channel",
    )?;
    map(builder, sums, of, |inside, sum| {
        let channel = inside.loop_index(Variable::Index(3))?;
        let position = inside.apply(ScalarOp::Select, &[is_shared, inside.index(0)?, channel])?;
        let bias = convert(inside, inside.load(bias, &[position])?, wide)?;
        convert(inside, add(inside, sum, bias)?, of)
    })
}

/// The pool of floats that ignores NaN. Only a window with nothing else gives NaN.
pub fn max_pool<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let input = op.operands()[0];
    let wide = accumulator(builder, input.type_ref().element_type());
    let widened = map(builder, input, wide, |inside, x| convert(inside, x, wide))?;
    let nan = builder.constant(Constant::Float(f64::NAN), wide)?;
    let maxima = pool(builder, op, widened, nan, |inside, top, next| {
        inside.apply(ScalarOp::MaxNumF, &[top, next])
    })?;
    let of = op.result()?.type_ref().element_type();
    map(builder, maxima, of, |inside, x| convert(inside, x, of))
}

pub fn average_pool<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let (operands, of) = (op.operands(), op.result()?.type_ref().element_type());
    let wide = match of.integer_bits() {
        Some(_) => builder.element_type(I64),
        None => accumulator(builder, of),
    };
    let input = centered(builder, operands[0], operands[1], wide)?;
    let sums = pool(builder, op, input, integer(builder, 0, wide)?, add)?;
    let (kernel, stride, pad): ([_; 2], [_; 2], [_; 4]) =
        (list(op, "kernel"), list(op, "stride"), list(op, "pad"));
    let mut symbols = Symbols::default();
    let shape = symbols.shape(builder, input)?;
    let [rows, columns] = [0, 1].map(|axis| {
        let start = Quantity::index(axis + 1) * number(stride[axis]) - number(pad[2 * axis]);
        (start.clone() + number(kernel[axis])).apply(Min, shape[axis + 1].clone())
            - start.apply(Max, number(0))
    });
    map(builder, sums, of, |inside, sum| {
        let count = inside.quantity(&(rows * columns), |variable| match variable {
            Variable::Index(_) => inside.loop_index(variable),
            _ => symbols.value(variable),
        })?;
        let count = inside.convert(ScalarOp::IndexCast, count, I64)?;
        let Some(bits) = of.integer_bits() else {
            let count = inside.op(ScalarOp::SIToFP).operands(&[count]).value(wide)?;
            return convert(inside, inside.apply(ScalarOp::DivF, &[sum, count])?, of);
        };
        let zero_point = zero_point(inside, operands[2], wide)?;
        let mean = add(inside, scaled_mean(inside, sum, count)?, zero_point)?;
        let limit = 1 << (bits.min(64) - 1);
        let mean = inside.apply_with(ScalarOp::MaxSI, mean, -limit)?;
        let mean = inside.apply_with(ScalarOp::MinSI, mean, limit - 1)?;
        convert(inside, mean, of)
    })
}

/// TOSA divides integers by a product with a reciprocal of 31 bits, and rounds that.
fn scaled_mean<'f>(builder: &Builder<'f>, sum: Value<'f>, count: Value<'f>) -> Result<Value<'f>> {
    Scope::build(builder, |scope| {
        let (sum, count) = (scope.number(sum), scope.number(count));
        let bits = count.like(64) - (count - 1).apply(ScalarOp::CtLz);
        let reciprocal = (count.like((1 << 30) + 1) << bits) / count;
        let half = count.like(1 << 29) << bits;
        (sum * reciprocal + half).apply_with(ScalarOp::ShrSI, bits + 30)
    })
}

/// Combines `start` and each window of `input`, which is padded with `start`.
fn pool<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    input: Value<'f>,
    start: Value<'f>,
    combine: fn(&Builder<'f>, Value<'f>, Value<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let (kernel, stride, pad): ([_; 2], [_; 2], [_; 4]) =
        (list(op, "kernel"), list(op, "stride"), list(op, "pad"));
    let (sizes, mut symbols) = (builder.dimensions(input)?, Symbols::default());
    let (mut padded, mut pooled) = (sizes.clone(), sizes.clone());
    for axis in 0..2 {
        let total = symbols.size(sizes[axis + 1]) + number(pad[2 * axis] + pad[2 * axis + 1]);
        padded[axis + 1] = size(builder, &symbols, &total)?;
        let steps = (total - number(kernel[axis])).apply(FloorDiv, number(stride[axis]));
        pooled[axis + 1] = size(builder, &symbols, &(steps + number(1)))?;
    }
    let padded = filled(builder, &padded, start)?;
    let padded = part(padded, [pad[0], pad[2]], &sizes).insert(builder, input)?;
    let window = kernel.map(|size| Size::Static(size as usize));
    let window = filled(builder, &window, start)?;
    let [n, y, x, channel, ky, kx] = std::array::from_fn(Quantity::index);
    let row = y * number(stride[0]) + ky.clone();
    let column = x * number(stride[1]) + kx.clone();
    let generic = Generic::build(
        builder,
        &[false, false, false, false, true, true],
        &[
            access(padded, [&n, &row, &column, &channel]),
            access(window, [&ky, &kx]),
        ],
        &[Access::whole(filled(builder, &pooled, start)?)],
        |inside, terms| Ok(vec![combine(inside, terms[2], terms[0])?]),
    )?;
    generic.op.result()
}

/// The elements of `tensor` as the type `wide`, less their zero point. That of floats is zero.
fn centered<'f>(
    builder: &Builder<'f>,
    tensor: Value<'f>,
    point: Value<'f>,
    wide: TypeRef<'f>,
) -> Result<Value<'f>> {
    let point = zero_point(builder, point, wide)?;
    map(builder, tensor, wide, |inside, element| {
        let element = convert(inside, element, wide)?;
        match wide.integer_bits() {
            Some(_) => inside.apply(ScalarOp::SubI, &[element, point]),
            None => Ok(element),
        }
    })
}

fn zero_point<'f>(builder: &Builder<'f>, point: Value<'f>, wide: TypeRef<'f>) -> Result<Value<'f>> {
    convert(builder, builder.load(point, &[builder.index(0)?])?, wide)
}

fn accumulator<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> TypeRef<'f> {
    if of.integer_bits().is_some() || of.element() == Some(F64) {
        return of;
    }
    builder.element_type(F32)
}

fn add<'f>(builder: &Builder<'f>, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
    Scope::build(builder, |scope| scope.number(left) + scope.number(right))
}

fn filled<'f>(builder: &Builder<'f>, sizes: &[Size<'f>], with: Value<'f>) -> Result<Value<'f>> {
    builder.fill(with, empty(builder, with.type_ref(), sizes)?)
}

fn part<'f>(images: Value<'f>, [top, left]: [i64; 2], sizes: &[Size<'f>]) -> Slice<'f> {
    let offsets = [0, top, left, 0].map(Amount::Static).to_vec();
    let sizes = sizes.iter().map(|&size| size.into()).collect();
    Slice::dense(images, offsets, sizes)
}

fn access<'f, const N: usize>(value: Value<'f>, subscripts: [&Quantity; N]) -> Access<'f> {
    let subscripts = subscripts.map(Quantity::clone).to_vec();
    Access { value, subscripts }
}

fn size<'f>(builder: &Builder<'f>, symbols: &Symbols<'f>, size: &Quantity) -> Result<Size<'f>> {
    match size.as_constant().and_then(|size| size.try_into().ok()) {
        Some(size) => Ok(Size::Static(size)),
        None => symbols.compute(builder, size).map(Size::Dynamic),
    }
}

fn number(value: i64) -> Quantity {
    i128::from(value).into()
}

/// The verifier has checked its length.
fn list<const N: usize>(op: Op, name: &str) -> [i64; N] {
    integer_list(op, name).try_into().unwrap_or([1; N])
}
