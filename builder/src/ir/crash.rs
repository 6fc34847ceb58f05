//! A command's last resort against the signals that would end it without a word.

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering};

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
    // SAFETY: A message is stored before the handler is installed, and a handler may call both functions.
    unsafe {
        let message = &*MESSAGE.load(Ordering::SeqCst);
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(1);
    }
}
