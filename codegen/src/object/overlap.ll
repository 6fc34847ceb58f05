; The address of a pointer that is followed by sizes and then strides, the rank, and an element's bytes.
%Array = type { ptr, i64, i64 }

; The size of a dimension, and its step in bytes.
define internal { i64, i64 } @runtime.axis(%Array %array, i64 %axis) {
  %words = extractvalue %Array %array, 0
  %rank = extractvalue %Array %array, 1
  %bytes = extractvalue %Array %array, 2
  %size_at = getelementptr [1 x i64], ptr %words, i64 1, i64 %axis
  %stride_at = getelementptr i64, ptr %size_at, i64 %rank
  %size = load i64, ptr %size_at
  %stride = load i64, ptr %stride_at
  %step = mul i64 %stride, %bytes
  %sized = insertvalue { i64, i64 } poison, i64 %size, 0
  %both = insertvalue { i64, i64 } %sized, i64 %step, 1
  ret { i64, i64 } %both
}

; The lowest address and the length in bytes of what is left without the dimensions whose steps are
; multiples of %period. The length of an empty array is zero.
define internal { i64, i64 } @runtime.span(%Array %array, i64 %period) {
start:
  %words = extractvalue %Array %array, 0
  %rank = extractvalue %Array %array, 1
  %bytes = extractvalue %Array %array, 2
  %address = load i64, ptr %words
  br label %next
next:
  %axis = phi i64 [ 0, %start ], [ %following, %add ]
  %low = phi i64 [ %address, %start ], [ %lower, %add ]
  %length = phi i64 [ %bytes, %start ], [ %longer, %add ]
  %is_last = icmp eq i64 %axis, %rank
  br i1 %is_last, label %done, label %add
add:
  %both = call { i64, i64 } @runtime.axis(%Array %array, i64 %axis)
  %size = extractvalue { i64, i64 } %both, 0
  %step = extractvalue { i64, i64 } %both, 1
  %distance = call i64 @llvm.abs(i64 %step, i1 false)
  %rest = urem i64 %distance, %period
  %repeats = icmp eq i64 %rest, 0
  %last = sub i64 %size, 1
  %counted = select i1 %repeats, i64 0, i64 %last
  %reach = mul i64 %counted, %step
  %below = call i64 @llvm.smin(i64 %reach, i64 0)
  %lower = add i64 %low, %below
  %extent = mul i64 %counted, %distance
  %longer = add i64 %length, %extent
  %following = add i64 %axis, 1
  %is_empty = icmp eq i64 %size, 0
  br i1 %is_empty, label %empty, label %next
done:
  %started = insertvalue { i64, i64 } poison, i64 %low, 0
  %span = insertvalue { i64, i64 } %started, i64 %length, 1
  ret { i64, i64 } %span
empty:
  ret { i64, i64 } zeroinitializer
}

; Whether the addresses of two arrays differ even modulo %period.
define internal i1 @runtime.differ(%Array %left, %Array %right, i64 %period) {
  %first = call { i64, i64 } @runtime.span(%Array %left, i64 %period)
  %second = call { i64, i64 } @runtime.span(%Array %right, i64 %period)
  %first_low = extractvalue { i64, i64 } %first, 0
  %first_length = extractvalue { i64, i64 } %first, 1
  %second_low = extractvalue { i64, i64 } %second, 0
  %second_length = extractvalue { i64, i64 } %second, 1
  %first_start = urem i64 %first_low, %period
  %second_start = urem i64 %second_low, %period
  %next_start = add i64 %second_start, %period
  %difference = sub i64 %next_start, %first_start
  %ahead = urem i64 %difference, %period
  %behind = sub i64 %period, %ahead
  %first_fits = icmp ule i64 %first_length, %ahead
  %second_fits = icmp ule i64 %second_length, %behind
  %both_fit = and i1 %first_fits, %second_fits
  %shorter = call i64 @llvm.umin(i64 %first_length, i64 %second_length)
  %is_empty = icmp eq i64 %shorter, 0
  %differ = or i1 %both_fit, %is_empty
  ret i1 %differ
}

