// Bufferization writes the argument of a block in place, though a later block reads it.
// Right: [9, 2, 2, 1], [1, 2, 2, 1]
// Stock passes: BUFFERIZE
// Stock outcome: [9, 2, 2, 1], [9, 2, 2, 1]
func.func @main() -> (tensor<4xi32>, tensor<4xi32>) {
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
  cf.br ^head(%c0, %t : index, tensor<4xi32>)
  ^head(%i: index, %a: tensor<4xi32>):
  %go = arith.cmpi slt, %i, %n : index
  cf.cond_br %go, ^body, ^end
  ^body:
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next, %a : index, tensor<4xi32>)
  ^end:
  %r = tensor.insert %k9 into %a[%c0] : tensor<4xi32>
  return %r, %a : tensor<4xi32>, tensor<4xi32>
}
