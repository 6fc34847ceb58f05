// A pattern adds up the amounts of two pads, also if the first crops.
// Right: [0, 0, 2, 3, 4]
// Stock passes: canonicalize
// Stock outcome: [0, 1, 2, 3, 4]
func.func @main() -> (tensor<5xi32>) {
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  %t = tensor.from_elements %x, %k2, %k3, %k4 : tensor<4xi32>
  %z = arith.constant 0 : i32
  %p = tensor.pad %t low[-1] high[0] {
  ^bb0(%p0: index):
    tensor.yield %z : i32
  } : tensor<4xi32> to tensor<3xi32>
  %r = tensor.pad %p low[2] high[0] {
  ^bb0(%p0: index):
    tensor.yield %z : i32
  } : tensor<3xi32> to tensor<5xi32>
  return %r : tensor<5xi32>
}
