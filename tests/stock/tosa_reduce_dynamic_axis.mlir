// The lowering crashes on a reduction whose result is dynamic along the axis.
// Right: [[4, 6]]
// Stock passes: TOSA
// Stock outcome: crash
func.func @main() -> tensor<?x2xi32> {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %any = tensor.cast %x : tensor<2x2xi32> to tensor<?x2xi32>
  %y = tosa.reduce_sum %any {axis = 0 : i32} : (tensor<?x2xi32>) -> tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}
