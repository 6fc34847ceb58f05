//! A call in progress, and the services that its code asks for: memory, failure and threads.
//!
//! Each service takes and returns machine words, and finds its call through the thread. So it may be
//! used only by code that [`run`] has entered with the same host. A kernel may run on any thread, and
//! uses only [`fail`] and [`running`]. That is why the memory of a call needs no lock.
#![allow(
    clippy::missing_safety_doc,
    reason = "the services share the contract above"
)]

use super::arena::{ALIGNMENT, Arena, Heap};
use super::tiles::{self, Share};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{mem, ptr, slice};

/// Below about this many vector instructions, waking a thread costs more than it saves.
pub const LEAST_PARALLEL_WORK: usize = 60_000;

const PAGE: usize = 4096;

/// The failure code of a call that has not failed.
const RUNNING: usize = usize::MAX;

/// A public function, which finds its arguments in a frame of words.
pub type Entry = unsafe extern "C" fn(frame: *mut usize);

type Kernel = unsafe extern "C" fn(frame: usize, scratch: usize, first_tile: usize, end: usize);

/// What a call needs from the system that it runs on.
///
/// # Safety
///
/// Each method must do as it says, since compiled code relies on it.
pub unsafe trait Host {
    /// Where temporaries come from.
    type Heap: Heap;

    /// What this thread last gave to [`set_current_call`](Self::set_current_call), or null.
    fn current_call() -> *const ();

    /// Notes which call this thread works for.
    fn set_current_call(call: *const ());

    /// The temporaries of the call.
    fn arena(&mut self) -> &mut Arena<Self::Heap>;

    /// The address of memory for the result at `position`, if there is any.
    fn result(&mut self, position: usize, bytes: usize) -> Option<usize>;

    /// How many threads a kernel may use.
    fn threads(&self) -> usize;

    /// Calls `work` for one seat or more, on any threads but never two in one seat, and waits for all.
    fn fill_seats(&self, seats: usize, work: &(dyn Fn(usize) + Sync));

    /// Calls `compute`, which does that many operations for the launch with that number.
    fn profile(&self, _launch: usize, _operations: usize, compute: impl FnOnce()) {
        compute();
    }
}

/// The first check of a call that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Which check it is.
    pub code: usize,
    /// What it compared.
    pub numbers: [isize; 2],
}

struct Call<H> {
    host: *mut H,
    code: AtomicUsize,
    numbers: [AtomicUsize; 2],
}

// SAFETY: Only the thread that began the call uses the host.
unsafe impl<H> Sync for Call<H> {}

impl<H: Host> Call<H> {
    unsafe fn current<'a>() -> &'a Self {
        // SAFETY: A service runs only inside `enter`, which keeps the call alive.
        unsafe { &*H::current_call().cast() }
    }

    /// An external function, or a pool that runs other tasks while it waits, may nest calls.
    fn enter(&self, code: impl FnOnce()) {
        let outer = H::current_call();
        H::set_current_call(ptr::from_ref(self).cast());
        code();
        H::set_current_call(outer);
    }

    fn is_running(&self) -> bool {
        self.code.load(Relaxed) == RUNNING
    }
}

/// The host of the current call, which no other service is using.
unsafe fn host<'a, H: Host>() -> &'a mut H {
    // SAFETY: `run` has borrowed the host, and only its thread gets here, in one service at a time.
    unsafe { &mut *Call::<H>::current().host }
}

/// Calls `entry` with the services of `host`, and then takes back the temporaries that it leaves.
///
/// # Safety
///
/// `frame` must hold what `entry` expects, and `entry` must use the services as this module says.
pub unsafe fn run<H: Host>(host: &mut H, entry: Entry, frame: *mut usize) -> Result<(), Failure> {
    let call = Call::<H> {
        host,
        code: RUNNING.into(),
        numbers: Default::default(),
    };
    // SAFETY: The caller vouches for it.
    call.enter(|| unsafe { entry(frame) });
    host.arena().recycle();
    match call.code.into_inner() {
        RUNNING => Ok(()),
        code => Err(Failure {
            code,
            numbers: call.numbers.map(|number| number.into_inner() as isize),
        }),
    }
}

