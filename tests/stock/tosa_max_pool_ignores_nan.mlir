// A pool that ignores NaN loses its strides, and never gives NaN.
// Right: [[[[NaN], [NaN], [3], [1]]]]
// Stock passes: TOSA
// Stock outcome: [[[[-340282350000000000000000000000000000000], [-340282350000000000000000000000000000000], [3], [1]]]]
func.func @main() -> (tensor<1x1x4x1xf32>) {
  %maxima_a = arith.constant dense<[[[[0x7FC00000], [0x7FC00000], [0x7FC00000], [0xFF800000], [3.0], [0x7FC00000], [1.0]]]]> : tensor<1x1x7x1xf32>
  %maxima = tosa.max_pool2d %maxima_a {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>, nan_mode = IGNORE} : (tensor<1x1x7x1xf32>) -> tensor<1x1x4x1xf32>
  return %maxima : tensor<1x1x4x1xf32>
}
