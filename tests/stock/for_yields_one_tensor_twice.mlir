// Bufferization writes in place one of two results of a loop that are one tensor.
// Right: 2
// Stock passes: BUFFERIZE
// Stock outcome: 101
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %z = arith.constant 0 : i64
  %k = arith.constant 100 : i64
  %h = memref.alloc() : memref<i64>
  %one = arith.constant 1 : i64
  memref.store %one, %h[] : memref<i64>
  %o = memref.load %h[] : memref<i64>
  %t = tensor.from_elements %o, %o : tensor<2xi64>
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %t, %b = %t) -> (tensor<2xi64>, tensor<2xi64>) {
    %p = tensor.extract %a[%c0] : tensor<2xi64>
    %q = tensor.extract %b[%c1] : tensor<2xi64>
    %m = tensor.from_elements %q, %p : tensor<2xi64>
    scf.yield %m, %m : tensor<2xi64>, tensor<2xi64> }
  %w = tensor.insert %k into %r#0[%c0] : tensor<2xi64>
  %u = tensor.extract %w[%c1] : tensor<2xi64>
  %v = tensor.extract %r#1[%c0] : tensor<2xi64>
  %n = arith.addi %u, %v : i64
  return %n : i64 }
