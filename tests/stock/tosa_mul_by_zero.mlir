// A folder takes `x * 0` for zero.
// Right: [NaN, NaN, -0]
// Stock passes: TOSA
// Stock outcome: [0, 0, 0]
func.func private @hide1(%a: tensor<3xf32>) -> tensor<3xf32> {
  func.return %a : tensor<3xf32>
}
func.func @main() -> (tensor<3xf32>) {
  %v0 = arith.constant dense<[0x7FC00000, 0x7F800000, -2.0]> : tensor<3xf32>
  %v1 = func.call @hide1(%v0) : (tensor<3xf32>) -> tensor<3xf32>
  %v2 = "tosa.const"() {values = dense<[0.0, 0.0, 0.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %v3 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v4 = tosa.mul %v1, %v2, %v3 : (tensor<3xf32>, tensor<3xf32>, tensor<1xi8>) -> tensor<3xf32>
  return %v4 : tensor<3xf32>
}
