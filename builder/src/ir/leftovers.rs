//! What a command must not leave behind when a signal ends it.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, Once, PoisonError};

const INTERRUPTIONS: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

/// A handler only tries this lock, and leaves its work to whoever holds it.
static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

/// The signal that is to end the process, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// Something to do away with if the process is interrupted or crashes.
#[derive(Clone, PartialEq)]
pub enum Leftover {
    /// A temporary file.
    File(CString),
    /// A child process, by its id.
    Child(u32),
}

impl Leftover {
    /// The file at `path`.
    pub fn file(path: &Path) -> Self {
        // No file has a NUL in its name.
        Self::File(CString::new(path.as_os_str().as_bytes()).unwrap_or_default())
    }

    fn remove(&self) {
        // SAFETY: The name ends with a NUL, and a handler may call all three functions.
        unsafe {
            match *self {
                Self::File(ref name) => libc::unlink(name.as_ptr()),
                Self::Child(id) => {
                    libc::kill(id.cast_signed(), libc::SIGTERM);
                    libc::waitpid(id.cast_signed(), std::ptr::null_mut(), 0)
                }
            };
        }
    }
}

/// Runs `change` on the list of leftovers. An interruption meanwhile takes effect afterwards, so a
/// file and its entry come and go as one. Calls must not nest.
pub fn change_leftovers<T>(change: impl FnOnce(&mut Vec<Leftover>) -> T) -> T {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| INTERRUPTIONS.into_iter().for_each(catch));
    let result = change(&mut LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner));
    // The handler must see the lock free, or else this thread must see its signal.
    std::sync::atomic::fence(SeqCst);
    match PENDING.load(SeqCst) {
        0 => {}
        signal => interrupt(signal),
    }
    result
}

/// Does away with all, the newest first, for a process that is about to end. Nothing can be added
/// afterwards. It gives `false`, and does nothing, while the list is being changed.
pub(super) fn remove_all() -> bool {
    let Ok(leftovers) = LEFTOVERS.try_lock() else {
        return false;
    };
    leftovers.iter().rev().for_each(Leftover::remove);
    std::mem::forget(leftovers);
    true
}

/// A signal that is ignored, as under `nohup`, or that the program handles itself, stays so.
fn catch(signal: c_int) {
    // SAFETY: All zeros are an action with an empty mask, and `interrupt` is fit to be a handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        if action.sa_sigaction == libc::SIG_DFL {
            action.sa_sigaction = interrupt as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_NODEFER | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Ends the process by the same signal, so that a shell can tell why it ended.
extern "C" fn interrupt(signal: c_int) {
    PENDING.store(signal, SeqCst);
    std::sync::atomic::fence(SeqCst);
    if remove_all() {
        // SAFETY: A handler may call all three functions.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            // The first process of a container outlives its own signal.
            libc::_exit(128 + signal);
        }
    }
}
