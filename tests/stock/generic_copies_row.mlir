// A pattern takes the copy of one row for a copy of the whole.
// Right: [[1, 2], [7, 8]]
// Stock passes: canonicalize
// Stock outcome: [[1, 2], [3, 4]]
func.func @main() -> (tensor<2x2xi32>) {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (0, i)>, affine_map<(i) -> (0, i)>], iterator_types = ["parallel"]} ins(%a : tensor<2x2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %o: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
