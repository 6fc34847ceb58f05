// A folder takes `z * 1` for `z`, also if a part is infinite.
// Right: inf, NaN
// Stock passes: canonicalize
// Stock outcome: inf, 2
func.func @main() -> (f32, f32) {
  %infinity = arith.constant 0x7F800000 : f32
  %cell = memref.alloca() : memref<f32>
  memref.store %infinity, %cell[] : memref<f32>
  %hidden = memref.load %cell[] : memref<f32>
  %two = arith.constant 2.0 : f32
  %z = complex.create %hidden, %two : complex<f32>
  %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %r = complex.mul %z, %one : complex<f32>
  %re = complex.re %r : complex<f32>
  %im = complex.im %r : complex<f32>
  return %re, %im : f32, f32
}
