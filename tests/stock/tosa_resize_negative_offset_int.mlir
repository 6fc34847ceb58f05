// An integer resize divides a negative position toward zero.
// See llvm-project issue 193821.
// Right: [[0, 100, 300, 400], [0, 100, 300, 400]]
// Stock passes: TOSA
// Stock outcome: [[[[-100], [100], [300], [400]], [[-100], [100], [300], [400]]]]
func.func private @hide1(%a: tensor<1x2x2x1xi8>) -> tensor<1x2x2x1xi8> {
  func.return %a : tensor<1x2x2x1xi8>
}
func.func @main() -> (tensor<1x2x4x1xi32>) {
  %v0 = arith.constant dense<[[[[0], [100]], [[0], [100]]]]> : tensor<1x2x2x1xi8>
  %v1 = func.call @hide1(%v0) : (tensor<1x2x2x1xi8>) -> tensor<1x2x2x1xi8>
  %v2 = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %v3 = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v4 = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v5 = tosa.resize %v1, %v2, %v3, %v4 {mode = BILINEAR} : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x4x1xi32>
  return %v5 : tensor<1x2x4x1xi32>
}
