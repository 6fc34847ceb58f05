//! Runs code on the functions of a module, on several threads.
//!
//! Each function is taken out of the module meanwhile, so that no handle leads from it to IR that
//! another thread is changing.

use super::session::Session;
use super::{Builder, Context, Module, Op, ffi};
use crate::Result;
use mlir_sys::*;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

unsafe extern "C" {
    fn opsmithIsThreaded(context: MlirContext) -> bool;
}

/// A function that is in no block, and where it goes back.
struct Taken {
    function: MlirOperation,
    block: MlirBlock,
    next: MlirOperation,
}

// SAFETY: One thread at a time works on a function, which uses no value from outside it. Threads
// share only the context, which locks itself while threading is on.
unsafe impl Sync for Taken {}

/// Puts the functions back, even if rayon passes on a panic.
struct Restore(Vec<Taken>);

impl Drop for Restore {
    fn drop(&mut self) {
        for taken in self.0.iter().rev() {
            // SAFETY: From the last to the first, each `next` is null or back in its block.
            unsafe { mlirBlockInsertOwnedOperationBefore(taken.block, taken.next, taken.function) }
        }
    }
}

impl Context {
    /// Runs `work` with MLIR's own threading on. It is otherwise left off, which spares each new
    /// type and attribute a lock.
    pub(crate) fn with_threading<T>(&self, wanted: bool, work: impl FnOnce() -> T) -> T {
        // SAFETY: The context is live.
        if !wanted || self.is_shared || unsafe { opsmithIsThreaded(self.raw) } {
            return work();
        }
        // SAFETY: The context is live, its threading is off, and no other thread is in it.
        unsafe {
            super::crash::guard_threads(self.raw);
            mlirContextEnableMultithreading(self.raw, true);
        }
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        // SAFETY: The context is live, and the threads have left it.
        unsafe { mlirContextEnableMultithreading(self.raw, false) };
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

type Work<'w> = dyn for<'f> Fn(&Builder<'f>, Op<'f>) -> Result<()> + Sync + 'w;

impl Module<'_> {
    /// The names of the functions that are called.
    pub(crate) fn callees(&self) -> FxHashSet<String> {
        let callee = |op: Op| op.attribute("callee")?.as_text().map(String::from);
        let is_call = |op: &Op| op.name() == "func.call";
        self.read(|body| body.walk().filter(is_call).filter_map(callee).collect())
    }

    /// Runs `work` on each `func.func` with a body, in a module that verifies. The error is that of
    /// the first function that fails.
    pub(crate) fn each_function(&mut self, threads: bool, work: &Work) -> Result<()> {
        let context = self.context;
        let mut taken = Restore(Vec::new());
        self.symbols = None;
        let mut pending = vec![Op::wrap(self.op())];
        while let Some(op) = pending.pop() {
            if let (Some(block), "func.func", Some(_)) = (op.block(), op.name(), op.body(0)) {
                let (function, block) = (op.raw, block.raw);
                let next = op.next().map_or(ffi::NO_OP, |next| next.raw);
                // SAFETY: The op is in a block, `&mut` shows that no other handle on it exists, and
                // `taken` owns it from now on.
                unsafe { mlirOperationRemoveFromParent(function) };
                taken.0.push(Taken {
                    function,
                    block,
                    next,
                });
            } else {
                let first = pending.len();
                pending.extend(op.blocks().flat_map(|block| block.ops()));
                pending[first..].reverse();
            }
        }
        let run = |taken: &Taken| {
            // SAFETY: The function is live.
            let context = Context::shared(unsafe { mlirOperationGetContext(taken.function) });
            let (session, function) = (Session::new(&context), Op::wrap(taken.function));
            let builder = Builder::detached(&session).located(function.location());
            let start = function.body(0).map(|body| builder.at_start(body));
            work(&start.unwrap_or(builder), function)
        };
        let is_parallel = threads && taken.0.len() > 1;
        if is_parallel {
            // SAFETY: The context is live. Loading a dialect later would race with the other threads.
            unsafe { mlirContextLoadAllAvailableDialects(context.raw) };
        }
        context.with_threading(is_parallel, || {
            // SAFETY: The context is live.
            let failure = if is_parallel && unsafe { opsmithIsThreaded(context.raw) } {
                taken.0.par_iter().find_map_first(|taken| run(taken).err())
            } else {
                taken.0.iter().find_map(|taken| run(taken).err())
            };
            failure.map_or(Ok(()), Err)
        })
    }
}

/// Runs `work` on a new thread, and waits for it.
///
/// # Safety
///
/// Nothing that `work` holds or returns may be tied to the thread that made it.
pub(super) unsafe fn elsewhere<T>(work: impl FnOnce() -> T) -> T {
    struct Sent<T>(T);

    // SAFETY: The caller vouches for the value, and only one of the two threads runs at a time.
    unsafe impl<T> Send for Sent<T> {}

    let work = Sent(work);
    let run = move || Sent({ work }.0());
    match std::thread::scope(|scope| scope.spawn(run).join()) {
        Ok(result) => result.0,
        Err(panic) => std::panic::resume_unwind(panic),
    }
}
