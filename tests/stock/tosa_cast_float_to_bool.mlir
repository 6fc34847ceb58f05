// A folder rounds a float to `i1`.
// Right: [true], [true]
// Stock passes: TOSA
// Stock outcome: [false], [true]
func.func private @hide3(%a: tensor<1xf32>) -> tensor<1xf32> {
  func.return %a : tensor<1xf32>
}
func.func @main() -> (tensor<1xi1>, tensor<1xi1>) {
  %v0 = "tosa.const"() {values = dense<[0.25]> : tensor<1xf32>} : () -> tensor<1xf32>
  %v1 = tosa.cast %v0 : (tensor<1xf32>) -> tensor<1xi1>
  %v2 = arith.constant dense<[0.25]> : tensor<1xf32>
  %v3 = func.call @hide3(%v2) : (tensor<1xf32>) -> tensor<1xf32>
  %v4 = tosa.cast %v3 : (tensor<1xf32>) -> tensor<1xi1>
  return %v1, %v4 : tensor<1xi1>, tensor<1xi1>
}
