; The call that this thread works for, in a thread-local variable.

@runtime.current = internal thread_local global ptr null

; Makes `call` that of this thread, and returns the one before. A pool may nest them.
define internal ptr @runtime.enter(ptr %call) {
  %current = call ptr @llvm.threadlocal.address(ptr @runtime.current)
  %outer = load ptr, ptr %current
  store ptr %call, ptr %current
  ret ptr %outer
}

define internal ptr @runtime.call() {
  %current = call ptr @llvm.threadlocal.address(ptr @runtime.current)
  %call = load ptr, ptr %current
  ret ptr %call
}
