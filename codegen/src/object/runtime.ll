; The services of `lower::runtime`, on nothing but malloc and free. `support` fills in each `$NAME`,
; and adds `runtime.enter` and `runtime.call` from thread_local.ll or thread_key.ll.

declare ptr @malloc(i64)
declare void @free(ptr)

; parallel_for, pool, count
%Threads = type { ptr, ptr, i64 }
; status, lock, newest block, slots of results, threads
%Call = type { i32, i32, ptr, ptr, ptr }
; next older block, address that was handed out
%Block = type { ptr, i64 }
; call, kernel, frame, scratch, bytes of scratch for each seat, tiles, tiles in a part, counter of tiles
%Job = type { ptr, ptr, i64, i64, i64, i64, i64, ptr }

@runtime.alone = internal constant %Threads zeroinitializer

; Runs an entry, frees the temporaries that it leaves, and returns its status.
define internal i32 @runtime.run(ptr %entry, ptr %frame, ptr %slots, ptr %given) {
start:
  %call = alloca %Call
  %is_alone = icmp eq ptr %given, null
  %threads = select i1 %is_alone, ptr @runtime.alone, ptr %given
  %with_slots = insertvalue %Call zeroinitializer, ptr %slots, 3
  %whole = insertvalue %Call %with_slots, ptr %threads, 4
  store %Call %whole, ptr %call
  %outer = call ptr @runtime.enter(ptr %call)
  call void %entry(ptr %frame)
  call ptr @runtime.enter(ptr %outer)
  %ended = load %Call, ptr %call
  %newest = extractvalue %Call %ended, 2
  br label %next
next:
  %block = phi ptr [ %newest, %start ], [ %older, %release ]
  %is_last = icmp eq ptr %block, null
  br i1 %is_last, label %done, label %release
release:
  %older = load ptr, ptr %block
  call void @free(ptr %block)
  br label %next
done:
  %status = extractvalue %Call %ended, 0
  ret i32 %status
}

; Hands over a result that was allocated, or frees it if the call failed.
define internal void @runtime.deliver(i32 %status, ptr %slot, ptr %result, ptr %sizes, ptr %result_sizes, i64 %rank) {
  %memory = load ptr, ptr %slot
  %succeeded = icmp eq i32 %status, 0
  br i1 %succeeded, label %give, label %release
give:
  store ptr %memory, ptr %result
  %bytes = mul i64 %rank, 8
  call void @llvm.memcpy(ptr %result_sizes, ptr %sizes, i64 %bytes, i1 false)
  ret void
release:
  call void @free(ptr %memory)
  ret void
}

; The product saturates, and no allocator grants the limit.
define internal i64 @runtime.multiply(i64 %left, i64 %right) {
  %both = call { i64, i1 } @llvm.umul.with.overflow(i64 %left, i64 %right)
  %product = extractvalue { i64, i1 } %both, 0
  %overflows = extractvalue { i64, i1 } %both, 1
  %result = select i1 %overflows, i64 -1, i64 %product
  ret i64 %result
}

; Whether `words`, a pointer and then `rank` sizes, can be an array. Only an empty one may be null.
define internal i1 @runtime.is_array(ptr %words, i64 %rank, i64 %element_bytes) {
start:
  %pointer = load ptr, ptr %words
  %has_pointer = icmp ne ptr %pointer, null
  br label %next
next:
  %left = phi i64 [ %rank, %start ], [ %fewer, %axis ]
  %bytes = phi i64 [ %element_bytes, %start ], [ %more, %axis ]
  %has_memory = phi i1 [ %has_pointer, %start ], [ %needs_no_more, %axis ]
  %is_last = icmp eq i64 %left, 0
  br i1 %is_last, label %done, label %axis
axis:
  %at = getelementptr i64, ptr %words, i64 %left
  %size = load i64, ptr %at
  %is_empty = icmp eq i64 %size, 0
  %needs_no_more = or i1 %has_memory, %is_empty
  %factor = call i64 @llvm.umax(i64 %size, i64 1)
  %more = call i64 @runtime.multiply(i64 %bytes, i64 %factor)
  %fewer = sub i64 %left, 1
  br label %next
done:
  %fits = icmp sge i64 %bytes, 0
  %result = and i1 %fits, %has_memory
  ret i1 %result
}

