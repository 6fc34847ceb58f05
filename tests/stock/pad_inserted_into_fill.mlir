// A pattern folds a pad into an insertion, and forgets its stride.
// Related to llvm-project issue 74418, which does not report this fault.
// Right: [0, 0, 1, 0, 2, 0]
// Stock passes: canonicalize
// Stock outcome: [0, 1, 0, 2, 0, 0]
func.func @main() -> (tensor<6xi32>) {
  %z = arith.constant 0 : i32
  %v = arith.constant dense<[1, 2]> : tensor<2xi32>
  %e = tensor.empty() : tensor<6xi32>
  %f = linalg.fill ins(%z : i32) outs(%e : tensor<6xi32>) -> tensor<6xi32>
  %p = tensor.pad %v low[1] high[0] {
  ^bb0(%p0: index):
    tensor.yield %z : i32
  } : tensor<2xi32> to tensor<3xi32>
  %r = tensor.insert_slice %p into %f[0] [3] [2] : tensor<3xi32> into tensor<6xi32>
  return %r : tensor<6xi32>
}
