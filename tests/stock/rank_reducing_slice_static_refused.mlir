// A pattern drops the wrong unit dimension of a slice, which is then out of range.
// See llvm-project issue 178118.
// Right: [[2, 4, 6]]
// Stock passes: canonicalize
// Stock outcome: slice along dimension 2 runs out-of-bounds
func.func @main() -> (tensor<1x3xi32>) {
  %c1 = arith.constant 1 : index
  %b = arith.constant dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>
  %r = tensor.extract_slice %b[0, 0, %c1] [1, 3, 1] [1, 1, 1] : tensor<1x3x2xi32> to tensor<1x3xi32>
  return %r : tensor<1x3xi32>
}
