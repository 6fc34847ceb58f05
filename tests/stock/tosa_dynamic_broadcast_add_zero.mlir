// A folder takes `x + 0` for `x`, though the zero broadcasts it.
// See llvm-project issue 181114.
// Right: [7, 7, 7], [8, 9, 10]
// Stock passes: TOSA
// Stock outcome: [7], [8, 9, 10]
func.func @main() -> (tensor<?xi32>, tensor<3xi32>) {
  %b = arith.constant dense<[7, 7, 7]> : tensor<3xi32>
  %n_c = arith.constant 1 : index
  %n_m = memref.alloca() : memref<index>
  memref.store %n_c, %n_m[] : memref<index>
  %n = memref.load %n_m[] : memref<index>
  %s = tensor.extract_slice %b[0] [%n] [1] : tensor<3xi32> to tensor<?xi32>
  %z = "tosa.const"() {values = dense<0> : tensor<3xi32>} : () -> tensor<3xi32>
  %k = "tosa.const"() {values = dense<[1, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %r = tosa.add %s, %z : (tensor<?xi32>, tensor<3xi32>) -> tensor<?xi32>
  %q = tosa.add %s, %k : (tensor<?xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %r, %q : tensor<?xi32>, tensor<3xi32>
}
