//! The host of code that is compiled into this process: Rust's allocator, and rayon's threads.

mod buffer;
mod team;

pub use buffer::{Buffer, Pages};

use crate::portable::arena::Arena;
use crate::portable::call::{self, Host};
use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};
use team::{Team, pool_size};

/// Where a result goes.
pub enum Slot {
    /// Memory that is still to be allocated, with this alignment.
    Wanted(usize),
    /// The memory of an earlier result, which serves again if it has the right size.
    Spare(Buffer),
    /// Memory that the call has allocated.
    Owned(Buffer),
    /// The caller's memory, by address and size.
    Lent(usize, usize),
}

/// The temporaries and the helpers that one call leaves for the next.
#[derive(Default)]
pub struct Workspace {
    arena: Arena<Pages>,
    team: Team,
}

impl Workspace {
    /// Lends `work` that of this thread. It needs no lock, and the helpers that one op has woken serve the next.
    #[inline]
    pub fn of_thread<R>(mut work: impl FnMut(&mut Self) -> R) -> R {
        thread_local! {
            static OWN: RefCell<Workspace> = RefCell::default();
        }
        match OWN.try_with(|own| own.try_borrow_mut().map(|mut own| work(&mut own))) {
            Ok(Ok(outcome)) => outcome,
            // The thread is ending, or is inside another call.
            _ => work(&mut Self::default()),
        }
    }
}

/// The functions that compiled code calls, in the order of the code generator's `Service::ALL`.
pub const SERVICES: [*const (); 6] = [
    call::allocate::<Process> as _,
    call::free::<Process> as _,
    call::result::<Process> as _,
    call::fail::<Process> as _,
    call::running::<Process> as _,
    call::launch::<Process> as _,
];

/// `message`, and then `wording` with the numbers of a failure in place of `$0` and `$1`.
pub fn explain(message: &str, wording: &str, numbers: [isize; 2]) -> String {
    let [left, right] = numbers.map(|number| match number {
        isize::MIN => format!("{number} or less"),
        isize::MAX => format!("{number} or more"),
        _ => number.to_string(),
    });
    let numbers = wording.replace("$0", &left).replace("$1", &right);
    format!("{message}: {numbers}")
}

/// The host of one call.
pub struct Process<'a> {
    /// What an earlier call has left.
    pub workspace: &'a mut Workspace,
    /// Where each result goes.
    pub slots: &'a mut [Slot],
    /// The most threads to use, unless that is as many as the pool has.
    pub threads: Option<NonZeroUsize>,
    /// Takes the number, the time and the operations of each launch. It must not panic.
    pub profiler: Option<&'a dyn Fn(usize, Duration, usize)>,
}

thread_local! {
    static CURRENT_CALL: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

// SAFETY: A slot's memory has the size that is asked for, and a team gives out each seat once.
unsafe impl Host for Process<'_> {
    type Heap = Pages;

    #[inline]
    fn current_call() -> *const () {
        CURRENT_CALL.get()
    }

    #[inline]
    fn set_current_call(call: *const ()) {
        CURRENT_CALL.set(call);
    }

    fn arena(&mut self) -> &mut Arena<Pages> {
        &mut self.workspace.arena
    }

    fn result(&mut self, position: usize, bytes: usize) -> Option<usize> {
        let slot = self.slots.get_mut(position)?;
        if let Slot::Spare(spare) = slot {
            let wanted = Slot::Wanted(spare.alignment());
            if let Slot::Spare(spare) = std::mem::replace(slot, wanted)
                && spare.bytes() == bytes
            {
                *slot = Slot::Owned(spare);
            }
        }
        if let Slot::Wanted(alignment) = *slot {
            *slot = Slot::Owned(Buffer::new(bytes, alignment)?);
        }
        match slot {
            Slot::Owned(buffer) if buffer.bytes() == bytes => {
                Some(buffer.pointer().expose_provenance())
            }
            Slot::Lent(address, size) if *size == bytes => Some(*address),
            _ => None,
        }
    }

    fn threads(&self) -> usize {
        match self.threads.map(NonZeroUsize::get) {
            Some(1) => 1,
            Some(most) => most.min(pool_size() + 1),
            None => pool_size(),
        }
    }

    fn fill_seats(&self, seats: usize, work: &(dyn Fn(usize) + Sync)) {
        self.workspace.team.fill_seats(seats, work);
    }

    fn profile(&self, launch: usize, operations: usize, compute: impl FnOnce()) {
        let Some(profiler) = self.profiler else {
            return compute();
        };
        let start = Instant::now();
        compute();
        profiler(launch, start.elapsed(), operations);
    }
}
