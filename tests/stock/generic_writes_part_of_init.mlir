// Bufferization drops the start of a generic that writes only a part of it.
// Right: [[10, 6], [7, 20]]
// Stock passes: BUFFERIZE
// Stock outcome: [[10, 0], [0, 20]]
func.func @main() -> (tensor<2x2xi32>) {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %v = arith.constant dense<[10, 20]> : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} ins(%v : tensor<2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %o: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
