// Bufferization writes in place a tensor from outside that an `scf.while` yields.
// Right: [9, 9, 9, 1], [9, 1, 9, 1]
// Stock passes: BUFFERIZE
// Stock outcome: [9, 9, 9, 1], [9, 9, 9, 1]
func.func @main() -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k3, %x : tensor<4xi32>
  %u = tensor.from_elements %k9, %x, %k9, %x : tensor<4xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %r:2 = scf.while (%i = %c0, %a = %t) : (index, tensor<4xi32>) -> (index, tensor<4xi32>) {
    %go = arith.cmpi slt, %i, %n : index
    %w = tensor.insert %k9 into %a[%c1] : tensor<4xi32>
    scf.condition(%go) %i, %w : index, tensor<4xi32>
  } do {
  ^bb0(%j: index, %b: tensor<4xi32>):
    %next = arith.addi %j, %c1 : index
    scf.yield %next, %u : index, tensor<4xi32>
  }
  return %r#1, %u : tensor<4xi32>, tensor<4xi32>
}
