//! A large module takes a while to compile, so whoever waits can be told how far it has come.

use std::cell::RefCell;
use std::sync::mpsc::Sender;

/// A part of compilation. They come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Ops are lowered to linalg, and guarded.
    Checking,
    /// Generics are joined, and weights are packed.
    Fusing,
    /// Tensors become buffers.
    Buffers,
    /// Generics become vector loops.
    Kernels,
    /// All is converted to the LLVM dialect.
    Lowering,
    /// LLVM compiles that.
    MachineCode,
}

thread_local! {
    static WATCHER: RefCell<Option<Sender<Stage>>> = const { RefCell::new(None) };
}

impl Stage {
    /// How many there are.
    pub const COUNT: usize = Self::MachineCode as usize + 1;

    pub(crate) fn begin(self) {
        // An op may be compiled while its thread ends, when no watcher is left.
        WATCHER
            .try_with(|watcher| watcher.borrow().as_ref()?.send(self).ok())
            .ok();
    }
}

/// Runs `work`, and sends `watcher` each stage that this thread begins meanwhile. It then drops `watcher`.
pub fn watch<T>(watcher: Sender<Stage>, work: impl FnOnce() -> T) -> T {
    struct Outer(Option<Sender<Stage>>);
    impl Drop for Outer {
        fn drop(&mut self) {
            WATCHER.set(self.0.take());
        }
    }
    let _outer = Outer(WATCHER.replace(Some(watcher)));
    work()
}
