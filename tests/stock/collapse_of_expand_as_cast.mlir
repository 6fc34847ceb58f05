// A collapse of dynamic sizes gives a subscript that is not affine.
// Related to llvm-project issue 179209, which does not report this fault.
// Right: [[2, 4], [6, 8]]
func.func @main() -> (tensor<2x?xi32>) {
  %b = arith.constant dense<[[1], [2], [3], [4]]> : tensor<4x1xi32>
  %n_c = arith.constant 4 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %one_c = arith.constant 1 : index
  %one_m = memref.alloca() : memref<index>
  memref.store %one_c, %one_m[] : memref<index>
  %one = memref.load %one_m[] : memref<index>
  %h_c = arith.constant 2 : index
  %h_m = memref.alloca() : memref<index>
  memref.store %h_c, %h_m[] : memref<index>
  %h = memref.load %h_m[] : memref<index>
  %s = tensor.extract_slice %b[0, 0] [%n, %one] [1, 1] : tensor<4x1xi32> to tensor<?x?xi32>
  %e = tensor.expand_shape %s [[0, 1], [2]] output_shape [2, %h, %one] : tensor<?x?xi32> into tensor<2x?x?xi32>
  %f = tensor.collapse_shape %e [[0], [1, 2]] : tensor<2x?x?xi32> into tensor<2x?xi32>
  %r = arith.addi %f, %f : tensor<2x?xi32>
  return %r : tensor<2x?xi32>
}
