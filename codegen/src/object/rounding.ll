; What LLVM calls on CPUs that lack the instruction, and many C libraries do not have.

define bfloat @__truncsfbf2(float %single) {
  %bits = bitcast float %single to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %nearly = add i32 %bits, u0x7FFF
  %rounded = add i32 %nearly, %odd
  %quiet = or i32 %bits, u0x400000
  %is_nan = fcmp uno float %single, 0.0
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %shifted = lshr i32 %chosen, 16
  %short = trunc i32 %shifted to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}

; The last place of 2^23 is 1, so adding that rounds to a whole number. Anything greater is whole.
define float @roundevenf(float %x) {
  %size = call float @llvm.fabs(float %x)
  %sum = fadd float %size, 8388608.0
  %rounded = fsub float %sum, 8388608.0
  %signed = call float @llvm.copysign(float %rounded, float %x)
  %is_small = fcmp olt float %size, 8388608.0
  %result = select i1 %is_small, float %signed, float %x
  ret float %result
}

; The same with 2^52.
define double @roundeven(double %x) {
  %size = call double @llvm.fabs(double %x)
  %sum = fadd double %size, 4503599627370496.0
  %rounded = fsub double %sum, 4503599627370496.0
  %signed = call double @llvm.copysign(double %rounded, double %x)
  %is_small = fcmp olt double %size, 4503599627370496.0
  %result = select i1 %is_small, double %signed, double %x
  ret double %result
}
