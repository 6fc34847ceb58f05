; The conversions that LLVM calls on CPUs that lack them. libgcc has them only in recent versions.

define float @__extendhfsf2(half %half) {
  %short = bitcast half %half to i16
  %bits = sext i16 %short to i32
  %sign = and i32 %bits, u0x80000000
  %size = and i32 %bits, u0x7FFF
  %shifted = shl i32 %size, 13
  ; The biases of the exponents differ by 112.
  %normal = add i32 %shifted, u0x38000000
  %special = or i32 %shifted, u0x7F800000
  ; A subnormal counts units of 2^-24.
  %units = sitofp i32 %size to float
  %small = fmul float %units, 0x3E70000000000000
  %subnormal = bitcast float %small to i32
  %is_subnormal = icmp ult i32 %size, u0x400
  %is_special = icmp uge i32 %size, u0x7C00
  %finite = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %chosen = select i1 %is_special, i32 %special, i32 %finite
  %signed = or i32 %chosen, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define half @__truncsfhf2(float %single) {
  %bits = bitcast float %single to i32
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, u0x8000
  %size = and i32 %bits, u0x7FFFFFFF
  %kept = lshr i32 %size, 13
  %odd = and i32 %kept, 1
  %rebiased = sub i32 %size, u0x38000000
  %nearly = add i32 %rebiased, u0xFFF
  %rounded = add i32 %nearly, %odd
  %shifted = lshr i32 %rounded, 13
  %normal = call i32 @llvm.umin(i32 %shifted, i32 u0x7C00)
  ; The last place of 0.5 is 2^-24, so adding that rounds to the units of a subnormal.
  %positive = bitcast i32 %size to float
  %sum = fadd float %positive, 0.5
  %subnormal = bitcast float %sum to i32
  %is_subnormal = icmp ult i32 %size, u0x38800000
  %is_nan = icmp ugt i32 %size, u0x7F800000
  %number = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %chosen = select i1 %is_nan, i32 u0x7E00, i32 %number
  %signed = or i32 %chosen, %sign
  %short = trunc i32 %signed to i16
  %result = bitcast i16 %short to half
  ret half %result
}
