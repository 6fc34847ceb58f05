// A loop must become `scf` before its body becomes linalg.
// Right: 8
func.func @main() -> (tensor<i32>) {
  %one = "tosa.const"() {values = dense<1> : tensor<i32>} : () -> tensor<i32>
  %five = "tosa.const"() {values = dense<5> : tensor<i32>} : () -> tensor<i32>
  %r = "tosa.while_loop"(%one) ({
  ^bb0(%a: tensor<i32>):
    %go = tosa.greater %five, %a : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %go : tensor<i1>
  }, {
  ^bb0(%a: tensor<i32>):
    %n = tosa.add %a, %a : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %n : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  return %r : tensor<i32>
}
