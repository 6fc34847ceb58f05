// A cast between floats of one width becomes an invalid `arith.truncf`.
// Right: [1, 65536], [1, inf], [1, 448]
// Stock passes: TOSA
// Stock outcome: 'arith.truncf' op operand type 'f16' and result type 'bf16' are cast incompatible
func.func @main() -> (tensor<2xf32>, tensor<2xf16>, tensor<2xf8E5M2>) {
  %half = arith.constant dense<[1.001, 65504.0]> : tensor<2xf16>
  %brain = tosa.cast %half : (tensor<2xf16>) -> tensor<2xbf16>
  %wide = tosa.cast %brain : (tensor<2xbf16>) -> tensor<2xf32>
  %back = tosa.cast %brain : (tensor<2xbf16>) -> tensor<2xf16>
  %byte = arith.constant dense<[1.125, 448.0]> : tensor<2xf8E4M3FN>
  %other = tosa.cast %byte : (tensor<2xf8E4M3FN>) -> tensor<2xf8E5M2>
  return %wide, %back, %other : tensor<2xf32>, tensor<2xf16>, tensor<2xf8E5M2>
}
