// A folder can lose track of the dimensions that a view with dynamic strides drops.
// See llvm-project issue 183995.
// Right: 3
func.func @main() -> (index) {
  %c1 = arith.constant 1 : index
  %n_c = arith.constant 3 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %m = memref.alloc(%n, %n, %n) : memref<?x?x?xi32>
  %s = memref.subview %m[0, 0, 0] [1, %n, 1] [1, 1, %n] : memref<?x?x?xi32> to memref<1x?xi32, strided<[?, ?]>>
  %r = memref.dim %s, %c1 : memref<1x?xi32, strided<[?, ?]>>
  return %r : index
}
