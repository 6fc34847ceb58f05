// A pattern drops the wrong unit dimension of a slice, which transposes it.
// See llvm-project issue 178118.
// Right: [[0, 0, 0, 0], [1, 3, 5, 0]]
// Stock passes: canonicalize
// Stock outcome: [[0, 0], [1, 0], [3, 0], [5, 0]]
func.func @main() -> (tensor<?x?xi32>) {
  %c1 = arith.constant 1 : index
  %b = arith.constant dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>
  %z = arith.constant 0 : i32
  %n_c = arith.constant 0 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %b[0, 0, 0] [%c1, 3, 1] [1, 1, 1] : tensor<1x3x2xi32> to tensor<?x3xi32>
  %r = tensor.pad %s low[1, %n] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %z : i32
  } : tensor<?x3xi32> to tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
