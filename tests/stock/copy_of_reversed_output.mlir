// Bufferization sizes new memory like a generic's result by the last element that the generic writes.
// Right: [6, 4, 2] [3, 2, 1]
// Stock passes: BUFFERIZE
// Stock outcome: `memref.alloc`: a size is negative
func.func @main() -> (tensor<?xi32>, tensor<?xi32>) {
  %cell = memref.get_global @size : memref<index>
  %n = memref.load %cell[] : memref<index>
  %zero = arith.constant 0 : i32
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %start = linalg.fill ins(%zero : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
  %reversed = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 - i)>], iterator_types = ["parallel"]} ins(%x : tensor<3xi32>) outs(%start : tensor<?xi32>) {
  ^body(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    linalg.yield %sum : i32
  } -> tensor<?xi32>
  %changed = arith.addi %reversed, %reversed : tensor<?xi32>
  return %changed, %reversed : tensor<?xi32>, tensor<?xi32>
}
memref.global @size : memref<index> = dense<3>
