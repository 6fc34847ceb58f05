// A `cf.switch` that passes tensors has no bufferization.
// Right: [9, 1, 9, 1]
// Stock passes: BUFFERIZE
// Stock outcome: type mismatch for bb argument #0 of successor #1
func.func @main() -> (tensor<4xi32>) {
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k3, %x : tensor<4xi32>
  %u = tensor.from_elements %k9, %x, %k9, %x : tensor<4xi32>
  %n_c = arith.constant 1 : i32
  %n_m = memref.alloca() : memref<i32>
  memref.store %n_c, %n_m[] : memref<i32>
  %n = memref.load %n_m[] : memref<i32>
  cf.switch %n : i32, [default: ^join(%t : tensor<4xi32>), 1: ^join(%u : tensor<4xi32>)]
  ^join(%a: tensor<4xi32>):
  return %a : tensor<4xi32>
}
