// Bufferization drops the start of a generic that does not read it, though a loop is empty.
// Right: [10, 20]
// Stock passes: BUFFERIZE
// Stock outcome: [0, 0]
func.func @main() -> (tensor<2xi32>) {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %v = arith.constant dense<[10, 20]> : tensor<2xi32>
  %n_c = arith.constant 0 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %a[0, 0] [2, %n] [1, 1] : tensor<2x2xi32> to tensor<2x?xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%s : tensor<2x?xi32>) outs(%v : tensor<2xi32>) {
  ^bb0(%x: i32, %o: i32):
    linalg.yield %x : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}
