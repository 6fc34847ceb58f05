// `argmax` starts at the least finite float.
// Right: 1
// Stock passes: TOSA
// Stock outcome: 0
func.func private @hide1(%a: tensor<2xf32>) -> tensor<2xf32> {
  func.return %a : tensor<2xf32>
}
func.func @main() -> (tensor<i32>) {
  %v0 = arith.constant dense<[0xFF800000, -3.402823466e+38]> : tensor<2xf32>
  %v1 = func.call @hide1(%v0) : (tensor<2xf32>) -> tensor<2xf32>
  %v2 = tosa.argmax %v1 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<i32>
  return %v2 : tensor<i32>
}
