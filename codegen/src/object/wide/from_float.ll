; Converts each half of 64 bits. What the high one leaves over is exact.
define i128 @wide.fptoui.i128(double %x) {
  %scaled = fdiv double %x, 18446744073709551616.0
  %high = fptoui double %scaled to i64
  %whole = uitofp i64 %high to double
  %taken = fmul double %whole, 18446744073709551616.0
  %rest = fsub double %x, %taken
  %low = fptoui double %rest to i64
  %wide_high = zext i64 %high to i128
  %wide_low = zext i64 %low to i128
  %shifted = shl i128 %wide_high, 64
  %result = or i128 %shifted, %wide_low
  ret i128 %result
}

define i128 @wide.fptosi.i128(double %x) {
  %size = call double @llvm.fabs(double %x)
  %positive = call i128 @wide.fptoui.i128(double %size)
  %negative = sub i128 0, %positive
  %is_negative = fcmp olt double %x, 0.0
  %result = select i1 %is_negative, i128 %negative, i128 %positive
  ret i128 %result
}
