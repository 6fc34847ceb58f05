// A folder multiplies constants before it widens them.
// Right: [-300, -300]
// Stock passes: TOSA
// Stock outcome: [212, 212]
func.func @main() -> (tensor<2xi32>) {
  %v0 = "tosa.const"() {values = dense<[-100, -100]> : tensor<2xi8>} : () -> tensor<2xi8>
  %v1 = "tosa.const"() {values = dense<[3, 3]> : tensor<2xi8>} : () -> tensor<2xi8>
  %v2 = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %v3 = tosa.mul %v0, %v1, %v2 : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  return %v3 : tensor<2xi32>
}
