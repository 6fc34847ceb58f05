// An average pool with dynamic sizes has no lowering.
// Right: [[[[1], [3]], [[4.5], [13.5]]]], [[[[-76], [-52], [-10]], [[22], [12], [23]]]]
// Stock passes: TOSA
// Stock outcome: failed to legalize operation 'tosa.avg_pool2d'
func.func @main() -> (tensor<?x?x?x?xf32>, tensor<?x?x?x?xi8>) {
  %floats_a0 = arith.constant dense<[[[[1.0], [2.0], [4.0]], [[8.0], [16.0], [32.0]]]]> : tensor<1x2x3x1xf32>
  %floats_a = tensor.cast %floats_a0 : tensor<1x2x3x1xf32> to tensor<?x?x?x?xf32>
  %floats_b = "tosa.const"() {values = dense<[0.0]> : tensor<1xf32>} : () -> tensor<1xf32>
  %floats_c = "tosa.const"() {values = dense<[0.0]> : tensor<1xf32>} : () -> tensor<1xf32>
  %floats = tosa.avg_pool2d %floats_a, %floats_b, %floats_c {kernel = array<i64: 2, 2>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 1, 0>, acc_type = f32} : (tensor<?x?x?x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  %integers_a0 = arith.constant dense<[[[[-128], [-7], [4]], [[127], [126], [-1]]]]> : tensor<1x2x3x1xi8>
  %integers_a = tensor.cast %integers_a0 : tensor<1x2x3x1xi8> to tensor<?x?x?x?xi8>
  %integers_b = "tosa.const"() {values = dense<[3]> : tensor<1xi8>} : () -> tensor<1xi8>
  %integers_c = "tosa.const"() {values = dense<[-5]> : tensor<1xi8>} : () -> tensor<1xi8>
  %integers = tosa.avg_pool2d %integers_a, %integers_b, %integers_c {kernel = array<i64: 2, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 1>, acc_type = i32} : (tensor<?x?x?x?xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x?x?xi8>
  return %floats, %integers : tensor<?x?x?x?xf32>, tensor<?x?x?x?xi8>
}