; Locks the call's list of blocks, and returns where that starts. It is held for a few instructions.
define internal ptr @runtime.lock(ptr %call) {
  %lock = getelementptr %Call, ptr %call, i32 0, i32 1
  br label %try
try:
  %before = atomicrmw xchg ptr %lock, i32 1 acquire
  %was_free = icmp eq i32 %before, 0
  br i1 %was_free, label %done, label %try
done:
  %list = getelementptr %Call, ptr %call, i32 0, i32 2
  ret ptr %list
}

define internal void @runtime.unlock(ptr %call) {
  %lock = getelementptr %Call, ptr %call, i32 0, i32 1
  store atomic i32 0, ptr %lock release, align 4
  ret void
}

; The memory starts on a cache line, after the block's header.
define i64 @opsmith_allocate(i64 %bytes) {
  %padded = call i64 @llvm.uadd.sat(i64 %bytes, i64 80)
  %block = call ptr @malloc(i64 %padded)
  %is_refused = icmp eq ptr %block, null
  br i1 %is_refused, label %refused, label %granted
refused:
  ret i64 0
granted:
  %start = ptrtoint ptr %block to i64
  %beyond = add i64 %start, 79
  %address = and i64 %beyond, -64
  %call = call ptr @runtime.call()
  %list = call ptr @runtime.lock(ptr %call)
  %older = load ptr, ptr %list
  %linked = insertvalue %Block poison, ptr %older, 0
  %header = insertvalue %Block %linked, i64 %address, 1
  store %Block %header, ptr %block
  store ptr %block, ptr %list
  call void @runtime.unlock(ptr %call)
  ret i64 %address
}

; An address that this call did not allocate is left alone.
define void @opsmith_free(i64 %address) {
start:
  %call = call ptr @runtime.call()
  %list = call ptr @runtime.lock(ptr %call)
  br label %next
next:
  %link = phi ptr [ %list, %start ], [ %block, %compare ]
  %block = load ptr, ptr %link
  %is_last = icmp eq ptr %block, null
  br i1 %is_last, label %done, label %compare
compare:
  %header = load %Block, ptr %block
  %own = extractvalue %Block %header, 1
  %is_found = icmp eq i64 %own, %address
  br i1 %is_found, label %unlink, label %next
unlink:
  %older = extractvalue %Block %header, 0
  store ptr %older, ptr %link
  br label %done
done:
  call void @runtime.unlock(ptr %call)
  call void @free(ptr %block)
  ret void
}

define i64 @opsmith_result(i64 %position, i64 %bytes) {
  %call = call ptr @runtime.call()
  %slots_at = getelementptr %Call, ptr %call, i32 0, i32 3
  %slots = load ptr, ptr %slots_at
  %slot = getelementptr ptr, ptr %slots, i64 %position
  %lent = load ptr, ptr %slot
  %is_lent = icmp ne ptr %lent, null
  br i1 %is_lent, label %done, label %allocate
allocate:
  %some = call i64 @llvm.umax(i64 %bytes, i64 1)
  %memory = call ptr @malloc(i64 %some)
  store ptr %memory, ptr %slot
  br label %done
done:
  %address = load i64, ptr %slot
  ret i64 %address
}

define void @opsmith_fail(i64 %code) {
  %call = call ptr @runtime.call()
  %short = trunc i64 %code to i32
  %status = add i32 %short, 1
  cmpxchg ptr %call, i32 0, i32 %status monotonic monotonic
  ret void
}

define i64 @opsmith_running() {
  %call = call ptr @runtime.call()
  %status = load atomic i32, ptr %call monotonic, align 4
  %is_running = icmp eq i32 %status, 0
  %result = zext i1 %is_running to i64
  ret i64 %result
}

