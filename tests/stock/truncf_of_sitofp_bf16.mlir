// A pattern joins two roundings into one, to `bf16`.
// Related to llvm-project issue 139925, which does not report this fault.
// Right: 16777216
// Stock passes: canonicalize
// Stock outcome: 16908288
func.func @main() -> (i32) {
  %x_c = arith.constant 16842753 : i32
  %x_m = memref.alloca() : memref<i32>
  memref.store %x_c, %x_m[] : memref<i32>
  %x = memref.load %x_m[] : memref<i32>
  %f = arith.sitofp %x : i32 to f32
  %h = arith.truncf %f : f32 to bf16
  %r = arith.fptosi %h : bf16 to i32
  return %r : i32
}
