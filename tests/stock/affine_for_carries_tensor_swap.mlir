// An `affine.for` that carries tensors has no bufferization.
// Right: [9, 1, 9, 1], [1, 2, 3, 1]
// Stock passes: one-shot-bufferize{bufferize-function-boundaries}
// Stock outcome: op was not bufferized
func.func @main() -> (tensor<4xi32>, tensor<4xi32>) {
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k3, %x : tensor<4xi32>
  %u = tensor.from_elements %k9, %x, %k9, %x : tensor<4xi32>
  %r:2 = affine.for %i = 0 to 3 iter_args(%a = %t, %b = %u) -> (tensor<4xi32>, tensor<4xi32>) {
    affine.yield %b, %a : tensor<4xi32>, tensor<4xi32>
  }
  return %r#0, %r#1 : tensor<4xi32>, tensor<4xi32>
}
