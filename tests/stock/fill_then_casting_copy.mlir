// A pattern folds a fill into a copy that changes the type.
// Right: [200, 200]
// Stock passes: canonicalize
// Stock outcome: 'linalg.fill' op expected fill value type
func.func @main() -> (tensor<2xi32>) {
  %x_c = arith.constant -56 : i8
  %x_m = memref.alloca() : memref<i8>
  memref.store %x_c, %x_m[] : memref<i8>
  %x = memref.load %x_m[] : memref<i8>
  %e = tensor.empty() : tensor<2xi8>
  %f = linalg.fill ins(%x : i8) outs(%e : tensor<2xi8>) -> tensor<2xi8>
  %o = tensor.empty() : tensor<2xi32>
  %r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%f : tensor<2xi8>) outs(%o : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
