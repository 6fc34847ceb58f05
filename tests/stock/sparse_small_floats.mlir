// A sparse constant does not show its bytes.
// Right: [[0, 1.5], [-448, 0]], [2, 0, 2], [0, 0], [0, -0.5]
func.func @main() -> (tensor<2x2xf8E4M3FN>, tensor<3xf8E5M2>, tensor<2xf8E5M2>, tensor<2xf8E5M2>) {
  %listed = arith.constant sparse<[[0, 1], [1, 0]], [1.5, -448.0]> : tensor<2x2xf8E4M3FN>
  %same = arith.constant sparse<[[0], [2]], 2.0> : tensor<3xf8E5M2>
  %none = arith.constant sparse<> : tensor<2xf8E5M2>
  %one = arith.constant sparse<[[1]], [-0.5]> : tensor<2xf8E5M2>
  return %listed, %same, %none, %one : tensor<2x2xf8E4M3FN>, tensor<3xf8E5M2>, tensor<2xf8E5M2>, tensor<2xf8E5M2>
}
