//! Convolutions. Each adds to `output`, computes in its element type, and does not flip the filter.

use opsmith_macros::op;

/// Convolves in one dimension, with no batch and no channels.
#[op(stock = "linalg.conv_1d")]
pub fn conv_1d<A: Number, B: Number, U: Number>(
    input: Tensor<A, W>,
    filter: Tensor<B, KW>,
    output: Out<U, OW>,
) {
    output[[ow]] += sum(|kw| input[[ow + kw]] as U * filter[[kw]] as U);
}

/// Convolves in two dimensions, with no batch and no channels.
#[op(stock = "linalg.conv_2d")]
pub fn conv_2d<A: Number, B: Number, U: Number>(
    input: Tensor<A, H, W>,
    filter: Tensor<B, KH, KW>,
    output: Out<U, OH, OW>,
) {
    output[[oh, ow]] += sum(|kh, kw| input[[oh + kh, ow + kw]] as U * filter[[kh, kw]] as U);
}

/// Convolves in three dimensions, with no batch and no channels.
#[op(stock = "linalg.conv_3d")]
pub fn conv_3d<A: Number, B: Number, U: Number>(
    input: Tensor<A, D, H, W>,
    filter: Tensor<B, KD, KH, KW>,
    output: Out<U, OD, OH, OW>,
) {
    output[[od, oh, ow]] +=
        sum(|kd, kh, kw| input[[od + kd, oh + kh, ow + kw]] as U * filter[[kd, kh, kw]] as U);
}

/// Convolves: input `NWC`, filter `WCF`, output `NWF`.
#[op(stock = "linalg.conv_1d_nwc_wcf")]
pub fn conv_1d_nwc_wcf<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, W, C>,
    filter: Tensor<B, KW, C, F>,
    output: Out<U, N, OW, F>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, f]] += sum(|kw, c| {
        input[[n, ow * strides[0] + kw * dilations[0], c]] as U * filter[[kw, c, f]] as U
    });
}

/// Convolves: input `NCW`, filter `FCW`, output `NFW`.
#[op(stock = "linalg.conv_1d_ncw_fcw")]
pub fn conv_1d_ncw_fcw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, W>,
    filter: Tensor<B, F, C, KW>,
    output: Out<U, N, F, OW>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, f, ow]] += sum(|c, kw| {
        input[[n, c, ow * strides[0] + kw * dilations[0]]] as U * filter[[f, c, kw]] as U
    });
}

/// Convolves: input `NHWC`, filter `HWCF`, output `NHWF`.
#[op(stock = "linalg.conv_2d_nhwc_hwcf")]
pub fn conv_2d_nhwc_hwcf<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C, F>,
    output: Out<U, N, OH, OW, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, f]] += sum(|kh, kw, c| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            * filter[[kh, kw, c, f]] as U
    });
}

/// Convolves: input `NHWC`, filter `FHWC`, output `NHWF`.
#[op(stock = "linalg.conv_2d_nhwc_fhwc")]
pub fn conv_2d_nhwc_fhwc<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, F, KH, KW, C>,
    output: Out<U, N, OH, OW, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, f]] += sum(|kh, kw, c| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            * filter[[f, kh, kw, c]] as U
    });
}

/// Convolves: input `NCHW`, filter `FCHW`, output `NFHW`.
#[op(stock = "linalg.conv_2d_nchw_fchw")]
pub fn conv_2d_nchw_fchw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, H, W>,
    filter: Tensor<B, F, C, KH, KW>,
    output: Out<U, N, F, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, f, oh, ow]] += sum(|c, kh, kw| {
        input[[
            n,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            * filter[[f, c, kh, kw]] as U
    });
}

/// Convolves each group of channels: input `NGCHW`, filter `FGCHW`, output `NGFHW`.
#[op(stock = "linalg.conv_2d_ngchw_fgchw")]
pub fn conv_2d_ngchw_fgchw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, G, C, H, W>,
    filter: Tensor<B, F, G, C, KH, KW>,
    output: Out<U, N, G, F, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, g, f, oh, ow]] += sum(|c, kh, kw| {
        input[[
            n,
            g,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            * filter[[f, g, c, kh, kw]] as U
    });
}

/// Convolves each group of channels: input `NGCHW`, filter `GFCHW`, output `NGFHW`.
#[op(stock = "linalg.conv_2d_ngchw_gfchw")]
pub fn conv_2d_ngchw_gfchw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, G, C, H, W>,
    filter: Tensor<B, G, F, C, KH, KW>,
    output: Out<U, N, G, F, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, g, f, oh, ow]] += sum(|c, kh, kw| {
        input[[
            n,
            g,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            * filter[[g, f, c, kh, kw]] as U
    });
}

/// Convolves each group of channels: input `NHWGC`, filter `GFHWC`, output `NHWGF`.
#[op(stock = "linalg.conv_2d_nhwgc_gfhwc")]
pub fn conv_2d_nhwgc_gfhwc<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, H, W, G, C>,
    filter: Tensor<B, G, F, KH, KW, C>,
    output: Out<U, N, OH, OW, G, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, g, f]] += sum(|kh, kw, c| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            g,
            c,
        ]] as U
            * filter[[g, f, kh, kw, c]] as U
    });
}

