// The result of a generic is taken to end at the last element that it writes.
// Right: 5
// Stock passes: resolve-shaped-type-result-dims
// Stock outcome: 18446744073709551615
func.func @main() -> index {
  %zero = arith.constant 0 : index
  %five = arith.constant 5 : index
  %cell = memref.alloca() : memref<index>
  memref.store %five, %cell[] : memref<index>
  %n = memref.load %cell[] : memref<index>
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 - i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3xi32>) outs(%empty : tensor<?xi32>) {
  ^bb0(%v: i32, %old: i32):
    linalg.yield %v : i32
  } -> tensor<?xi32>
  %size = tensor.dim %y, %zero : tensor<?xi32>
  return %size : index
}
