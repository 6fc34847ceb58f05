// A pattern moves the load of a `tensor.generate` past a store.
// Right: 1
// Stock passes: canonicalize
// Stock outcome: 2
func.func @main() -> (i32) {
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<i32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  memref.store %one, %m[] : memref<i32>
  %g = tensor.generate {
  ^bb0(%i: index):
    %v = memref.load %m[] : memref<i32>
    tensor.yield %v : i32
  } : tensor<2xi32>
  memref.store %two, %m[] : memref<i32>
  %r = tensor.extract %g[%c1] : tensor<2xi32>
  return %r : i32
}
