// A broadcast takes the greater size, also of one and zero.
// Right: 0, 0
// Stock passes: TOSA
// Stock outcome: `linalg.generic`: dimension 0 of operand 1 differs from dimension 0 of operand 0
func.func @main() -> (index, index) {
  %zero = arith.constant 0 : index
  %none = tensor.empty(%zero) : tensor<?xf32>
  %static = arith.constant dense<1.0> : tensor<1xf32>
  %one = tensor.cast %static : tensor<1xf32> to tensor<?xf32>
  %sum = tosa.add %none, %one : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %rest = tosa.sub %one, %none : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %a = tensor.dim %sum, %zero : tensor<?xf32>
  %b = tensor.dim %rest, %zero : tensor<?xf32>
  return %a, %b : index, index
}
