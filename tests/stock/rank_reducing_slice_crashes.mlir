// MLIR crashes on a slice with a step that drops one unit dimension and keeps another.
// See llvm-project issue 60091.
// Right: [4]
// Stock passes: BUFFERIZE, expand-strided-metadata
// Stock outcome: crash
func.func @main() -> (tensor<1xi32>) {
  %b = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %s = tensor.extract_slice %b[0, 1] [1, 1] [2, 1] : tensor<2x3xi32> to tensor<1xi32>
  %r = arith.addi %s, %s : tensor<1xi32>
  return %r : tensor<1xi32>
}