/// The address of a new temporary, or zero if there is no such memory.
pub unsafe extern "C" fn allocate<H: Host>(bytes: usize) -> usize {
    // SAFETY: This is a service.
    unsafe { host::<H>() }.arena().allocate(bytes).unwrap_or(0)
}

/// Takes a temporary back.
pub unsafe extern "C" fn free<H: Host>(address: usize) {
    // SAFETY: This is a service.
    unsafe { host::<H>() }.arena().free(address);
}

/// The address of the memory for a result, or zero if there is none.
pub unsafe extern "C" fn result<H: Host>(position: usize, bytes: usize) -> usize {
    // SAFETY: This is a service.
    unsafe { host::<H>() }.result(position, bytes).unwrap_or(0)
}

/// Notes that a check has failed on two numbers. Only the first failure of a call counts.
pub unsafe extern "C" fn fail<H: Host>(code: usize, left: usize, right: usize) {
    // SAFETY: This is a service.
    let call = unsafe { Call::<H>::current() };
    if call
        .code
        .compare_exchange(RUNNING, code, Relaxed, Relaxed)
        .is_ok()
    {
        call.numbers[0].store(left, Relaxed);
        call.numbers[1].store(right, Relaxed);
    }
}

/// Zero once the call has failed.
pub unsafe extern "C" fn running<H: Host>() -> usize {
    // SAFETY: This is a service.
    unsafe { Call::<H>::current() }.is_running().into()
}

/// Has `kernel` compute each of `tiles`. Returns zero if the call has failed, or memory is refused.
///
/// Tiles are independent, so the result does not depend on the number of threads.
pub unsafe extern "C" fn launch<H: Host>(
    kernel: usize,
    frame: usize,
    tiles: usize,
    scratch_bytes: usize,
    work: usize,
    number: usize,
    operations: usize,
) -> usize {
    // SAFETY: This is a service, and its caller gives the address of a kernel.
    let (call, host, kernel) = unsafe {
        let kernel = mem::transmute::<*const (), Kernel>(ptr::with_exposed_provenance(kernel));
        (Call::<H>::current(), host::<H>(), kernel)
    };
    // To ask for the number of threads may start them.
    let is_large = work >= LEAST_PARALLEL_WORK && tiles > 1;
    let seats = if is_large {
        host.threads().min(tiles).max(1)
    } else {
        1
    };
    // Each seat has scratch memory, and the shares follow. Seats are pages apart, so that no thread's
    // prefetching takes the lines of another.
    let (stride, share_bytes) = match seats {
        1 => (scratch_bytes, 0),
        _ => (
            scratch_bytes.saturating_add(PAGE - 1) / PAGE * PAGE,
            size_of::<Share>(),
        ),
    };
    let bytes = stride.saturating_add(share_bytes).saturating_mul(seats);
    let memory = if bytes == 0 {
        Some(ALIGNMENT)
    } else {
        host.arena().allocate(bytes)
    };
    let Some(memory) = memory else { return 0 };
    let compute = |seat: usize, tiles: Range<usize>| {
        if !tiles.is_empty() && call.is_running() {
            // SAFETY: The code that asks for this launch has filled the frame, and waits for it.
            // Each thread has a seat of its own, and so its own scratch memory.
            unsafe { kernel(frame, memory + seat * stride, tiles.start, tiles.end) }
        }
    };
    host.profile(number, operations, || {
        if seats == 1 {
            return compute(0, 0..tiles);
        }
        let shares = ptr::with_exposed_provenance_mut::<Share>(memory + seats * stride);
        // SAFETY: The memory has aligned room for a share for each seat, and each is written first.
        let shares = unsafe {
            for seat in 0..seats {
                shares.add(seat).write(Share::new(tiles, seat, seats));
            }
            slice::from_raw_parts(shares, seats)
        };
        let work = |seat| call.enter(|| tiles::work(shares, seat, |tiles| compute(seat, tiles)));
        host.fill_seats(seats, &work);
    });
    if bytes != 0 {
        host.arena().free(memory);
    }
    call.is_running().into()
}
