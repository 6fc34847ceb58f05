//! torch-mlir's `tm_tensor`.

mod corpus;
mod numbers;
mod orders;
mod updates;

use super::{context, refuses, round_trips};
use opsmith::dialects::tm_tensor;

const ARGUMENTS: &str = "%arg0: tensor<2x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x4xi32>, %arg3: tensor<2x1xi32>, \
    %arg4: memref<2x4xf32>, %arg5: tensor<2x2xi1>";

const YIELD_FIRST: &str = "{\n^bb0(%arg6: f32, %arg7: f32):\ntm_tensor.yield %arg6 : f32\n}";
const COMPARE: &str = "{\n^bb0(%arg6: f32, %arg7: f32):\n%1 = arith.cmpf ogt, %arg6, %arg7 : f32\ntm_tensor.yield {my.tag} %1 : i1\n}";

/// Spells out `X`, a matrix of floats, and the two regions.
fn expand(body: &str) -> String {
    body.replace("FIRST", YIELD_FIRST)
        .replace("COMPARE", COMPARE)
        .replace('X', "tensor<2x4xf32>")
}

#[test]
fn each_op_is_printed_as_it_is_read() {
    let context = context(tm_tensor::dialect());
    for body in [
        "%0 = tm_tensor.attention {scale = 3.000000e-01 : f64} ins(%arg0, %arg0, %arg0, %arg5 : X, X, X, tensor<2x2xi1>) outs(%arg0 : X) -> X",
        "tm_tensor.attention ins(%arg4, %arg4, %arg4 : memref<2x4xf32>, memref<2x4xf32>, memref<2x4xf32>) outs(%arg4 : memref<2x4xf32>)",
        "%0:2 = tm_tensor.scan dimension(1) inclusive(false) {my.tag} ins(%arg0 : X) outs(%arg0, %arg1 : X, tensor<2xf32>) FIRST -> X, tensor<2xf32>",
        "%0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true) ins(%arg0, %arg3 : X, tensor<2x1xi32>) outs(%arg0 : X) FIRST -> X",
        "%0 = tm_tensor.sort {my.tag} dimension(1) outs(%arg0 : X) COMPARE -> X",
        "%0:2 = tm_tensor.topk dimension(0) ins(%arg0, %arg2 : X, tensor<2x4xi32>) outs(%arg0, %arg2 : X, tensor<2x4xi32>) COMPARE -> X, tensor<2x4xi32>",
    ] {
        round_trips(&context, ARGUMENTS, &expand(body));
    }
}

#[test]
fn each_op_is_verified() {
    let cases = [
        ("%0 = tm_tensor.attention ins(%arg0, %arg0 : X, X) outs(%arg0 : X) -> X", "a query, a key, a value"),
        ("%0 = tm_tensor.attention ins(%arg1, %arg0, %arg0 : tensor<2xf32>, X, X) outs(%arg0 : X) -> X", "at least two dimensions"),
        ("%0 = tm_tensor.attention ins(%arg0, %arg1, %arg0 : X, tensor<2xf32>, X) outs(%arg0 : X) -> X", "[2, 4] for the key"),
        ("%0 = tm_tensor.attention ins(%arg0, %arg0, %arg2 : X, X, tensor<2x4xi32>) outs(%arg0 : X) -> X", "floats"),
        ("%0 = tm_tensor.attention ins(%arg0, %arg0, %arg0, %arg0 : X, X, X, X) outs(%arg0 : X) -> X", "[2, 2] for the mask"),
        ("%0 = tm_tensor.attention ins(%arg0, %arg0, %arg0 : X, X, X) outs(%arg0 : X) -> tensor<2xf32>", "for `result`"),
        ("tm_tensor.attention ins(%arg0, %arg0, %arg0 : X, X, X) outs(%arg4 : memref<2x4xf32>)", "all ranked tensors"),
        ("%0:2 = tm_tensor.scan dimension(2) inclusive(true) ins(%arg0 : X) outs(%arg0, %arg1 : X, tensor<2xf32>) FIRST -> X, tensor<2xf32>", "below the rank 2"),
        ("%0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%arg0 : X) outs(%arg0, %arg1 : X, tensor<2xf32>) FIRST -> X, tensor<2xf32>", "[4] for the accumulator"),
        ("%0:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%arg0 : X) outs(%arg0, %arg1 : X, tensor<2xf32>) COMPARE -> X, tensor<2xf32>", "of one `f32`"),
        ("%0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true) outs(%arg0 : X) FIRST -> X", "updates, indices"),
        ("%0 = tm_tensor.scatter {dimension_map = array<i64: 2>} unique_indices(true) ins(%arg0, %arg3 : X, tensor<2x1xi32>) outs(%arg0 : X) FIRST -> X", "distinct dimensions"),
        ("%0 = tm_tensor.scatter {dimension_map = array<i64: 1>} unique_indices(true) ins(%arg0, %arg3 : X, tensor<2x1xi32>) outs(%arg0 : X) FIRST -> X", "that the updates lack"),
        ("%0 = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(true) ins(%arg0, %arg3 : X, tensor<2x1xi32>) outs(%arg0 : X) FIRST -> X", "[2, 2] for the indices"),
        ("%0 = tm_tensor.sort dimension(1) outs(%arg0 : X) FIRST -> X", "of one `i1`"),
        ("%0 = tm_tensor.sort dimension(1) outs(%arg0 : X) {} -> X", "one block"),
        ("%0:2 = tm_tensor.sort dimension(1) outs(%arg0, %arg2 : X, tensor<2x4xi32>) COMPARE -> X, tensor<2x4xi32>", "takes (f32, f32, i32, i32)"),
        ("%0:2 = tm_tensor.topk dimension(1) ins(%arg0 : X) outs(%arg0, %arg3 : X, tensor<2x1xi32>) COMPARE -> X, tensor<2x1xi32>", "for the kept indices"),
        ("scf.execute_region { tm_tensor.yield }", "a `tm_tensor` op around it"),
    ]
    .map(|(body, fault)| (expand(body), fault));
    let cases: Vec<_> = cases
        .iter()
        .map(|(body, fault)| (body.as_str(), *fault))
        .collect();
    refuses(&context(tm_tensor::dialect()), ARGUMENTS, &cases);
}
