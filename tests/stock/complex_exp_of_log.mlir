// A folder takes `exp(log(z))` for `z`.
// See llvm-project issue 221384.
// Right: NaN, NaN
// Stock passes: canonicalize
// Stock outcome: NaN, 3
func.func @main() -> (f32, f32) {
  %ar_c = arith.constant 0x7FC00000 : f32
  %ar_m = memref.alloca() : memref<f32>
  memref.store %ar_c, %ar_m[] : memref<f32>
  %ar = memref.load %ar_m[] : memref<f32>
  %ai_c = arith.constant 3.0 : f32
  %ai_m = memref.alloca() : memref<f32>
  memref.store %ai_c, %ai_m[] : memref<f32>
  %ai = memref.load %ai_m[] : memref<f32>
  %a = complex.create %ar, %ai : complex<f32>
  %br_c = arith.constant 1.0 : f32
  %br_m = memref.alloca() : memref<f32>
  memref.store %br_c, %br_m[] : memref<f32>
  %br = memref.load %br_m[] : memref<f32>
  %b = complex.create %br, %br : complex<f32>
  %s = complex.log %a : complex<f32>
  %r = complex.exp %s : complex<f32>
  %re = complex.re %r : complex<f32>
  %im = complex.im %r : complex<f32>
  return %re, %im : f32, f32
}
