// A pattern that makes sizes static confuses the unit dimensions of an insertion.
// See llvm-project issue 217361.
// Right: [[[[1, 2]], [[3, 4]]]]
// Stock passes: canonicalize
// Stock outcome: slice along dimension 0 runs out-of-bounds
func.func @main() -> (tensor<1x2x1x2xi32>) {
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[[1, 2], [3, 4]]]> : tensor<1x2x2xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %a[0, 0, 0] [1, %n, %n] [1, 1, 1] : tensor<1x2x2xi32> to tensor<1x?x?xi32>
  %d = arith.constant dense<0> : tensor<1x2x1x2xi32>
  %r = tensor.insert_slice %s into %d[0, 0, 0, 0] [1, %c2, 1, %c2] [1, 1, 1, 1] : tensor<1x?x?xi32> into tensor<1x2x1x2xi32>
  return %r : tensor<1x2x1x2xi32>
}
