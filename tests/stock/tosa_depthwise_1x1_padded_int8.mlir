// The decomposition of a padded depthwise convolution on `i8` is invalid.
// Right: [[[[5], [11], [14]]]]
// Stock passes: func.func(tosa-optional-decompositions)
// Stock outcome: 'tosa.pad' op expect input and output to have same element type
func.func private @hide1(%a: tensor<1x1x2x1xi8>) -> tensor<1x1x2x1xi8> {
  func.return %a : tensor<1x1x2x1xi8>
}
func.func @main() -> (tensor<1x1x3x1xi32>) {
  %v0 = arith.constant dense<[[[[2], [3]]]]> : tensor<1x1x2x1xi8>
  %v1 = func.call @hide1(%v0) : (tensor<1x1x2x1xi8>) -> tensor<1x1x2x1xi8>
  %v2 = "tosa.const"() {values = dense<[[[[3]]]]> : tensor<1x1x1x1xi8>} : () -> tensor<1x1x1x1xi8>
  %v3 = "tosa.const"() {values = dense<[5]> : tensor<1xi32>} : () -> tensor<1xi32>
  %v4 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v5 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v6 = tosa.depthwise_conv2d %v1, %v2, %v3, %v4, %v5 {pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32} : (tensor<1x1x2x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x1xi32>
  return %v6 : tensor<1x1x3x1xi32>
}
