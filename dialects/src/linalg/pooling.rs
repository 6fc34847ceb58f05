//! Pooling. Each combines a window with what `output` holds, in its element type.

use opsmith_macros::op;

/// The sum of each window of an `NWC` input.
#[op(stock = "linalg.pooling_nwc_sum")]
pub fn pooling_nwc_sum<T: Number, U: Number>(
    input: Tensor<T, N, W, C>,
    window: Shape<KW>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]] += sum(0..KW, |kw| {
        input[[n, ow * strides[0] + kw * dilations[0], c]] as U
    });
}

/// The greatest element of each window of an `NWC` input.
#[op(stock = "linalg.pooling_nwc_max")]
pub fn pooling_nwc_max<T: Real, U: Real>(
    input: Tensor<T, N, W, C>,
    window: Shape<KW>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]].max_assign(max(0..KW, |kw| {
        input[[n, ow * strides[0] + kw * dilations[0], c]] as U
    }));
}

/// The least element of each window of an `NWC` input.
#[op(stock = "linalg.pooling_nwc_min")]
pub fn pooling_nwc_min<T: Real, U: Real>(
    input: Tensor<T, N, W, C>,
    window: Shape<KW>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]].min_assign(min(0..KW, |kw| {
        input[[n, ow * strides[0] + kw * dilations[0], c]] as U
    }));
}

/// The greatest element of each window of an `NWC` input, read as unsigned.
#[op(stock = "linalg.pooling_nwc_max_unsigned")]
pub fn pooling_nwc_max_unsigned<T: Integer, U: Integer>(
    input: Tensor<T, N, W, C>,
    window: Shape<KW>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]].max_unsigned_assign(max_unsigned(0..KW, |kw| {
        raw_cast_unsigned::<U>(input[[n, ow * strides[0] + kw * dilations[0], c]])
    }));
}

/// The least element of each window of an `NWC` input, read as unsigned.
#[op(stock = "linalg.pooling_nwc_min_unsigned")]
pub fn pooling_nwc_min_unsigned<T: Integer, U: Integer>(
    input: Tensor<T, N, W, C>,
    window: Shape<KW>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]].min_unsigned_assign(min_unsigned(0..KW, |kw| {
        raw_cast_unsigned::<U>(input[[n, ow * strides[0] + kw * dilations[0], c]])
    }));
}

/// The sum of each window of an `NCW` input.
#[op(stock = "linalg.pooling_ncw_sum")]
pub fn pooling_ncw_sum<T: Number, U: Number>(
    input: Tensor<T, N, C, W>,
    window: Shape<KW>,
    output: Out<U, N, C, OW>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, c, ow]] += sum(0..KW, |kw| {
        input[[n, c, ow * strides[0] + kw * dilations[0]]] as U
    });
}

/// The greatest element of each window of an `NCW` input.
#[op(stock = "linalg.pooling_ncw_max")]
pub fn pooling_ncw_max<T: Real, U: Real>(
    input: Tensor<T, N, C, W>,
    window: Shape<KW>,
    output: Out<U, N, C, OW>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, c, ow]].max_assign(max(0..KW, |kw| {
        input[[n, c, ow * strides[0] + kw * dilations[0]]] as U
    }));
}

/// The sum of each window of an `NHWC` input.
#[op(stock = "linalg.pooling_nhwc_sum")]
pub fn pooling_nhwc_sum<T: Number, U: Number>(
    input: Tensor<T, N, H, W, C>,
    window: Shape<KH, KW>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]] += sum(0..KH, 0..KW, |kh, kw| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
    });
}

/// The greatest element of each window of an `NHWC` input.
#[op(stock = "linalg.pooling_nhwc_max")]
pub fn pooling_nhwc_max<T: Real, U: Real>(
    input: Tensor<T, N, H, W, C>,
    window: Shape<KH, KW>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]].max_assign(max(0..KH, 0..KW, |kh, kw| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
    }));
}

