; Converts the first 64 bits, of which the last says whether any was lost, so that it rounds once.
define $FLOAT @wide.uitofp.$NAME(i128 %x) {
  %zeros = call i128 @llvm.ctlz(i128 %x, i1 false)
  %shift = call i128 @llvm.usub.sat(i128 64, i128 %zeros)
  %first = lshr i128 %x, %shift
  %back = shl i128 %first, %shift
  %is_cut = icmp ne i128 %back, %x
  %odd = zext i1 %is_cut to i64
  %short = trunc i128 %first to i64
  %marked = or i64 %short, %odd
  %rounded = uitofp i64 %marked to $FLOAT
  %places = trunc i128 %shift to i32
  %biased = add i32 %places, 127
  %bits = shl i32 %biased, 23
  %power = bitcast i32 %bits to float
  %scale = $WIDEN float %power to $FLOAT
  %result = fmul $FLOAT %rounded, %scale
  ret $FLOAT %result
}

define $FLOAT @wide.sitofp.$NAME(i128 %x) {
  %size = call i128 @llvm.abs(i128 %x, i1 false)
  %positive = call $FLOAT @wide.uitofp.$NAME(i128 %size)
  %negative = fneg $FLOAT %positive
  %is_negative = icmp slt i128 %x, 0
  %result = select i1 %is_negative, $FLOAT %negative, $FLOAT %positive
  ret $FLOAT %result
}
