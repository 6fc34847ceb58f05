// A pool starts and pads with the least finite float.
// Right: [[[[-inf]]]]
// Stock passes: TOSA
// Stock outcome: [[[[-340282350000000000000000000000000000000]]]]
func.func private @hide1(%a: tensor<1x1x2x1xf32>) -> tensor<1x1x2x1xf32> {
  func.return %a : tensor<1x1x2x1xf32>
}
func.func @main() -> (tensor<1x1x1x1xf32>) {
  %v0 = arith.constant dense<[[[[0xFF800000], [0xFF800000]]]]> : tensor<1x1x2x1xf32>
  %v1 = func.call @hide1(%v0) : (tensor<1x1x2x1xf32>) -> tensor<1x1x2x1xf32>
  %v2 = tosa.max_pool2d %v1 {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x2x1xf32>) -> tensor<1x1x1x1xf32>
  return %v2 : tensor<1x1x1x1xf32>
}