; Computes parts of a job until none is left. Each seat has scratch memory of its own.
define internal void @runtime.work(ptr %job, i64 %seat) {
  %fixed = load %Job, ptr %job
  %call = extractvalue %Job %fixed, 0
  %kernel = extractvalue %Job %fixed, 1
  %frame = extractvalue %Job %fixed, 2
  %all_scratch = extractvalue %Job %fixed, 3
  %stride = extractvalue %Job %fixed, 4
  %tiles = extractvalue %Job %fixed, 5
  %part = extractvalue %Job %fixed, 6
  %counter = extractvalue %Job %fixed, 7
  %offset = mul i64 %seat, %stride
  %scratch = add i64 %all_scratch, %offset
  %outer = call ptr @runtime.enter(ptr %call)
  br label %next
next:
  %first = atomicrmw add ptr %counter, i64 %part monotonic
  %is_left = icmp ult i64 %first, %tiles
  %running = call i64 @opsmith_running()
  %is_running = icmp ne i64 %running, 0
  %goes_on = and i1 %is_left, %is_running
  br i1 %goes_on, label %compute, label %done
compute:
  %beyond = add i64 %first, %part
  %end = call i64 @llvm.umin(i64 %beyond, i64 %tiles)
  call void %kernel(i64 %frame, i64 %scratch, i64 %first, i64 %end)
  br label %next
done:
  call ptr @runtime.enter(ptr %outer)
  ret void
}

define i64 @opsmith_launch(i64 %kernel_address, i64 %frame, i64 %tiles, i64 %scratch_bytes, i64 %work$IGNORED) {
start:
  %job = alloca %Job
  %counter = alloca i64
  store i64 0, ptr %counter
  %call = call ptr @runtime.call()
  %threads_at = getelementptr %Call, ptr %call, i32 0, i32 4
  %given = load ptr, ptr %threads_at
  %threads = load %Threads, ptr %given
  %parallel_for = extractvalue %Threads %threads, 0
  %pool = extractvalue %Threads %threads, 1
  %offered = extractvalue %Threads %threads, 2
  %allowed = call i64 @llvm.umin(i64 %offered, i64 $MOST_THREADS)
  %useful = call i64 @llvm.umin(i64 %allowed, i64 %tiles)
  %has_pool = icmp ne ptr %parallel_for, null
  %is_large = icmp uge i64 %work, $LEAST_PARALLEL_WORK
  %are_several = icmp ugt i64 %useful, 1
  %is_wanted = and i1 %is_large, %are_several
  %is_shared = and i1 %is_wanted, %has_pool
  %seats = select i1 %is_shared, i64 %useful, i64 1
  ; Several parts for each thread even out a late start.
  %parts = mul i64 %seats, 4
  %even = udiv i64 %tiles, %parts
  %small = call i64 @llvm.umax(i64 %even, i64 1)
  %part = select i1 %is_shared, i64 %small, i64 %tiles
  ; Pages apart, so that no thread's prefetching takes the lines of another.
  %padded = call i64 @llvm.uadd.sat(i64 %scratch_bytes, i64 4095)
  %pages = and i64 %padded, -4096
  %stride = select i1 %is_shared, i64 %pages, i64 %scratch_bytes
  %has_scratch = icmp ne i64 %scratch_bytes, 0
  br i1 %has_scratch, label %allocate, label %describe
allocate:
  %bytes = call i64 @runtime.multiply(i64 %stride, i64 %seats)
  %memory = call i64 @opsmith_allocate(i64 %bytes)
  %is_refused = icmp eq i64 %memory, 0
  br i1 %is_refused, label %refused, label %describe
refused:
  ret i64 0
describe:
  %scratch = phi i64 [ 0, %start ], [ %memory, %allocate ]
  %kernel = inttoptr i64 %kernel_address to ptr
  %job.0 = insertvalue %Job zeroinitializer, ptr %call, 0
  %job.1 = insertvalue %Job %job.0, ptr %kernel, 1
  %job.2 = insertvalue %Job %job.1, i64 %frame, 2
  %job.3 = insertvalue %Job %job.2, i64 %scratch, 3
  %job.4 = insertvalue %Job %job.3, i64 %stride, 4
  %job.5 = insertvalue %Job %job.4, i64 %tiles, 5
  %job.6 = insertvalue %Job %job.5, i64 %part, 6
  %job.7 = insertvalue %Job %job.6, ptr %counter, 7
  store %Job %job.7, ptr %job
  br i1 %is_shared, label %share, label %finish
share:
  call void %parallel_for(ptr %pool, i64 %seats, ptr @runtime.work, ptr %job)
  br label %finish
finish:
  ; This does all the work if there is no pool, and finds none left if there is.
  call void @runtime.work(ptr %job, i64 0)
  br i1 %has_scratch, label %release, label %done
release:
  call void @opsmith_free(i64 %scratch)
  br label %done
done:
  %running = call i64 @opsmith_running()
  ret i64 %running
}
