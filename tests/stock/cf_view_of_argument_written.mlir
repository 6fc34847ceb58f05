// Outside a function's first block, bufferization sees no conflict over a view of an argument.
// Right: 10
// Stock passes: BUFFERIZE
// Stock outcome: 16
func.func @main() -> i32 {
  %x = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %cell = memref.get_global @place : memref<index>
  %place = memref.load %cell[] : memref<index>
  %sum = func.call @change(%x, %place) : (tensor<2x2xi32>, index) -> i32
  return %sum : i32
}
func.func private @change(%x: tensor<2x2xi32> {bufferization.writable = false}, %place: index) -> i32 {
  cf.br ^later
^later:
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %eight = arith.constant 8 : i32
  %one = arith.constant 1 : index
  %changed = tensor.insert %eight into %flat[%one] : tensor<4xi32>
  %new = tensor.extract %changed[%place] : tensor<4xi32>
  %old = tensor.extract %flat[%place] : tensor<4xi32>
  %sum = arith.addi %new, %old : i32
  return %sum : i32
}
memref.global @place : memref<index> = dense<1>
