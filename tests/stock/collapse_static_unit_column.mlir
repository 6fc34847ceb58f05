// A collapse of a column of a view must keep the stride of the rows.
// See llvm-project issue 61158.
// Right: [2, 4]
func.func @main() -> (tensor<?xi32>) {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %w = tensor.extract_slice %a[0, 0] [%n, %n] [1, 1] : tensor<2x2xi32> to tensor<?x?xi32>
  %p = arith.addi %w, %w : tensor<?x?xi32>
  %q = arith.subi %p, %w : tensor<?x?xi32>
  %s = tensor.extract_slice %q[0, 1] [%n, 1] [1, 1] : tensor<?x?xi32> to tensor<?x1xi32>
  %r = tensor.collapse_shape %s [[0, 1]] : tensor<?x1xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
