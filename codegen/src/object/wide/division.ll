; With one more bit, LLVM writes out the long division. Optimising would take that bit away again.
define i128 @wide.$OP.i128(i128 %left, i128 %right) noinline optnone {
  %dividend = $EXTEND i128 %left to i129
  %divisor = $EXTEND i128 %right to i129
  %wider = $OP i129 %dividend, %divisor
  %result = trunc i129 %wider to i128
  ret i128 %result
}
