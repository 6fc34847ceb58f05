//! Convolutions that keep channels apart. `M` counts the filters of each channel.

use opsmith_macros::op;

/// Convolves each channel alone: input `NWC`, filter `WC`, output `NWC`.
#[op(stock = "linalg.depthwise_conv_1d_nwc_wc")]
pub fn depthwise_conv_1d_nwc_wc<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, W, C>,
    filter: Tensor<B, KW, C>,
    output: Out<U, N, OW, C>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c]] +=
        sum(|kw| input[[n, ow * strides[0] + kw * dilations[0], c]] as U * filter[[kw, c]] as U);
}

/// Convolves each channel alone: input `NCW`, filter `CW`, output `NCW`.
#[op(stock = "linalg.depthwise_conv_1d_ncw_cw", loops(ow, c))]
pub fn depthwise_conv_1d_ncw_cw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, W>,
    filter: Tensor<B, C, KW>,
    output: Out<U, N, C, OW>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, c, ow]] +=
        sum(|kw| input[[n, c, ow * strides[0] + kw * dilations[0]]] as U * filter[[c, kw]] as U);
}

/// Convolves each channel alone: input `NWC`, filter `WCM`, output `NWCM`.
#[op(stock = "linalg.depthwise_conv_1d_nwc_wcm")]
pub fn depthwise_conv_1d_nwc_wcm<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, W, C>,
    filter: Tensor<B, KW, C, M>,
    output: Out<U, N, OW, C, M>,
    #[default([1])] strides: [usize; 1],
    #[default([1])] dilations: [usize; 1],
) {
    output[[n, ow, c, m]] +=
        sum(|kw| input[[n, ow * strides[0] + kw * dilations[0], c]] as U * filter[[kw, c, m]] as U);
}

/// Convolves each channel alone: input `NHWC`, filter `HWC`, output `NHWC`.
#[op(stock = "linalg.depthwise_conv_2d_nhwc_hwc")]
pub fn depthwise_conv_2d_nhwc_hwc<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]] += sum(|kh, kw| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            * filter[[kh, kw, c]] as U
    });
}

/// Convolves each channel alone: input `NCHW`, filter `CHW`, output `NCHW`.
#[op(stock = "linalg.depthwise_conv_2d_nchw_chw", loops(oh, ow, c))]
pub fn depthwise_conv_2d_nchw_chw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, H, W>,
    filter: Tensor<B, C, KH, KW>,
    output: Out<U, N, C, OH, OW>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, c, oh, ow]] += sum(|kh, kw| {
        input[[
            n,
            c,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
        ]] as U
            * filter[[c, kh, kw]] as U
    });
}

/// Convolves each channel alone: input `NHWC`, filter `HWCM`, output `NHWCM`.
#[op(stock = "linalg.depthwise_conv_2d_nhwc_hwcm")]
pub fn depthwise_conv_2d_nhwc_hwcm<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C, M>,
    output: Out<U, N, OH, OW, C, M>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c, m]] += sum(|kh, kw| {
        input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            * filter[[kh, kw, c, m]] as U
    });
}

/// Convolves each channel alone: input `NDHWC`, filter `DHWC`, output `NDHWC`.
#[op(stock = "linalg.depthwise_conv_3d_ndhwc_dhwc", loops(kd, kh, kw, c))]
pub fn depthwise_conv_3d_ndhwc_dhwc<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, D, H, W, C>,
    filter: Tensor<B, KD, KH, KW, C>,
    output: Out<U, N, OD, OH, OW, C>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, c]] += sum(|kd, kh, kw| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
            * filter[[kd, kh, kw, c]] as U
    });
}

/// Convolves each channel alone: input `NCDHW`, filter `CDHW`, output `NCDHW`.
#[op(
    stock = "linalg.depthwise_conv_3d_ncdhw_cdhw",
    loops(od, oh, ow, kd, kh, kw, c)
)]
pub fn depthwise_conv_3d_ncdhw_cdhw<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, C, D, H, W>,
    filter: Tensor<B, C, KD, KH, KW>,
    output: Out<U, N, C, OD, OH, OW>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, c, od, oh, ow]] += sum(|kd, kh, kw| {
        input[[
            n,
            c,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
        ]] as U
            * filter[[c, kd, kh, kw]] as U
    });
}

/// Convolves each channel alone: input `NDHWC`, filter `DHWCM`, output `NDHWCM`.
#[op(
    stock = "linalg.depthwise_conv_3d_ndhwc_dhwcm",
    loops(m, kd, kh, kw, c)
)]
pub fn depthwise_conv_3d_ndhwc_dhwcm<A: Number, B: Number, U: Number>(
    input: Tensor<A, N, D, H, W, C>,
    filter: Tensor<B, KD, KH, KW, C, M>,
    output: Out<U, N, OD, OH, OW, C, M>,
    #[default([1, 1, 1])] strides: [usize; 3],
    #[default([1, 1, 1])] dilations: [usize; 3],
) {
    output[[n, od, oh, ow, c, m]] += sum(|kd, kh, kw| {
        input[[
            n,
            od * strides[0] + kd * dilations[0],
            oh * strides[1] + kh * dilations[1],
            ow * strides[2] + kw * dilations[2],
            c,
        ]] as U
            * filter[[kd, kh, kw, c, m]] as U
    });
}

/// Convolves each channel alone: input `NHWC`, filter `HWC`, output `NHWC`. The zero points are
/// subtracted first.
#[op(stock = "linalg.depthwise_conv_2d_nhwc_hwc_q")]
pub fn depthwise_conv_2d_nhwc_hwc_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OH, OW, C>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c]] += sum(|kh, kw| {
        (input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            - input_zero as U)
            * (filter[[kh, kw, c]] as U - filter_zero as U)
    });
}

/// Convolves each channel alone: input `NHWC`, filter `HWCM`, output `NHWCM`. The zero points are
/// subtracted first.
#[op(stock = "linalg.depthwise_conv_2d_nhwc_hwcm_q")]
pub fn depthwise_conv_2d_nhwc_hwcm_q<A: Real, B: Real, Z: Num, U: Real>(
    input: Tensor<A, N, H, W, C>,
    filter: Tensor<B, KH, KW, C, M>,
    input_zero: Scalar<Z>,
    filter_zero: Scalar<Z>,
    output: Out<U, N, OH, OW, C, M>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    output[[n, oh, ow, c, m]] += sum(|kh, kw| {
        (input[[
            n,
            oh * strides[0] + kh * dilations[0],
            ow * strides[1] + kw * dilations[1],
            c,
        ]] as U
            - input_zero as U)
            * (filter[[kh, kw, c, m]] as U - filter_zero as U)
    });
}
