// A slice keeps a type that is more dynamic than its sizes.
// Related to llvm-project issue 135389, which does not report this fault.
// Right: [[5, 6], [8, 9]], [[5]]
// Stock passes: TOSA
// Stock outcome: expected type to be 'tensor<?x2xi32>' or a rank-reduced version.
func.func @main() -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %static = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>
  %x = tensor.cast %static : tensor<3x3xi32> to tensor<?x3xi32>
  %ones = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sizes = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %rest = tosa.slice %x, %ones, %sizes : (tensor<?x3xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?xi32>
  %middle = tosa.slice %x, %ones, %ones : (tensor<?x3xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?xi32>
  return %rest, %middle : tensor<?x?xi32>, tensor<?x?xi32>
}
