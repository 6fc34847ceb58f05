//! What compiled code calls while it runs: memory, failure and threads.
//!
//! Nothing here may panic, since the caller is machine code that cannot unwind.

use crate::abi::data::ALIGNMENT;
use crate::abi::services::{LEAST_PARALLEL_WORK, Service};
use crate::{KernelProfile, Parameter};
use opsmith_builder::half::bf16;
use opsmith_runtime::arena::Arena;
use opsmith_runtime::buffer::Buffer;
use opsmith_runtime::team::{Team, pool_size};
use std::cell::Cell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const PAGE: usize = 4096;

/// The failure code of a call that has not failed.
const RUNNING: usize = usize::MAX;

/// Where a result goes.
pub enum Slot {
    /// Memory that the runtime allocates once the size is known.
    Owned(Option<Buffer>),
    /// The caller's memory, by address and size.
    Lent(usize, usize),
}

/// One call in progress.
pub struct Call<'a> {
    parameters: &'a [Parameter],
    threads: Option<NonZeroUsize>,
    team: &'a Team,
    profile: Option<&'a Mutex<Vec<KernelProfile>>>,
    failure: AtomicUsize,
    memory: Mutex<(&'a mut Arena, &'a mut [Slot])>,
}

thread_local! {
    static CURRENT: Cell<*const Call<'static>> = const { Cell::new(std::ptr::null()) };
}

impl<'a> Call<'a> {
    pub fn new(
        parameters: &'a [Parameter],
        threads: Option<NonZeroUsize>,
        (arena, team): &'a mut (Arena, Team),
        profile: Option<&'a Mutex<Vec<KernelProfile>>>,
        slots: &'a mut [Slot],
    ) -> Self {
        Self {
            parameters,
            threads,
            team,
            profile,
            failure: RUNNING.into(),
            memory: Mutex::new((arena, slots)),
        }
    }

    /// Runs `code`, which must not unwind, as part of this call. Returns the failure code, if any.
    pub fn enter(&self, code: impl FnOnce()) -> Option<usize> {
        // An external function may make another call.
        let outer = CURRENT.replace(std::ptr::from_ref(self).cast());
        code();
        CURRENT.set(outer);
        Some(self.failure.load(Relaxed)).filter(|&code| code != RUNNING)
    }

    fn memory(&self) -> MutexGuard<'_, (&'a mut Arena, &'a mut [Slot])> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn with_call<T>(work: impl FnOnce(&Call) -> T) -> T {
    // SAFETY: Compiled code runs only inside `Call::enter`, which keeps the call alive.
    work(unsafe { &*CURRENT.get() })
}

/// Each function that compiled code may need, by name.
pub fn symbols<'a>() -> impl Iterator<Item = (&'a str, *const ())> {
    let services = Service::ALL.map(|service| (service.declaration().0, address(service)));
    services
        .into_iter()
        .chain([("__truncsfbf2", truncate_to_bf16 as _)])
}

/// LLVM calls this even to move a `bf16` on most CPUs, and libgcc has it only since version 13. The
/// result is in the low bits of a float register.
extern "C" fn truncate_to_bf16(single: f32) -> f32 {
    f32::from_bits(bf16::from_f32(single).to_bits().into())
}

fn address(service: Service) -> *const () {
    match service {
        Service::Allocate => allocate as _,
        Service::Free => free as _,
        Service::Result => result as _,
        Service::Fail => fail as _,
        Service::Running => running as _,
        Service::Launch => launch as _,
    }
}

extern "C" fn allocate(bytes: usize) -> usize {
    with_call(|call| {
        call.memory()
            .0
            .allocate(bytes)
            .map_or(0, <*mut u8>::expose_provenance)
    })
}

extern "C" fn free(address: usize) {
    with_call(|call| call.memory().0.free(address));
}

extern "C" fn result(position: usize, bytes: usize) -> usize {
    with_call(|call| match &mut call.memory().1[position] {
        Slot::Lent(address, size) => {
            if *size == bytes {
                *address
            } else {
                0
            }
        }
        Slot::Owned(buffer) => {
            *buffer = Buffer::of(call.parameters[position].r#type.element, bytes);
            buffer
                .as_ref()
                .map_or(0, |buffer| buffer.pointer().expose_provenance())
        }
    })
}

extern "C" fn fail(code: usize) {
    with_call(|call| {
        call.failure
            .compare_exchange(RUNNING, code, Relaxed, Relaxed)
            .ok()
    });
}

extern "C" fn running() -> usize {
    with_call(|call| (call.failure.load(Relaxed) == RUNNING).into())
}

/// A kernel takes its frame, its scratch memory, and the range of tiles to compute.
type Kernel = unsafe extern "C" fn(usize, usize, usize, usize);

/// Tiles are independent, so the result does not depend on the number of threads.
extern "C" fn launch(
    kernel: Kernel,
    frame: usize,
    tiles: usize,
    scratch_bytes: usize,
    work: usize,
    number: usize,
    operations: usize,
) -> usize {
    with_call(|call| {
        let start = call.profile.map(|profile| (profile, Instant::now()));
        // To ask for the size of the pool starts it.
        let threads = match call.threads.map(NonZeroUsize::get) {
            _ if work < LEAST_PARALLEL_WORK || tiles < 2 => 1,
            Some(1) => 1,
            Some(most) => most.min(pool_size() + 1).min(tiles),
            None => pool_size().max(1).min(tiles),
        };
        // Pages apart, so that no thread's prefetching takes the lines of another.
        let stride = scratch_bytes.next_multiple_of(if threads > 1 { PAGE } else { 1 });
        let scratch = if stride == 0 {
            ALIGNMENT
        } else {
            allocate(stride.saturating_mul(threads))
        };
        if scratch == 0 {
            return 0;
        }
        let compute = |seat: usize, tiles: Range<usize>| {
            if !tiles.is_empty() && running() != 0 {
                // SAFETY: The code that asks for this launch has filled the frame, and waits for it.
                // Each thread has a seat of its own, and so its own scratch memory.
                unsafe { kernel(frame, scratch + seat * stride, tiles.start, tiles.end) }
            }
        };
        match threads {
            1 => compute(0, 0..tiles),
            _ => call.team.share(threads, tiles, &|seat, tiles| {
                _ = call.enter(|| compute(seat, tiles))
            }),
        }
        if stride != 0 {
            free(scratch);
        }
        if let Some((profile, start)) = start {
            profile.lock().unwrap_or_else(PoisonError::into_inner)[number]
                .add(start.elapsed(), operations);
        }
        running()
    })
}
