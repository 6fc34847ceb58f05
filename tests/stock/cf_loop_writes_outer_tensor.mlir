// Bufferization writes a tensor from outside in place, in a branch within a `cf` loop.
// Right: 202
// Stock passes: BUFFERIZE
// Stock outcome: 301
func.func @main() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i64
  %k = arith.constant 100 : i64
  %h = memref.alloc() : memref<i64>
  %one = arith.constant 1 : i64
  memref.store %one, %h[] : memref<i64>
  %o = memref.load %h[] : memref<i64>
  %c = arith.cmpi eq, %o, %one : i64
  %t = tensor.from_elements %o, %o : tensor<2xi64>
  %r = scf.execute_region -> i64 {
    cf.br ^loop(%c0, %z : index, i64)
  ^loop(%i: index, %s: i64):
    %w = scf.if %c -> i64 {
      %b = tensor.insert %k into %t[%i] : tensor<2xi64>
      %u = tensor.extract %b[%c0] : tensor<2xi64>
      %v = tensor.extract %b[%c1] : tensor<2xi64>
      %x = arith.addi %u, %v : i64
      scf.yield %x : i64
    } else { scf.yield %z : i64 }
    %n = arith.addi %s, %w : i64
    %j = arith.addi %i, %c1 : index
    %go = arith.cmpi ule, %j, %c1 : index
    cf.cond_br %go, ^loop(%j, %n : index, i64), ^end
  ^end:
    scf.yield %n : i64 }
  return %r : i64 }
