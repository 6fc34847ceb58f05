// A pattern gives a loop the static type of its start, though the size changes.
// Right: [3, 4]
// Stock passes: canonicalize
// Stock outcome: `tensor.extract_slice`: the slice of dimension 0 is out of range
func.func @main() -> (tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %n_c = arith.constant 2 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %d = tensor.cast %b : tensor<4xi32> to tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %d) -> tensor<?xi32> {
    %m = tensor.dim %a, %c0 : tensor<?xi32>
    %l = arith.subi %m, %c1 : index
    %s = tensor.extract_slice %a[1] [%l] [1] : tensor<?xi32> to tensor<?xi32>
    scf.yield %s : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
