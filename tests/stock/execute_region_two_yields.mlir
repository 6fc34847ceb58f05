// An `scf.execute_region` with two yields has no bufferization.
// Related to llvm-project issue 214368, which does not report this fault.
// Right: [1, 2, 3, 1]
// Stock passes: BUFFERIZE
// Stock outcome: 'scf.execute_region' op op without unique scf.yield is not supported
func.func @main() -> (tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x_c = arith.constant 1 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k9 = arith.constant 9 : i32
  %t = tensor.from_elements %x, %k2, %k3, %x : tensor<4xi32>
  %u = tensor.from_elements %k9, %x, %k9, %x : tensor<4xi32>
  %p_c = arith.constant true
  %p_m = memref.alloca() : memref<i1>
  memref.store %p_c, %p_m[] : memref<i1>
  %p = memref.load %p_m[] : memref<i1>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %u) -> tensor<4xi32> {
    %s = scf.execute_region -> tensor<4xi32> {
      cf.cond_br %p, ^l, ^r
    ^l:
      scf.yield %t : tensor<4xi32>
    ^r:
      scf.yield %a : tensor<4xi32>
    }
    scf.yield %s : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}
