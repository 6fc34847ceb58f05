// The decomposition pads the weights with zeros, which turn an infinity into NaN.
// Right: [[[[2], [3], [inf], [inf], [inf], [5], [7]]]], [[[[10, 10], [14, 30], [19, 39]], [[10, 10], [4, 28], [-93, 343]], [[10, 10], [16, 40], [125, 561]], [[10, 10], [10, 10], [10, 10]]]]
// Stock passes: func.func(tosa-optional-decompositions)
// Stock outcome: [[[[2], [3], [inf], [inf], [inf], [NaN], [7]]]], [[[[10, 10], [14, 30], [19, 39]], [[10, 10], [4, 28], [-93, 343]], [[10, 10], [16, 40], [125, 561]], [[10, 10], [10, 10], [10, 10]]]]
func.func @main() -> (tensor<1x1x7x1xf32>, tensor<?x?x?x?xi32>) {
  %infinite_a = arith.constant dense<[[[[1.0], [0x7F800000], [2.0]]]]> : tensor<1x1x3x1xf32>
  %infinite_b = arith.constant dense<[[[[1.0], [2.0], [3.0]]]]> : tensor<1x1x3x1xf32>
  %infinite_c = arith.constant dense<[1.0]> : tensor<1xf32>
  %infinite_d = "tosa.const"() {values = dense<[0.0]> : tensor<1xf32>} : () -> tensor<1xf32>
  %infinite_e = "tosa.const"() {values = dense<[0.0]> : tensor<1xf32>} : () -> tensor<1xf32>
  %infinite = tosa.transpose_conv2d %infinite_a, %infinite_b, %infinite_c, %infinite_d, %infinite_e {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x3x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x7x1xf32>
  %cropped_a0 = arith.constant dense<[[[[1], [-2]], [[3], [100]]]]> : tensor<1x2x2x1xi8>
  %cropped_a = tensor.cast %cropped_a0 : tensor<1x2x2x1xi8> to tensor<?x?x?x?xi8>
  %cropped_b0 = arith.constant dense<[[[[1], [2]], [[3], [4]]], [[[5], [6]], [[7], [8]]]]> : tensor<2x2x2x1xi8>
  %cropped_b = tensor.cast %cropped_b0 : tensor<2x2x2x1xi8> to tensor<?x?x?x?xi8>
  %cropped_c0 = arith.constant dense<[10]> : tensor<1xi32>
  %cropped_c = tensor.cast %cropped_c0 : tensor<1xi32> to tensor<?xi32>
  %cropped_d = "tosa.const"() {values = dense<[-3]> : tensor<1xi8>} : () -> tensor<1xi8>
  %cropped_e = "tosa.const"() {values = dense<[2]> : tensor<1xi8>} : () -> tensor<1xi8>
  %cropped = tosa.transpose_conv2d %cropped_a, %cropped_b, %cropped_c, %cropped_d, %cropped_e {acc_type = i32, out_pad = array<i64: -1, 1, 1, -1>, stride = array<i64: 2, 1>} : (tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, tensor<?xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x?x?xi32>
  return %infinite, %cropped : tensor<1x1x7x1xf32>, tensor<?x?x?x?xi32>
}
