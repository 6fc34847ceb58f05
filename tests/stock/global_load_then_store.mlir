// `cse` merges the loads of a global across a store, and bufferization takes a load for the global.
// See llvm-project issue 177387.
// Right: [1, 1], [3, 4], [4, 5]
ml_program.global private mutable @state(dense<1> : tensor<2xi32>) : tensor<2xi32>
func.func @main() -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %new = arith.constant dense<[3, 4]> : tensor<2xi32>
  %first = ml_program.global_load @state : tensor<2xi32>
  ml_program.global_store @state = %new : tensor<2xi32>
  %second = ml_program.global_load @state : tensor<2xi32>
  %sum = arith.addi %first, %second : tensor<2xi32>
  ml_program.global_store @state = %sum : tensor<2xi32>
  %third = ml_program.global_load @state : tensor<2xi32>
  return %first, %second, %third : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}
