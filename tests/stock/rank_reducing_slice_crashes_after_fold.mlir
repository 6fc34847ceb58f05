// MLIR crashes on a slice whose size becomes one beside a dimension that it drops.
// See llvm-project issue 183995.
// Right: [4]
// Stock passes: canonicalize, BUFFERIZE, canonicalize, expand-strided-metadata
// Stock outcome: crash
func.func @main() -> (tensor<?xi32>) {
  %c1 = arith.constant 1 : index
  %b = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %b[0, 1] [%c1, 1] [%n, 1] : tensor<2x3xi32> to tensor<?xi32>
  %r = arith.addi %s, %s : tensor<?xi32>
  return %r : tensor<?xi32>
}
