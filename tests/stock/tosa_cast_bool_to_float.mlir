// A folder casts `true` to -1.
// Right: [1], [1]
// Stock passes: TOSA
// Stock outcome: [-1], [1]
func.func private @hide3(%a: tensor<1xi1>) -> tensor<1xi1> {
  func.return %a : tensor<1xi1>
}
func.func @main() -> (tensor<1xf32>, tensor<1xf32>) {
  %v0 = "tosa.const"() {values = dense<[true]> : tensor<1xi1>} : () -> tensor<1xi1>
  %v1 = tosa.cast %v0 : (tensor<1xi1>) -> tensor<1xf32>
  %v2 = arith.constant dense<[true]> : tensor<1xi1>
  %v3 = func.call @hide3(%v2) : (tensor<1xi1>) -> tensor<1xi1>
  %v4 = tosa.cast %v3 : (tensor<1xi1>) -> tensor<1xf32>
  return %v1, %v4 : tensor<1xf32>, tensor<1xf32>
}
