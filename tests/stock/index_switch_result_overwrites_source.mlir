// Bufferization writes the result of a switch in place, though it is a tensor that is still needed.
// Right: [9, 2, 3, 1], [1, 2, 3, 1]
// Stock passes: BUFFERIZE
// Stock outcome: [9, 2, 3, 1], [9, 2, 3, 1]
func.func @main() -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k3, %x : tensor<4xi32>
  %u = tensor.from_elements %k9, %x, %k9, %x : tensor<4xi32>
  %n_c = arith.constant 0 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = scf.index_switch %n -> tensor<4xi32>
  case 1 {
    scf.yield %u : tensor<4xi32>
  }
  default {
    scf.yield %t : tensor<4xi32>
  }
  %r = tensor.insert %k9 into %s[%c0] : tensor<4xi32>
  return %r, %t : tensor<4xi32>, tensor<4xi32>
}
