; Whether each of the first %written spans shares no byte with any later one. A span is the address of
; an array and its length in bytes.
define internal i1 @runtime.are_apart(ptr %spans, i64 %written, i64 %count) {
start:
  br label %outer
outer:
  %first = phi i64 [ 0, %start ], [ %after_first, %inner ]
  %after_first = add i64 %first, 1
  %is_written = icmp ult i64 %first, %written
  br i1 %is_written, label %inner, label %apart
inner:
  %second = phi i64 [ %after_first, %outer ], [ %after_second, %compare ]
  %exists = icmp ult i64 %second, %count
  br i1 %exists, label %compare, label %outer
compare:
  %after_second = add i64 %second, 1
  %left_at = getelementptr [2 x i64], ptr %spans, i64 %first
  %right_at = getelementptr [2 x i64], ptr %spans, i64 %second
  %left = load [2 x i64], ptr %left_at
  %right = load [2 x i64], ptr %right_at
  %left_start = extractvalue [2 x i64] %left, 0
  %left_bytes = extractvalue [2 x i64] %left, 1
  %right_start = extractvalue [2 x i64] %right, 0
  %right_bytes = extractvalue [2 x i64] %right, 1
  %left_end = add i64 %left_start, %left_bytes
  %right_end = add i64 %right_start, %right_bytes
  %shared_start = call i64 @llvm.umax(i64 %left_start, i64 %right_start)
  %shared_end = call i64 @llvm.umin(i64 %left_end, i64 %right_end)
  %overlaps = icmp ult i64 %shared_start, %shared_end
  br i1 %overlaps, label %shared, label %inner
apart:
  ret i1 true
shared:
  ret i1 false
}
