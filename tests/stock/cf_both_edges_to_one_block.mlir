// Bufferization rewrites only the first of two edges to one block.
// See llvm-project issue 214368.
// Right: [1, 1, 1, 1]
// Stock passes: linalg-generalize-named-ops, BUFFERIZE
// Stock outcome: type mismatch for bb argument #0 of successor #1
func.func @main() -> (tensor<4xi32>) {
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %p_c = arith.constant true
  %p_m = memref.alloca() : memref<i1>
  memref.store %p_c, %p_m[] : memref<i1>
  %p = memref.load %p_m[] : memref<i1>
  %t = tensor.splat %x : tensor<4xi32>
  %u = arith.constant dense<2> : tensor<4xi32>
  cf.cond_br %p, ^left, ^right
  ^left:
  cf.br ^join(%t : tensor<4xi32>)
  ^right:
  cf.br ^join(%u : tensor<4xi32>)
  ^join(%a: tensor<4xi32>):
  return %a : tensor<4xi32>
}
