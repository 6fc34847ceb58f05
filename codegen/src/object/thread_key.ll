; The call that this thread works for, under a key of the C library.

declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_key_delete(i32 signext)
declare ptr @pthread_getspecific(i32 signext)
declare i32 @pthread_setspecific(i32 signext, ptr)
declare void @abort()

; It is -1 until the first call.
@runtime.made_key = internal global i32 -1

; Without a key, or room for its value, there is nowhere to note a failure.
define internal void @runtime.insist(i32 %error) {
  %succeeded = icmp eq i32 %error, 0
  br i1 %succeeded, label %done, label %failed
failed:
  call void @abort()
  unreachable
done:
  ret void
}

define internal i32 @runtime.key() {
  %place = alloca i32
  %known = load atomic i32, ptr @runtime.made_key acquire, align 4
  %is_first = icmp eq i32 %known, -1
  br i1 %is_first, label %make, label %done
done:
  ret i32 %known
make:
  %error = call i32 @pthread_key_create(ptr %place, ptr null)
  call void @runtime.insist(i32 %error)
  %own = load i32, ptr %place
  %race = cmpxchg ptr @runtime.made_key, i32 -1, i32 %own acq_rel acquire
  %has_won = extractvalue { i32, i1 } %race, 1
  br i1 %has_won, label %won, label %lost
won:
  ret i32 %own
lost:
  call i32 @pthread_key_delete(i32 signext %own)
  %other = extractvalue { i32, i1 } %race, 0
  ret i32 %other
}

; Makes `call` that of this thread, and returns the one before. A pool may nest them.
define internal ptr @runtime.enter(ptr %call) {
  %outer = call ptr @runtime.call()
  %key = call i32 @runtime.key()
  %error = call i32 @pthread_setspecific(i32 signext %key, ptr %call)
  call void @runtime.insist(i32 %error)
  ret ptr %outer
}

define internal ptr @runtime.call() {
  %key = call i32 @runtime.key()
  %call = call ptr @pthread_getspecific(i32 signext %key)
  ret ptr %call
}
