// The sizes of an expansion are found by dividing, here by zero.
// Right: 5
// Stock passes: canonicalize
// Stock outcome: 3
func.func @main() -> (index) {
  %c1 = arith.constant 1 : index
  %n_c = arith.constant 3 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %m_c = arith.constant 5 : index
  %m_m = memref.alloca() : memref<index>
  memref.store %m_c, %m_m[] : memref<index>
  %m = memref.load %m_m[] : memref<index>
  %s = tensor.empty(%n) : tensor<0x?xi32>
  %f = tensor.collapse_shape %s [[0, 1]] : tensor<0x?xi32> into tensor<?xi32>
  %e = tensor.expand_shape %f [[0, 1]] output_shape [0, %m] : tensor<?xi32> into tensor<0x?xi32>
  %r = tensor.dim %e, %c1 : tensor<0x?xi32>
  return %r : index
}
