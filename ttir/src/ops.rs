//! The ops of TTIR, and their classes.

use crate::lower::to_linalg;
use crate::stored::{Array32, I32, List32, Scalar32, Shape32, Si32, Si64, Ui32, Window};
use crate::{caches, constants, passes, verify};
use opsmith_builder::model::Constant;

pub use declared::*;

#[opsmith_macros::dialect(
    name = "ttir",
    open,
    canonicalize = passes::canonicalization,
    allocates = caches::depends_on_order
)]
mod declared {
    /// An elementwise op of one operand.
    #[class(verify = verify::elementwise, lower = to_linalg)]
    fn unary(input: Value);
    /// An elementwise op of two operands, which broadcast as NumPy's do.
    #[class(verify = verify::elementwise, lower = to_linalg)]
    fn binary(lhs: Value, rhs: Value);
    /// A unary or a binary op.
    #[class(has_member = |op| op.is::<unary>() || op.is::<binary>())]
    fn elementwise(operands: Vec<Value>);
    /// An op that undoes itself.
    #[class]
    fn involution(input: Value);
    /// An op that does nothing to its own result.
    #[class]
    fn idempotent(input: Value);
    /// A comparison. It gives 1 or 0, in any type.
    #[class]
    fn comparison(lhs: Value, rhs: Value);
    /// Any other op that gives 1 or 0.
    #[class]
    fn logical(operands: Vec<Value>);
    /// A tensor manipulation: an op that only rearranges elements.
    #[class(lower = to_linalg)]
    fn tm(input: Value);
    /// A reduction over `dim_arg`, or else over all dimensions.
    #[class(verify = verify::reduction, lower = to_linalg)]
    fn reduction(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>);
    /// A tensor that repeats one number.
    #[class(verify = verify::fill, lower = to_linalg)]
    fn fill();
    /// A `constant` or a fill.
    #[class(has_member = |op| op.is::<fill>() || op.is::<constant>())]
    fn literal();
    /// A 2-D pooling, with the channels last.
    #[class(verify = verify::pooling)]
    fn pooling(
        input: Value,
        #[stored(Window)] kernel: Vec<i64>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] dilation: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
    );
    /// A convolution. Attributes such as `batch_dim` give the layout of its input and result.
    #[class(verify = verify::convolution)]
    fn convolution(input: Value, weight: Value, bias: Option<Value>);
    /// A batch normalisation, with the channels along `dimension`.
    #[class(verify = verify::batch_norm)]
    fn batch_norm(input: Value, parameters: Vec<Value>, dimension: usize);

