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
        // SAFETY: The context is live, and unless it is shared no other thread is in it.
        let switches = wanted && !self.is_shared && !unsafe { opsmithIsThreaded(self.raw) };
        if switches {
            // SAFETY: As above, and its threading is off.
            unsafe { super::crash::guard_threads(self.raw) };
        }
        // SAFETY: As above.
        let switch =
            |on| switches.then(|| unsafe { mlirContextEnableMultithreading(self.raw, on) });
        switch(true);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        switch(false);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

type Work<'w> = dyn for<'f> Fn(&Builder<'f>, Op<'f>) -> Result<()> + Sync + 'w;

impl Module<'_> {
    /// The names of the functions that are called.
    pub(crate) fn callees(&self) -> FxHashSet<String> {
        let callee = |op: Op| op.attribute("callee")?.as_text().map(String::from);
        self.read(|body| {
            let calls = body
                .ops()
                .flat_map(Op::walk)
                .filter(|op| op.name() == "func.call");
            calls.filter_map(callee).collect()
        })
    }

    /// Runs `work` on each `func.func` with a body, in a module that verifies. The error is that of
    /// the first function that fails.
    pub(crate) fn each_function(&mut self, threads: bool, work: &Work) -> Result<()> {
        let context = self.context;
        let mut taken = Restore(Vec::new());
        self.edit(|builder| {
            let mut pending: Vec<_> = builder
                .block()
                .into_iter()
                .flat_map(|block| block.ops())
                .collect();
            pending.reverse();
            while let Some(op) = pending.pop() {
                if let (Some(block), "func.func", Some(_)) = (op.block(), op.name(), op.body(0)) {
                    let next = op.next().map_or(ffi::NO_OP, |next| next.raw);
                    // SAFETY: The op is in a block, and `taken` owns it from now on.
                    unsafe { mlirOperationRemoveFromParent(op.raw) };
                    taken.0.push(Taken {
                        function: op.raw,
                        block: block.raw,
                        next,
                    });
                } else {
                    pending.extend(
                        op.blocks()
                            .flat_map(|block| block.ops())
                            .collect::<Vec<_>>()
                            .into_iter()
                            .rev(),
                    );
                }
            }
        });
        let run = |taken: &Taken| {
            // SAFETY: The function is live.
            let context = Context::shared(unsafe { mlirOperationGetContext(taken.function) });
            let (session, function) = (Session::new(&context), Op::wrap(taken.function));
            let builder = Builder::detached(&session).located(function.location());
            work(
                &function
                    .body(0)
                    .map_or(builder, |body| builder.at_start(body)),
                function,
            )
        };
        let is_parallel = threads && taken.0.len() > 1;
        if is_parallel {
            // SAFETY: The context is live. Loading a dialect later would race with the other threads.
            unsafe { mlirContextLoadAllAvailableDialects(context.raw) };
        }
        // SAFETY: The context is live.
        let is_locked = || unsafe { opsmithIsThreaded(context.raw) };
        context.with_threading(is_parallel, || match is_parallel && is_locked() {
            true => taken
                .0
                .par_iter()
                .find_map_first(|taken| run(taken).err())
                .map_or(Ok(()), Err),
            false => taken.0.iter().try_for_each(run),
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
