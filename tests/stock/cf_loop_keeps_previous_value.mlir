// Bufferization computes in place a tensor whose old value is also passed on.
// Right: [2, 4, 4, 2]
// Stock passes: BUFFERIZE
// Stock outcome: [4, 8, 8, 4]
func.func @main() -> (tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k2, %x : tensor<4xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  cf.br ^head(%c0, %t, %t : index, tensor<4xi32>, tensor<4xi32>)
  ^head(%i: index, %a: tensor<4xi32>, %old: tensor<4xi32>):
  %go = arith.cmpi slt, %i, %n : index
  cf.cond_br %go, ^body, ^end
  ^body:
  %w = arith.addi %a, %a : tensor<4xi32>
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next, %w, %a : index, tensor<4xi32>, tensor<4xi32>)
  ^end:
  return %old : tensor<4xi32>
}