    /// `|x|`
    #[op(class(unary, idempotent))]
    fn abs(input: Value) -> Value;
    /// The arc cosine.
    #[op(class(unary))]
    fn acos(input: Value) -> Value;
    /// The arc sine.
    #[op(class(unary))]
    fn asin(input: Value) -> Value;
    /// The inverse hyperbolic sine.
    #[op(class(unary))]
    fn asinh(input: Value) -> Value;
    /// The arc tangent.
    #[op(class(unary))]
    fn atan(input: Value) -> Value;
    /// The same bits, read as the result's type.
    #[op(class(unary))]
    fn bitcast_convert(input: Value) -> Value;
    /// `!x`
    #[op(class(unary, involution))]
    fn bitwise_not(input: Value) -> Value;
    /// The cube root.
    #[op(class(unary))]
    fn cbrt(input: Value) -> Value;
    /// Rounds up.
    #[op(class(unary, idempotent))]
    fn ceil(input: Value) -> Value;
    /// The cosine.
    #[op(class(unary))]
    fn cos(input: Value) -> Value;
    /// The error function.
    #[op(class(unary))]
    fn erf(input: Value) -> Value;
    /// `1 - erf(x)`
    #[op(class(unary))]
    fn erfc(input: Value) -> Value;
    /// `e^x`
    #[op(class(unary))]
    fn exp(input: Value) -> Value;
    /// `2^x`
    #[op(class(unary))]
    fn exp2(input: Value) -> Value;
    /// `e^x - 1`
    #[op(class(unary))]
    fn expm1(input: Value) -> Value;
    /// Rounds down.
    #[op(class(unary, idempotent))]
    fn floor(input: Value) -> Value;
    /// `x - trunc(x)`
    #[op(class(unary))]
    fn frac(input: Value) -> Value;
    /// `x` times the normal distribution function of `x`. `approximate = "tanh"` asks for that approximation.
    #[op(class(unary))]
    fn gelu(input: Value) -> Value;
    /// `clamp(x / 6 + 1 / 2, 0, 1)`
    #[op(class(unary))]
    fn hardsigmoid(input: Value) -> Value;
    /// Whether `x` is neither infinite nor NaN.
    #[op(class(unary, logical))]
    fn isfinite(input: Value) -> Value;
    /// The natural logarithm.
    #[op(class(unary))]
    fn log(input: Value) -> Value;
    /// `log(1 + x)`
    #[op(class(unary))]
    fn log1p(input: Value) -> Value;
    /// `x == 0`
    #[op(class(unary, logical))]
    fn logical_not(input: Value) -> Value;
    /// `x * tanh(log(1 + e^x))`
    #[op(class(unary))]
    fn mish(input: Value) -> Value;
    /// `-x`
    #[op(class(unary, involution))]
    fn neg(input: Value) -> Value;
    /// `1 / x`
    #[op(class(unary))]
    fn reciprocal(input: Value) -> Value;
    /// `max(x, 0)`
    #[op(class(unary, idempotent))]
    fn relu(input: Value) -> Value;
    /// `clamp(x, 0, 6)`
    #[op(class(unary, idempotent))]
    fn relu6(input: Value) -> Value;
    /// `1 / sqrt(x)`
    #[op(class(unary))]
    fn rsqrt(input: Value) -> Value;
    /// The scaled exponential linear unit. `scale` and `alpha` replace its usual constants.
    #[op(class(unary))]
    fn selu(input: Value) -> Value;
    /// `1 / (1 + e^-x)`
    #[op(class(unary))]
    fn sigmoid(input: Value) -> Value;
    /// -1, 0 or 1.
    #[op(class(unary, idempotent))]
    fn sign(input: Value) -> Value;
    /// Whether the sign bit is set.
    #[op(class(unary))]
    fn signbit(input: Value) -> Value;
    /// `x * sigmoid(x)`
    #[op(class(unary))]
    fn silu(input: Value) -> Value;
    /// The sine.
    #[op(class(unary))]
    fn sin(input: Value) -> Value;
    /// `x / (1 + |x|)`
    #[op(class(unary))]
    fn softsign(input: Value) -> Value;
    /// The square root.
    #[op(class(unary))]
    fn sqrt(input: Value) -> Value;
    /// `x * x`
    #[op(class(unary))]
    fn square(input: Value) -> Value;
    /// The tangent.
    #[op(class(unary))]
    fn tan(input: Value) -> Value;
    /// The hyperbolic tangent.
    #[op(class(unary))]
    fn tanh(input: Value) -> Value;
    /// Rounds toward zero.
    #[op(class(unary))]
    fn trunc(input: Value) -> Value;
    /// `x`, times `parameter` where it is negative.
    #[op(class(unary))]
    fn leaky_relu(input: Value, parameter: f32) -> Value;
    /// `x` in the result's type. A conservative cast is merged only where the device would give the same.
    #[op(class(unary))]
    fn typecast(input: Value, #[default(false)] conservative_folding: bool) -> Value;
    /// `x`, kept between two numbers.
    #[op(class(unary))]
    fn clamp_scalar(
        input: Value,
        #[stored(Scalar32)] min: Constant,
        #[stored(Scalar32)] max: Constant,
    ) -> Value;

    /// `a + b`
    #[op(commutative, class(binary))]
    fn add(lhs: Value, rhs: Value) -> Value;
    /// `a - b`
    #[op(class(binary))]
    fn subtract(lhs: Value, rhs: Value) -> Value;
    /// `a * b`
    #[op(commutative, class(binary))]
    fn multiply(lhs: Value, rhs: Value) -> Value;
    /// `a / b`. Integers round toward zero.
    #[op(class(binary))]
    fn div(lhs: Value, rhs: Value) -> Value;
    /// `a` modulo `b`, with the sign of `b`.
    #[op(class(binary))]
    fn remainder(lhs: Value, rhs: Value) -> Value;
    /// `a^b`
    #[op(class(binary))]
    fn pow(lhs: Value, rhs: Value) -> Value;
    /// The angle of the point `(b, a)`.
    #[op(class(binary))]
    fn atan2(lhs: Value, rhs: Value) -> Value;
    /// The greater one.
    #[op(class(binary))]
    fn maximum(lhs: Value, rhs: Value) -> Value;
    /// The lesser one.
    #[op(class(binary))]
    fn minimum(lhs: Value, rhs: Value) -> Value;
    /// `a == b`
    #[op(commutative, class(binary, comparison))]
    fn eq(lhs: Value, rhs: Value) -> Value;
    /// `a != b`
    #[op(commutative, class(binary, comparison))]
    fn ne(lhs: Value, rhs: Value) -> Value;
    /// `a >= b`
    #[op(class(binary, comparison))]
    fn ge(lhs: Value, rhs: Value) -> Value;
    /// `a > b`
    #[op(class(binary, comparison))]
    fn gt(lhs: Value, rhs: Value) -> Value;
    /// `a <= b`
    #[op(class(binary, comparison))]
    fn le(lhs: Value, rhs: Value) -> Value;
    /// `a < b`
    #[op(class(binary, comparison))]
    fn lt(lhs: Value, rhs: Value) -> Value;
    /// Whether neither is zero.
    #[op(commutative, class(binary, logical))]
    fn logical_and(lhs: Value, rhs: Value) -> Value;
    /// Whether either is not zero.
    #[op(commutative, class(binary, logical))]
    fn logical_or(lhs: Value, rhs: Value) -> Value;
    /// Whether exactly one is zero.
    #[op(commutative, class(binary, logical))]
    fn logical_xor(lhs: Value, rhs: Value) -> Value;
    /// `a & b`
    #[op(commutative, class(binary))]
    fn bitwise_and(lhs: Value, rhs: Value) -> Value;
    /// `a | b`
    #[op(commutative, class(binary))]
    fn bitwise_or(lhs: Value, rhs: Value) -> Value;
    /// `a ^ b`
    #[op(commutative, class(binary))]
    fn bitwise_xor(lhs: Value, rhs: Value) -> Value;
    /// `a << b`
    #[op(class(binary))]
    fn logical_left_shift(lhs: Value, rhs: Value) -> Value;
    /// `a >> b`, filled with zeros.
    #[op(class(binary))]
    fn logical_right_shift(lhs: Value, rhs: Value) -> Value;
    /// `a >> b`, filled with the sign.
    #[op(class(binary))]
    fn right_shift(lhs: Value, rhs: Value) -> Value;
    /// The gradient of `gelu` at `b`, times `a`.
    #[op(class(binary))]
    fn gelu_bw(lhs: Value, rhs: Value, #[default("none")] approximate: String) -> Value;
    /// `if_true` where `condition` is not zero, and else `if_false`.
    #[op(verify = verify::elementwise, lower = to_linalg)]
    fn r#where(condition: Value, if_true: Value, if_false: Value) -> Value;
    /// `input`, kept between two tensors.
    #[op(verify = verify::same_shape, lower = to_linalg)]
    fn clamp_tensor(input: Value, min: Value, max: Value) -> Value;

    /// A tensor that lists its elements.
    #[op(verify = verify::constant, constant = constants::value, lower = to_linalg)]
    fn constant(value: Attribute) -> Value;
    /// `fill_value` everywhere, converted to the result's type.
    #[op(class(fill), constant = constants::value)]
    fn full(
        #[stored(Shape32)] shape: Vec<usize>,
        #[stored(Scalar32)] fill_value: Constant,
    ) -> Value;
    /// 0 everywhere.
    #[op(class(fill), constant = constants::value)]
    fn zeros(#[stored(Shape32)] shape: Vec<usize>) -> Value;
    /// 1 everywhere.
    #[op(class(fill), constant = constants::value)]
    fn ones(#[stored(Shape32)] shape: Vec<usize>) -> Value;
    /// A new tensor with no contents.
    #[op(allocates, format = "`(` `)` attr-dict `:` type($result)", lower = to_linalg)]
    fn empty() -> Value;
    /// `start`, `start + step` and so on along one dimension, and the same along the others.
    #[op(verify = verify::arange, lower = to_linalg)]
    fn arange(
        #[stored(Si64)] start: i64,
        #[stored(Si64)] end: i64,
        #[stored(Si64)] step: i64,
        arange_dimension: usize,
    ) -> Value;
    /// The extent of a dimension, as a tensor of one element.
    #[op(effects, verify = verify::get_dimension_size, lower = to_linalg)]
    fn get_dimension_size(input: Value, #[stored(I32)] dimension: i64) -> Value;

    /// The same elements in another shape.
    #[op(class(tm), verify = verify::reshape)]
    fn reshape(input: Value, #[stored(List32)] shape: Vec<i64>) -> Value;
    /// Dimension `i` of the result is dimension `permutation[i]` of the input.
    #[op(class(tm), verify = verify::permute)]
    fn permute(input: Value, permutation: Vec<usize>) -> Value;
    /// Exchanges two dimensions.
    #[op(class(tm), verify = verify::transpose)]
    fn transpose(input: Value, #[stored(Si32)] dim0: i64, #[stored(Si32)] dim1: i64) -> Value;
    /// Rearranges dimensions as einops does.
    #[op(class(tm))]
    fn rearrange(input: Value, pattern: String) -> Value;
    /// Drops a dimension of extent 1.
    #[op(verify = verify::same_count, lower = to_linalg)]
    fn squeeze(input: Value, #[stored(Si32)] dim: i64) -> Value;
    /// Adds a dimension of extent 1.
    #[op(verify = verify::same_count, lower = to_linalg)]
    fn unsqueeze(input: Value, #[stored(Si32)] dim: i64) -> Value;
    /// Stretches dimensions of extent 1. The attribute has a factor for each dimension.
    #[op(verify = verify::broadcast, lower = to_linalg)]
    fn broadcast(input: Value, broadcast_dimensions: Vec<usize>) -> Value;
    /// Tiles the input. The attribute has a factor for each dimension.
    #[op(verify = verify::repeat, lower = to_linalg)]
    fn repeat(input: Value, repeat_dimensions: Vec<usize>) -> Value;
    /// Repeats each element along `dim`.
    #[op(verify = verify::repeat_interleave, lower = to_linalg)]
    fn repeat_interleave(
        input: Value,
        #[stored(Ui32)] repeats: i64,
        #[stored(Si32)] dim: i64,
    ) -> Value;
    /// Joins tensors along `dim`.
    #[op(verify = verify::concat, lower = to_linalg)]
    fn concat(inputs: Vec<Value>, #[stored(Si32)] dim: i64) -> Value;
    /// A range of each dimension. A negative bound counts from the end.
    #[op(verify = verify::slice_static, lower = to_linalg)]
    fn slice_static(
        input: Value,
        #[stored(List32)] begins: Vec<i64>,
        #[stored(List32)] ends: Vec<i64>,
        #[stored(List32)] step: Vec<i64>,
    ) -> Value;
    /// A range of one dimension.
    #[op(verify = verify::index, lower = to_linalg)]
    fn index(
        input: Value,
        #[stored(I32)] dim: i64,
        #[stored(I32)] begin: i64,
        #[stored(I32)] end: i64,
        #[stored(I32)] step: i64,
    ) -> Value;
    /// Runs of `length` along `dim`, one every `stride`. A stride of 0 stands for `length`.
    #[op(verify = verify::index_select, lower = to_linalg)]
    fn index_select(
        input: Value,
        #[stored(Si32)] dim: i64,
        #[stored(Si32)] begin: i64,
        #[stored(Si32)] length: i64,
        #[stored(Si32)]
        #[default(0)]
        stride: i64,
    ) -> Value;
    /// Adds `value` before and after each dimension. A negative amount removes elements.
    #[op(verify = verify::pad, lower = to_linalg)]
    fn pad(input: Value, #[stored(Array32)] padding: Vec<i64>, value: f32) -> Value;
    /// Reverses the order along some dimensions.
    #[op(verify = verify::reverse, lower = to_linalg)]
    fn reverse(input: Value, dimensions: Vec<usize>) -> Value;
    /// The rows of `weight` at `input`.
    #[op(verify = verify::embedding, lower = to_linalg)]
    fn embedding(input: Value, weight: Value) -> Value;
    /// `input`, combined with `source` at `index`.
    #[op(verify = verify::same_shape, lower = to_linalg)]
    fn scatter(
        input: Value,
        index: Value,
        source: Value,
        #[stored(I32)] dim: i64,
        scatter_reduce_type: Option<Attribute>,
    ) -> Value;

    /// The sum.
    #[op(class(reduction))]
    fn sum(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// The mean.
    #[op(class(reduction))]
    fn mean(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// The greatest element.
    #[op(class(reduction))]
    fn max(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// The least element.
    #[op(class(reduction))]
    fn min(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// The product.
    #[op(class(reduction))]
    fn prod(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// Whether no element is zero.
    #[op(class(reduction))]
    fn reduce_and(
        input: Value,
        keep_dim: bool,
        #[stored(List32)] dim_arg: Option<Vec<i64>>,
    ) -> Value;
    /// Whether any element is not zero.
    #[op(class(reduction))]
    fn reduce_or(
        input: Value,
        keep_dim: bool,
        #[stored(List32)] dim_arg: Option<Vec<i64>>,
    ) -> Value;
    /// The position of the greatest element.
    #[op(class(reduction))]
    fn argmax(input: Value, keep_dim: bool, #[stored(List32)] dim_arg: Option<Vec<i64>>) -> Value;
    /// The running sum along `dim`.
    #[op(verify = verify::along_dim, lower = to_linalg)]
    fn cumsum(input: Value, dim: i64) -> Value;
    /// The running product along `dim`.
    #[op(verify = verify::along_dim, lower = to_linalg)]
    fn cumprod(input: Value, dim: i64) -> Value;
    /// `e^x`, over its sum along `dimension`.
    #[op(verify = verify::softmax, lower = to_linalg)]
    fn softmax(
        input: Value,
        #[stored(Si32)] dimension: i64,
        #[default(false)] numericStable: bool,
    ) -> Value;
    /// The values in order along `dim`, and their old positions.
    #[op(verify = verify::along_dim, lower = to_linalg)]
    fn sort(
        input: Value,
        #[stored(Si32)]
        #[default(-1)]
        dim: i64,
        #[default(false)] descending: bool,
        #[default(false)] stable: bool,
    ) -> (Value, Value);
    /// The `k` greatest or least values along `dim`, and their positions.
    #[op(verify = verify::topk, lower = to_linalg)]
    fn topk(
        input: Value,
        #[stored(I32)] k: i64,
        #[stored(I32)]
        #[default(-1)]
        dim: i64,
        #[default(true)] largest: bool,
        #[default(false)] sorted: bool,
    ) -> (Value, Value);

    /// A product of matrices or vectors. Leading dimensions broadcast.
    #[op(verify = verify::matmul, lower = to_linalg)]
    fn matmul(
        a: Value,
        b: Value,
        #[default(false)] transpose_a: bool,
        #[default(false)] transpose_b: bool,
    ) -> Value;
    /// `matmul`, plus a bias.
    #[op(verify = verify::matmul, lower = to_linalg)]
    fn linear(
        a: Value,
        b: Value,
        bias: Option<Value>,
        #[default(false)] transpose_a: bool,
        #[default(false)] transpose_b: bool,
    ) -> Value;
    /// A contraction. The result has the batch dimensions, then the free ones of each side.
    #[op(effects, verify = verify::dot_general, lower = to_linalg)]
    fn dot_general(
        lhs: Value,
        rhs: Value,
        batch_dims_lhs: Vec<usize>,
        contract_dims_lhs: Vec<usize>,
        batch_dims_rhs: Vec<usize>,
        contract_dims_rhs: Vec<usize>,
    ) -> Value;

    /// A 2-D convolution, with the weight in OIHW.
    #[op(class(convolution), lower = to_linalg)]
    fn conv2d(
        input: Value,
        weight: Value,
        bias: Option<Value>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
        #[stored(Window)] dilation: Vec<i64>,
        #[stored(I32)] groups: i64,
        #[default(0)] batch_dim: usize,
        #[default(1)] height_dim: usize,
        #[default(2)] width_dim: usize,
        #[default(3)] channel_dim: usize,
    ) -> Value;
    /// The transpose of a 2-D convolution.
    #[op(class(convolution))]
    fn conv_transpose2d(
        input: Value,
        weight: Value,
        bias: Option<Value>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
        #[stored(Window)] output_padding: Vec<i64>,
        #[stored(Window)] dilation: Vec<i64>,
        #[stored(I32)] groups: i64,
        #[default(0)] batch_dim: usize,
        #[default(1)] height_dim: usize,
        #[default(2)] width_dim: usize,
        #[default(3)] channel_dim: usize,
    ) -> Value;
    /// A 3-D convolution, with the weight in OIDHW.
    #[op(class(convolution))]
    fn conv3d(
        input: Value,
        weight: Value,
        bias: Option<Value>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
        #[stored(I32)] groups: i64,
        #[default("zeros")] padding_mode: String,
        #[default(0)] batch_dim: usize,
        #[default(1)] depth_dim: usize,
        #[default(2)] height_dim: usize,
        #[default(3)] width_dim: usize,
        #[default(4)] channel_dim: usize,
    ) -> Value;
    /// The greatest element of each window.
    #[op(class(pooling), lower = to_linalg)]
    fn max_pool2d(
        input: Value,
        #[stored(Window)] kernel: Vec<i64>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] dilation: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
        ceil_mode: bool,
    ) -> Value;
    /// The mean of each window.
    #[op(class(pooling), lower = to_linalg)]
    fn avg_pool2d(
        input: Value,
        #[stored(Window)] kernel: Vec<i64>,
        #[stored(Window)] stride: Vec<i64>,
        #[stored(Window)] dilation: Vec<i64>,
        #[stored(Window)] padding: Vec<i64>,
        ceil_mode: bool,
        #[default(true)] count_include_pad: bool,
    ) -> Value;
    /// The mean of each channel of an image whose channels are last.
    #[op(verify = verify::pooling, lower = to_linalg)]
    fn global_avg_pool2d(input: Value) -> Value;
    /// `max_pool2d`, and the position of each maximum. Operands after the first only lend their types.
    #[op(verify = verify::pooling, lower = to_linalg)]
    fn max_pool2d_with_indices(operands: Vec<Value>) -> (Value, Value);
    /// Enlarges an image whose channels are last.
    #[op]
    fn upsample2d(
        input: Value,
        scale_factor: Attribute,
        #[default("nearest")] mode: String,
    ) -> Value;

    /// Normalises with known statistics.
    #[op(class(batch_norm), lower = to_linalg)]
    fn batch_norm_inference(
        input: Value,
        scale: Value,
        offset: Value,
        mean: Value,
        variance: Value,
        epsilon: f32,
        #[stored(I32)] dimension: i64,
    ) -> Value;
    /// Normalises with the mean and the variance of the batch, and gives those too.
    #[op(class(batch_norm))]
    fn batch_norm_training(
        input: Value,
        scale: Value,
        offset: Value,
        mean: Value,
        variance: Value,
        epsilon: f32,
        #[stored(I32)] dimension: i64,
        momentum: f32,
    ) -> (Value, Value, Value);
    /// Normalises the last dimensions by their mean and variance.
    #[op(verify = verify::same_shape, lower = to_linalg)]
    fn layer_norm(
        input: Value,
        weight: Option<Value>,
        bias: Option<Value>,
        normalized_shape: Vec<usize>,
        #[default(1e-5)] epsilon: f32,
    ) -> Value;
    /// Divides the last dimensions by their root mean square.
    #[op(verify = verify::same_shape, lower = to_linalg)]
    fn rms_norm(
        input: Value,
        weight: Option<Value>,
        bias: Option<Value>,
        normalized_shape: Vec<usize>,
        #[default(1e-5)] epsilon: f32,
    ) -> Value;
    /// `rms_norm` of `input + residual`, whose last dimension is spread over devices.
    #[op(verify = verify::same_shape)]
    fn distributed_rms_norm(
        input: Value,
        weight: Option<Value>,
        residual: Option<Value>,
        #[stored(Ui32)] cluster_axis: i64,
        #[default(1e-5)] epsilon: f32,
    ) -> Value;
    /// One step of the AdamW optimiser. The first operand is the parameter.
    #[op(verify = verify::is_static)]
    fn adamw(operands: Vec<Value>) -> Vec<Value>;
    /// Scaled dot-product attention, for training.
    #[op(verify = verify::is_static)]
    fn sdpa_fw(operands: Vec<Value>) -> Vec<Value>;
    /// The gradients of `sdpa_fw`.
    #[op(verify = verify::is_static)]
    fn sdpa_bw(operands: Vec<Value>) -> Vec<Value>;
    /// The query, the key and the value of attention, each as `(batch, heads, sequence, size)`.
    #[op(verify = verify::split_heads)]
    fn split_query_key_value_and_split_heads(
        input: Value,
        key_value: Option<Value>,
        #[stored(Ui32)] num_heads: i64,
        #[stored(Ui32)] num_kv_heads: Option<i64>,
        transpose_key: bool,
    ) -> (Value, Value, Value);

    /// Writes `input` into `cache` at the position `index`.
    #[op(effects, verify = verify::update_cache, lower = to_linalg)]
    fn update_cache(cache: Value, input: Value, index: Value, #[stored(I32)] batch_offset: i64);
    /// Writes `input` into `cache`, at one position for each user.
    #[op(effects, verify = verify::update_cache, lower = to_linalg)]
    fn paged_update_cache(
        cache: Value,
        input: Value,
        index: Value,
        page_table: Option<Value>,
        #[default(false)] share_cache: bool,
    );
    /// Writes `input` into the start of `cache`.
    #[op(effects, verify = verify::update_cache, lower = to_linalg)]
    fn fill_cache(cache: Value, input: Value, #[stored(I32)] batch_offset: i64);
    /// Writes `input` into the first pages of the user that `batch_index` names, or else of the first.
    #[op(effects, verify = verify::update_cache, lower = to_linalg)]
    fn paged_fill_cache(cache: Value, input: Value, page_table: Value, batch_index: Option<Value>);

    /// Floats in the quantised type of the result.
    #[op(verify = verify::same_shape)]
    fn quantize(input: Value) -> Value;
    /// The floats that a quantised tensor stands for.
    #[op(verify = verify::same_shape)]
    fn dequantize(input: Value) -> Value;
    /// A quantised tensor in another quantised type.
    #[op(verify = verify::same_shape)]
    fn requantize(input: Value) -> Value;
    /// `quantize`, with the parameters of the type as operands.
    #[op(verify = verify::unrolled)]
    fn quantize_unrolled(
        input: Value,
        parameters: Vec<Value>,
        #[stored(I32)] axis: Option<i64>,
    ) -> Value;
    /// `dequantize`, with the parameters of the type as operands.
    #[op(verify = verify::unrolled)]
    fn dequantize_unrolled(
        input: Value,
        parameters: Vec<Value>,
        #[stored(I32)] axis: Option<i64>,
    ) -> Value;
    /// `requantize`, with the parameters of both types as operands.
    #[op(verify = verify::unrolled)]
    fn requantize_unrolled(
        input: Value,
        parameters: Vec<Value>,
        #[stored(I32)] axis: Option<i64>,
    ) -> Value;

    /// Joins the tensors of all devices along `all_gather_dim`.
    #[op]
    fn all_gather(
        input: Value,
        #[stored(Si32)] all_gather_dim: i64,
        #[stored(Ui32)] cluster_axis: i64,
    ) -> Value;
    /// Combines the tensors of all devices.
    #[op]
    fn all_reduce(input: Value, reduce_type: Attribute, #[stored(Ui32)] cluster_axis: i64)
    -> Value;
    /// Gives each device the tensor of the first in its group.
    #[op]
    fn collective_broadcast(input: Value, replica_groups: Attribute) -> Value;
    /// Spreads a tensor over devices, or collects it.
    #[op]
    fn mesh_shard(
        input: Value,
        shard_type: Attribute,
        shard_direction: Attribute,
        shard_shape: Vec<i64>,
        shard_dims: Vec<i64>,
    ) -> Value;
    /// `input` in the type and layout of `output`.
    #[op(
        destination = output,
        format = "$input `,` $output `:` type($input) `into` type($output)
            (`hostInfo` `=` $layout^)? attr-dict (`->` type($result)^)?"
    )]
    fn to_layout(input: Value, output: Value, layout: Option<Attribute>) -> Option<Value>;
    /// The same memory, described by a layout of the other runtime.
    #[op(format = "$input attr-dict `:` type($input) `->` type($result)")]
    fn ttnn_metal_layout_cast(input: Value) -> Value;
}
