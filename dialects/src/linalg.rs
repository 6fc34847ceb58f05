//! The ops of `linalg`. One that has a formula emits a `linalg.generic`, or with `.named()` the
//! stock op, and as a pattern it matches both. The rest come from MLIR's `.td` files.

mod contraction;
mod convolution;
mod depthwise;
mod mapped;
mod pointwise;
mod pooling;

// The ops are listed because a name, unlike a glob, takes the place of the imported op.
pub use contraction::{
    batch_matmul, batch_matvec, batch_mmt4d, batch_reduce_matmul, batch_vecmat, dot, matmul,
    matvec, mmt4d, quantized_batch_matmul, quantized_matmul, vecmat,
};
pub use convolution::{
    conv_1d, conv_1d_ncw_fcw, conv_1d_nwc_wcf, conv_2d, conv_2d_nchw_fchw, conv_2d_nchw_fchw_q,
    conv_2d_ngchw_fgchw, conv_2d_ngchw_gfchw, conv_2d_ngchw_gfchw_q, conv_2d_nhwc_fhwc,
    conv_2d_nhwc_fhwc_q, conv_2d_nhwc_hwcf, conv_2d_nhwc_hwcf_q, conv_2d_nhwgc_gfhwc,
    conv_2d_nhwgc_gfhwc_q, conv_3d, conv_3d_ncdhw_fcdhw, conv_3d_ndhwc_dhwcf,
    conv_3d_ndhwc_dhwcf_q,
};
pub use depthwise::{
    depthwise_conv_1d_ncw_cw, depthwise_conv_1d_nwc_wc, depthwise_conv_1d_nwc_wcm,
    depthwise_conv_2d_nchw_chw, depthwise_conv_2d_nhwc_hwc, depthwise_conv_2d_nhwc_hwc_q,
    depthwise_conv_2d_nhwc_hwcm, depthwise_conv_2d_nhwc_hwcm_q, depthwise_conv_3d_ncdhw_cdhw,
    depthwise_conv_3d_ndhwc_dhwc, depthwise_conv_3d_ndhwc_dhwcm,
};
pub use imported::*;
pub use mapped::{broadcast, contract, elementwise, transpose};
pub use pointwise::{
    abs, add, ceil, copy, div, div_unsigned, erf, exp, fill, fill_rng_2d, floor, log, max, min,
    mul, negf, powf, reciprocal, round, rsqrt, select, sqrt, square, sub, tanh,
};
pub use pooling::{
    pooling_nchw_max, pooling_nchw_sum, pooling_ncw_max, pooling_ncw_sum, pooling_ndhwc_max,
    pooling_ndhwc_min, pooling_ndhwc_sum, pooling_nhwc_max, pooling_nhwc_max_unsigned,
    pooling_nhwc_min, pooling_nhwc_min_unsigned, pooling_nhwc_sum, pooling_nwc_max,
    pooling_nwc_max_unsigned, pooling_nwc_min, pooling_nwc_min_unsigned, pooling_nwc_sum,
};

#[opsmith_macros::dialect(
    stock,
    name = "linalg",
    import = "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td",
    import = "mlir/Dialect/Linalg/IR/LinalgOps.td",
    import = "mlir/Dialect/Linalg/IR/LinalgRelayoutOps.td"
)]
mod imported {}
