// A maximum starts at the least finite float, and a minimum at the greatest.
// Right: [-inf], [inf]
// Stock passes: TOSA
// Stock outcome: [-340282350000000000000000000000000000000], [340282350000000000000000000000000000000]
func.func private @hide1(%a: tensor<2xf32>) -> tensor<2xf32> {
  func.return %a : tensor<2xf32>
}
func.func private @hide4(%a: tensor<2xf32>) -> tensor<2xf32> {
  func.return %a : tensor<2xf32>
}
func.func @main() -> (tensor<1xf32>, tensor<1xf32>) {
  %v0 = arith.constant dense<[0xFF800000, 0xFF800000]> : tensor<2xf32>
  %v1 = func.call @hide1(%v0) : (tensor<2xf32>) -> tensor<2xf32>
  %v2 = tosa.reduce_max %v1 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
  %v3 = arith.constant dense<[0x7F800000, 0x7F800000]> : tensor<2xf32>
  %v4 = func.call @hide4(%v3) : (tensor<2xf32>) -> tensor<2xf32>
  %v5 = tosa.reduce_min %v4 {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>
  return %v2, %v5 : tensor<1xf32>, tensor<1xf32>
}
