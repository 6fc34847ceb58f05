// A folder takes `x - (-0)` for `x`.
// Right: [0, 1]
// Stock passes: TOSA
// Stock outcome: [-0, 1]
func.func private @hide1(%a: tensor<2xf32>) -> tensor<2xf32> {
  func.return %a : tensor<2xf32>
}
func.func @main() -> (tensor<2xf32>) {
  %v0 = arith.constant dense<[-0.0, 1.0]> : tensor<2xf32>
  %v1 = func.call @hide1(%v0) : (tensor<2xf32>) -> tensor<2xf32>
  %v2 = "tosa.const"() {values = dense<[-0.0, -0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %v3 = tosa.sub %v1, %v2 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %v3 : tensor<2xf32>
}