/// Convolves: input `NDHWC`, filter `DHWCF`, output `NDHWF`.
#[op(stock = "linalg.conv_3d_ndhwc_dhwcf")]
pub fn conv_3d_ndhwc_dhwcf<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, D, H, W, C>,
    filter: Tensor<B, KD, KH, KW, C, F>,
    output: Out<U, N, OD, OH, OW, F>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, f]] += sum(|kd, kh, kw, c| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
            * filter[[kd, kh, kw, c, f]] as U
    });
}

/// Convolves: input `NCDHW`, filter `FCDHW`, output `NFDHW`.
#[op(stock = "linalg.conv_3d_ncdhw_fcdhw")]
pub fn conv_3d_ncdhw_fcdhw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, D, H, W>,
    filter: Tensor<B, F, C, KD, KH, KW>,
    output: Out<U, N, F, OD, OH, OW>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, f, od, oh, ow]] += sum(|c, kd, kh, kw| {
        input[[
            n,
            c,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
        ]] as U
            * filter[[f, c, kd, kh, kw]] as U
    });
}

/// Convolves: input `NHWC`, filter `HWCF`, output `NHWF`. The zero points are subtracted first.
#[op(stock = "linalg.conv_2d_nhwc_hwcf_q")]
pub fn conv_2d_nhwc_hwcf_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C, F>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OH, OW, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, f]] += sum(|kh, kw, c| {
        (input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            - input_zero as U)
            * (filter[[kh, kw, c, f]] as U - filter_zero as U)
    });
}

/// Convolves: input `NHWC`, filter `FHWC`, output `NHWF`. The zero points are subtracted first.
#[op(stock = "linalg.conv_2d_nhwc_fhwc_q")]
pub fn conv_2d_nhwc_fhwc_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, F, KH, KW, C>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OH, OW, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, f]] += sum(|kh, kw, c| {
        (input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            - input_zero as U)
            * (filter[[f, kh, kw, c]] as U - filter_zero as U)
    });
}

/// Convolves: input `NCHW`, filter `FCHW`, output `NFHW`. The zero points are subtracted first.
#[op(stock = "linalg.conv_2d_nchw_fchw_q")]
pub fn conv_2d_nchw_fchw_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, C, H, W>,
    filter: Tensor<B, F, C, KH, KW>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, F, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, f, oh, ow]] += sum(|c, kh, kw| {
        (input[[
            n,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            - input_zero as U)
            * (filter[[f, c, kh, kw]] as U - filter_zero as U)
    });
}

/// Convolves each group of channels: input `NGCHW`, filter `GFCHW`, output `NGFHW`. The zero points
/// are subtracted first.
#[op(stock = "linalg.conv_2d_ngchw_gfchw_q")]
pub fn conv_2d_ngchw_gfchw_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, G, C, H, W>,
    filter: Tensor<B, G, F, C, KH, KW>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, G, F, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, g, f, oh, ow]] += sum(|c, kh, kw| {
        (input[[
            n,
            g,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            - input_zero as U)
            * (filter[[g, f, c, kh, kw]] as U - filter_zero as U)
    });
}

/// Convolves each group of channels: input `NHWGC`, filter `GFHWC`, output `NHWGF`. The zero points
/// are subtracted first.
#[op(stock = "linalg.conv_2d_nhwgc_gfhwc_q")]
pub fn conv_2d_nhwgc_gfhwc_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, H, W, G, C>,
    filter: Tensor<B, G, F, KH, KW, C>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OH, OW, G, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, g, f]] += sum(|kh, kw, c| {
        (input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            g,
            c,
        ]] as U
            - input_zero as U)
            * (filter[[g, f, kh, kw, c]] as U - filter_zero as U)
    });
}

/// Convolves: input `NDHWC`, filter `DHWCF`, output `NDHWF`. The zero points are subtracted first.
#[op(stock = "linalg.conv_3d_ndhwc_dhwcf_q")]
pub fn conv_3d_ndhwc_dhwcf_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, D, H, W, C>,
    filter: Tensor<B, KD, KH, KW, C, F>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OD, OH, OW, F>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, f]] += sum(|kd, kh, kw, c| {
        (input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
            - input_zero as U)
            * (filter[[kd, kh, kw, c, f]] as U - filter_zero as U)
    });
}
