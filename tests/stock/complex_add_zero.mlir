// A folder takes `z + 0` for `z`, also if a part is -0.
// See llvm-project issue 212751.
// Right: 0, 3
// Stock passes: canonicalize
// Stock outcome: -0, 3
func.func @main() -> (f32, f32) {
  %ar_c = arith.constant -0.0 : f32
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
  %s = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  %r = complex.add %a, %s : complex<f32>
  %re = complex.re %r : complex<f32>
  %im = complex.im %r : complex<f32>
  return %re, %im : f32, f32
}