/// The least element of each window of an `NHWC` input.
#[op(stock = "linalg.pooling_nhwc_min")]
pub fn pooling_nhwc_min<T: Real, U: Real>(
    input: Tensor<T, N, H, W, C>,
    window: Shape<KH, KW>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]].min_assign(min(0..KH, 0..KW, |kh, kw| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
    }));
}

/// The greatest element of each window of an `NHWC` input, read as unsigned.
#[op(stock = "linalg.pooling_nhwc_max_unsigned")]
pub fn pooling_nhwc_max_unsigned<T: Integer, U: Integer>(
    input: Tensor<T, N, H, W, C>,
    window: Shape<KH, KW>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]].max_unsigned_assign(max_unsigned(0..KH, 0..KW, |kh, kw| {
        raw_cast_unsigned::<U>(
            input[[
                n,
                oh * strides[0] + kh * dilations[0],
                ow * strides[1] + kw * dilations[1],
                c,
            ]],
        )
    }));
}

/// The least element of each window of an `NHWC` input, read as unsigned.
#[op(stock = "linalg.pooling_nhwc_min_unsigned")]
pub fn pooling_nhwc_min_unsigned<T: Integer, U: Integer>(
    input: Tensor<T, N, H, W, C>,
    window: Shape<KH, KW>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]].min_unsigned_assign(min_unsigned(0..KH, 0..KW, |kh, kw| {
        raw_cast_unsigned::<U>(
            input[[
                n,
                oh * strides[0] + kh * dilations[0],
                ow * strides[1] + kw * dilations[1],
                c,
            ]],
        )
    }));
}

/// The sum of each window of an `NCHW` input.
#[op(stock = "linalg.pooling_nchw_sum")]
pub fn pooling_nchw_sum<T: Number, U: Number>(
    input: Tensor<T, N, C, H, W>,
    window: Shape<KH, KW>,
    output: Out<U, N, C, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, c, oh, ow]] += sum(0..KH, 0..KW, |kh, kw| {
        input[[
            n,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
    });
}

/// The greatest element of each window of an `NCHW` input.
#[op(stock = "linalg.pooling_nchw_max")]
pub fn pooling_nchw_max<T: Real, U: Real>(
    input: Tensor<T, N, C, H, W>,
    window: Shape<KH, KW>,
    output: Out<U, N, C, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, c, oh, ow]].max_assign(max(0..KH, 0..KW, |kh, kw| {
        input[[
            n,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
    }));
}

/// The sum of each window of an `NDHWC` input.
#[op(stock = "linalg.pooling_ndhwc_sum")]
pub fn pooling_ndhwc_sum<T: Number, U: Number>(
    input: Tensor<T, N, D, H, W, C>,
    window: Shape<KD, KH, KW>,
    output: Out<U, N, OD, OH, OW, C>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, c]] += sum(0..KD, 0..KH, 0..KW, |kd, kh, kw| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
    });
}

/// The greatest element of each window of an `NDHWC` input.
#[op(stock = "linalg.pooling_ndhwc_max")]
pub fn pooling_ndhwc_max<T: Real, U: Real>(
    input: Tensor<T, N, D, H, W, C>,
    window: Shape<KD, KH, KW>,
    output: Out<U, N, OD, OH, OW, C>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, c]].max_assign(max(0..KD, 0..KH, 0..KW, |kd, kh, kw| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
    }));
}

/// The least element of each window of an `NDHWC` input.
#[op(stock = "linalg.pooling_ndhwc_min")]
pub fn pooling_ndhwc_min<T: Real, U: Real>(
    input: Tensor<T, N, D, H, W, C>,
    window: Shape<KD, KH, KW>,
    output: Out<U, N, OD, OH, OW, C>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, c]].min_assign(min(0..KD, 0..KH, 0..KW, |kd, kh, kw| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
    }));
}
