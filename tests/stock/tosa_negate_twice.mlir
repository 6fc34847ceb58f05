// A folder takes `-(-x)` for `x`, though negation saturates.
// Related to llvm-project issue 129758, which does not report this fault.
// Right: [-127, 5]
// Stock passes: TOSA
// Stock outcome: [-128, 5]
func.func private @hide1(%a: tensor<2xi8>) -> tensor<2xi8> {
  func.return %a : tensor<2xi8>
}
func.func @main() -> (tensor<2xi8>) {
  %v0 = arith.constant dense<[-128, 5]> : tensor<2xi8>
  %v1 = func.call @hide1(%v0) : (tensor<2xi8>) -> tensor<2xi8>
  %v2 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v3 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v4 = tosa.negate %v1, %v2, %v3 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  %v5 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v6 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v7 = tosa.negate %v4, %v5, %v6 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %v7 : tensor<2xi8>
}