; Whether two arrays lie apart, or take turns within each step of a dimension of the first.
define internal i1 @runtime.interleave(%Array %left, %Array %right) {
start:
  %rank = extractvalue %Array %left, 1
  br label %next
next:
  %axis = phi i64 [ 0, %start ], [ %following, %step ]
  %period = phi i64 [ u0x8000000000000000, %start ], [ %positive, %step ]
  %differ = call i1 @runtime.differ(%Array %left, %Array %right, i64 %period)
  %is_last = icmp eq i64 %axis, %rank
  %is_done = or i1 %differ, %is_last
  br i1 %is_done, label %done, label %step
step:
  %both = call { i64, i64 } @runtime.axis(%Array %left, i64 %axis)
  %bytes = extractvalue { i64, i64 } %both, 1
  %distance = call i64 @llvm.abs(i64 %bytes, i1 false)
  %positive = call i64 @llvm.umax(i64 %distance, i64 1)
  %following = add i64 %axis, 1
  br label %next
done:
  ret i1 %differ
}

; Whether the step of each dimension goes beyond all that the dimensions of no greater step reach.
define internal i1 @runtime.has_own_elements(%Array %array) {
start:
  %rank = extractvalue %Array %array, 1
  %whole = call { i64, i64 } @runtime.span(%Array %array, i64 1)
  %length = extractvalue { i64, i64 } %whole, 1
  %is_empty = icmp eq i64 %length, 0
  br i1 %is_empty, label %own, label %outer
outer:
  %axis = phi i64 [ 0, %start ], [ %following, %judge ]
  %following = add i64 %axis, 1
  %is_last = icmp eq i64 %axis, %rank
  br i1 %is_last, label %own, label %measure
measure:
  %both = call { i64, i64 } @runtime.axis(%Array %array, i64 %axis)
  %size = extractvalue { i64, i64 } %both, 0
  %step = extractvalue { i64, i64 } %both, 1
  %distance = call i64 @llvm.abs(i64 %step, i1 false)
  br label %inner
inner:
  %other = phi i64 [ 0, %measure ], [ %after_other, %inner ]
  %reach = phi i64 [ 0, %measure ], [ %further, %inner ]
  %others = call { i64, i64 } @runtime.axis(%Array %array, i64 %other)
  %other_size = extractvalue { i64, i64 } %others, 0
  %other_step = extractvalue { i64, i64 } %others, 1
  %other_distance = call i64 @llvm.abs(i64 %other_step, i1 false)
  %other_last = sub i64 %other_size, 1
  %extent = mul i64 %other_last, %other_distance
  %is_shorter = icmp ule i64 %other_distance, %distance
  %is_other = icmp ne i64 %other, %axis
  %counts = and i1 %is_shorter, %is_other
  %counted = select i1 %counts, i64 %extent, i64 0
  %further = add i64 %reach, %counted
  %after_other = add i64 %other, 1
  %has_more = icmp ult i64 %after_other, %rank
  br i1 %has_more, label %inner, label %judge
judge:
  %goes_beyond = icmp ugt i64 %distance, %further
  %is_single = icmp eq i64 %size, 1
  %is_sound = or i1 %goes_beyond, %is_single
  br i1 %is_sound, label %outer, label %shared
own:
  ret i1 true
shared:
  ret i1 false
}

; Whether each element of the first %written arrays is certain to share no byte with any other.
define internal i1 @runtime.are_apart(ptr %arrays, i64 %written, i64 %count) {
start:
  br label %outer
outer:
  %first = phi i64 [ 0, %start ], [ %after_first, %inner ]
  %after_first = add i64 %first, 1
  %is_written = icmp ult i64 %first, %written
  br i1 %is_written, label %alone, label %apart
alone:
  %left_at = getelementptr %Array, ptr %arrays, i64 %first
  %left = load %Array, ptr %left_at
  %is_own = call i1 @runtime.has_own_elements(%Array %left)
  br i1 %is_own, label %inner, label %shared
inner:
  %second = phi i64 [ %after_first, %alone ], [ %after_second, %compare ], [ %after_second, %swap ]
  %exists = icmp ult i64 %second, %count
  br i1 %exists, label %compare, label %outer
compare:
  %after_second = add i64 %second, 1
  %right_at = getelementptr %Array, ptr %arrays, i64 %second
  %right = load %Array, ptr %right_at
  %by_left = call i1 @runtime.interleave(%Array %left, %Array %right)
  br i1 %by_left, label %inner, label %swap
swap:
  %by_right = call i1 @runtime.interleave(%Array %right, %Array %left)
  br i1 %by_right, label %inner, label %shared
apart:
  ret i1 true
shared:
  ret i1 false
}
