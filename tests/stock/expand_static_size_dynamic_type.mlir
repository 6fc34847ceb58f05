// MLIR crashes on an expansion that states a size which its type leaves open.
// Right: [[2, 4, 6, 8]]
// Stock passes: BUFFERIZE, expand-strided-metadata
// Stock outcome: crash
func.func @main() -> (tensor<?x?xi32>) {
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %n_c = arith.constant 4 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %b[0] [%n] [1] : tensor<4xi32> to tensor<?xi32>
  %e = tensor.expand_shape %s [[0, 1]] output_shape [1, %n] : tensor<?xi32> into tensor<?x?xi32>
  %r = arith.addi %e, %e : tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
