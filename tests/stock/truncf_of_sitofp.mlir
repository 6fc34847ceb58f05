// A pattern joins two roundings into one.
// Right: 1152921504606846976, 1152921504606846976
// Stock passes: canonicalize
// Stock outcome: 1152921642045800448, 1152921642045800448
func.func @main() -> (i64, i64) {
  %x_c = arith.constant 1152921573326323713 : i64
  %x_m = memref.alloca() : memref<i64>
  memref.store %x_c, %x_m[] : memref<i64>
  %x = memref.load %x_m[] : memref<i64>
  %d = arith.sitofp %x : i64 to f64
  %f = arith.truncf %d : f64 to f32
  %r = arith.fptosi %f : f32 to i64
  %du = arith.uitofp %x : i64 to f64
  %fu = arith.truncf %du : f64 to f32
  %s = arith.fptosi %fu : f32 to i64
  return %r, %s : i64, i64
}
