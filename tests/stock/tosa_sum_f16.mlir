// A sum in `f16` stalls at 2,048.
// Right: [3000]
func.func private @hide1(%a: tensor<1xf16>) -> tensor<1xf16> {
  func.return %a : tensor<1xf16>
}
func.func @main() -> (tensor<1xf16>) {
  %v0 = arith.constant dense<[1.0]> : tensor<1xf16>
  %v1 = func.call @hide1(%v0) : (tensor<1xf16>) -> tensor<1xf16>
  %v2 = tosa.const_shape {values = dense<[3000]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %v3 = tosa.tile %v1, %v2 : (tensor<1xf16>, !tosa.shape<1>) -> tensor<3000xf16>
  %v4 = tosa.reduce_sum %v3 {axis = 0 : i32} : (tensor<3000xf16>) -> tensor<1xf16>
  return %v4 : tensor<1xf16>
}
