// Bufferization changes the type of a function, and not that of a value that names it.
// Right: [2, 4]
// Stock passes: BUFFERIZE
// Stock outcome: 'func.constant' op reference to function with mismatched type
func.func private @double(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = arith.addi %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}
func.func @main() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 2]> : tensor<2xi32>
  %f = func.constant @double : (tensor<2xi32>) -> tensor<2xi32>
  %y = func.call_indirect %f(%x) : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
