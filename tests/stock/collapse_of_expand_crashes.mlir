// A collapse of an expansion becomes an expansion that states a size which its type leaves open.
// Related to llvm-project issue 145995, which does not report this fault.
// Right: [[2, 4, 6, 8]]
// Stock passes: BUFFERIZE, expand-strided-metadata
// Stock outcome: crash
func.func @main() -> (tensor<?x?xi32>) {
  %c1 = arith.constant 1 : index
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %n_c = arith.constant 4 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %b[0] [%n] [1] : tensor<4xi32> to tensor<?xi32>
  %h_c = arith.constant 2 : index
  %h_m = memref.alloca() : memref<index>
  memref.store %h_c, %h_m[] : memref<index>
  %h = memref.load %h_m[] : memref<index>
  %e = tensor.expand_shape %s [[0, 1, 2]] output_shape [%c1, %h, %h] : tensor<?xi32> into tensor<?x?x?xi32>
  %f = tensor.collapse_shape %e [[0], [1, 2]] : tensor<?x?x?xi32> into tensor<?x?xi32>
  %r = arith.addi %f, %f : tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
