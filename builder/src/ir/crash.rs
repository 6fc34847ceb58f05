//! A command's last resort against the signals that would end it without a word.

use mlir_sys::{MlirContext, MlirLlvmThreadPool, mlirContextSetThreadPool};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{LazyLock, Mutex};

unsafe extern "C" {
    fn opsmithCreateThreadPool(before_each_task: extern "C" fn()) -> MlirLlvmThreadPool;
}

/// Room for the handler, and for the registers that the system saves.
const SPARE_STACK_BYTES: usize = 1 << 16;

const SIGNALS: [c_int; 6] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGTRAP,
];

/// What the handler says. Threads may end their work in any order, so no message is ever freed.
static MESSAGE: AtomicPtr<String> = AtomicPtr::new(std::ptr::null_mut());

/// The handlers that were there before, which it puts back.
struct Replaced([libc::sigaction; SIGNALS.len()]);

impl Drop for Replaced {
    fn drop(&mut self) {
        self.0 = install(self.0);
    }
}

/// Runs `work`. If the process crashes meanwhile, it writes `message` to standard error and ends
/// with status 1. Nothing can go on safely after a crash, so this is only for a command.
///
/// Where calls nest, the innermost message counts.
pub fn exit_on_crash<T>(message: String, work: impl FnOnce() -> T) -> T {
    // Handlers belong to the process, so the first caller's serve any others.
    static TURN: Mutex<()> = Mutex::new(());
    let outer = MESSAGE.swap(Box::into_raw(Box::new(message)), Ordering::SeqCst);
    let Ok(_turn) = TURN.try_lock() else {
        let result = work();
        if !outer.is_null() {
            MESSAGE.store(outer, Ordering::SeqCst);
        }
        return result;
    };
    // SAFETY: All zeros are an action with no flags and an empty mask.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = report as extern "C" fn(c_int) as usize;
    // Rust gives its threads a spare stack, on which the handler can report an overflow.
    action.sa_flags = libc::SA_ONSTACK;
    let _replaced = Replaced(install([action; SIGNALS.len()]));
    work()
}

/// In a command, gives `context` threads on which an overflow of the stack can be reported. MLIR's
/// own have no spare stack.
///
/// # Safety
///
/// The context must be live, with its threading off and no other thread in it.
pub(super) unsafe fn guard_threads(context: MlirContext) {
    // Contexts only borrow it, so it is never freed.
    static POOL: LazyLock<AtomicPtr<c_void>> = LazyLock::new(|| {
        // SAFETY: The function may be called on any thread.
        AtomicPtr::new(unsafe { opsmithCreateThreadPool(give_spare_stack) }.ptr)
    });
    if !MESSAGE.load(Ordering::SeqCst).is_null() {
        let ptr = POOL.load(Ordering::SeqCst);
        // SAFETY: The caller vouches for the context, and the pool outlives it.
        unsafe { mlirContextSetThreadPool(context, MlirLlvmThreadPool { ptr }) }
    }
}

extern "C" fn give_spare_stack() {
    // SAFETY: All zeros are a `stack_t`, and the memory is never freed or used for anything else.
    unsafe {
        let mut stack: libc::stack_t = std::mem::zeroed();
        libc::sigaltstack(std::ptr::null(), &mut stack);
        if stack.ss_flags & libc::SS_DISABLE != 0 {
            stack.ss_sp = vec![0u8; SPARE_STACK_BYTES].leak().as_mut_ptr().cast();
            (stack.ss_size, stack.ss_flags) = (SPARE_STACK_BYTES, 0);
            libc::sigaltstack(&stack, std::ptr::null_mut());
        }
    }
}

/// Makes a write past the limit on the size of files fail, where it would end the process.
pub fn survive_file_size_limit() {
    // SAFETY: No code runs for a signal that is ignored.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Installs an action for each signal, and gives those that they replace.
fn install(mut actions: [libc::sigaction; SIGNALS.len()]) -> [libc::sigaction; SIGNALS.len()] {
    for (signal, action) in SIGNALS.into_iter().zip(&mut actions) {
        let new = *action;
        // SAFETY: The action is `report`, or one that this call gave earlier.
        unsafe { libc::sigaction(signal, &new, action) };
    }
    actions
}

extern "C" fn report(_: c_int) {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: A message is stored before the handler is installed, and a handler may call these functions.
    unsafe {
        // Several threads may crash at once, and the first ends the process.
        while IS_REPORTED.swap(true, Ordering::SeqCst) {
            libc::pause();
        }
        super::leftovers::remove_all();
        let message = &*MESSAGE.load(Ordering::SeqCst);
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1);
    }
}
