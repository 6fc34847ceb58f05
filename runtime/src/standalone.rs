//! The host of an object file: nothing but libc, and the threads that the caller lends.
//!
//! This is a crate of its own, which `make runtime` compiles to `standalone.bc` for all targets at
//! once. So a function that C sees takes only words and pointers, which all targets pass alike.
//! `object/support.rs` in the code generator calls the exports, and vouches for what it passes.
#![no_std]
#![allow(unsafe_code)]

#[allow(dead_code, reason = "only the JIT reports the numbers of a failure")]
mod portable;

use core::ptr::{self, NonNull};
use core::slice;
use core::sync::atomic::{AtomicIsize, Ordering};
use portable::arena::{Arena, Heap};
use portable::arrays::{self, Array};
use portable::call::{self, Entry, Host};

// A key is an `int`. It is passed as a word, since RISC-V wants it extended.
unsafe extern "C" {
    safe fn malloc(bytes: usize) -> Option<NonNull<u8>>;
    fn free(memory: *mut u8);
    safe fn abort() -> !;
    fn pthread_key_create(key: &mut i32, destructor: *const ()) -> i32;
    fn pthread_key_delete(key: isize) -> i32;
    fn pthread_getspecific(key: isize) -> *const ();
    fn pthread_setspecific(key: isize, value: *const ()) -> i32;

    // The code generator defines these with a thread-local variable, or else with the key below.
    safe fn opsmith_current_call() -> *const ();
    safe fn opsmith_set_current_call(call: *const ());
}

type Work<'a> = &'a (dyn Fn(usize) + Sync);
type Task = extern "C" fn(data: &Work, seat: usize);

/// `opsmith_threads` in the header.
#[repr(C)]
struct Threads {
    parallel_for: Option<unsafe extern "C" fn(*mut (), usize, Task, &Work)>,
    pool: *mut (),
    count: usize,
}

#[derive(Default)]
struct Malloc;

// SAFETY: `malloc` aligns for any word.
unsafe impl Heap for Malloc {
    const IS_SLOW: bool = false;

    fn allocate(bytes: usize) -> Option<NonNull<u8>> {
        malloc(bytes)
    }

    unsafe fn free(start: NonNull<u8>, _: usize) {
        // SAFETY: It came from `malloc`.
        unsafe { free(start.as_ptr()) }
    }
}

struct Libc<'a> {
    arena: Arena<Malloc>,
    /// The memory of each result. Null asks for it to be allocated.
    slots: *mut Option<NonNull<u8>>,
    threads: Option<&'a Threads>,
    most_threads: usize,
}

// SAFETY: The header asks the caller for room for each result, and to fill each seat once.
unsafe impl Host for Libc<'_> {
    type Heap = Malloc;

    fn current_call() -> *const () {
        opsmith_current_call()
    }

    fn set_current_call(call: *const ()) {
        opsmith_set_current_call(call);
    }

    fn arena(&mut self) -> &mut Arena<Malloc> {
        &mut self.arena
    }

    fn result(&mut self, position: usize, bytes: usize) -> Option<usize> {
        // SAFETY: There is a slot for each result.
        let slot = unsafe { &mut *self.slots.add(position) };
        *slot = slot.or_else(|| malloc(bytes.max(1)));
        slot.map(|memory| memory.as_ptr().expose_provenance())
    }

    fn threads(&self) -> usize {
        let lent = self
            .threads
            .filter(|threads| threads.parallel_for.is_some());
        lent.map_or(1, |threads| threads.count.min(self.most_threads))
    }

    fn fill_seats(&self, seats: usize, work: Work) {
        extern "C" fn task(work: &Work, seat: usize) {
            work(seat);
        }
        if let Some(threads) = self.threads
            && let Some(parallel_for) = threads.parallel_for
        {
            // SAFETY: The header asks it to call the task once for each seat, and to wait for them.
            unsafe { parallel_for(threads.pool, seats, task, &work) }
        }
        // This finds no tile left, unless the pool could not run any task.
        work(0);
    }
}

macro_rules! export_services {
    ($($name:ident = $service:ident($($word:ident),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($word: usize),*) $(-> $result)? {
            // SAFETY: Compiled code runs only inside `opsmith_run`.
            unsafe { call::$service::<Libc>($($word),*) }
        }
    )*};
}
export_services! {
    opsmith_allocate = allocate(bytes) -> usize;
    opsmith_free = free(address);
    opsmith_result = result(position, bytes) -> usize;
    opsmith_fail = fail(code, left, right);
    opsmith_running = running() -> usize;
    opsmith_launch = launch(kernel, frame, tiles, scratch_bytes, work, number, operations) -> usize;
}

/// Runs an entry. Returns zero, or one more than the code of its failure.
#[unsafe(no_mangle)]
unsafe extern "C" fn opsmith_run(
    entry: Entry,
    frame: *mut usize,
    slots: *mut Option<NonNull<u8>>,
    threads: Option<&Threads>,
    most_threads: usize,
) -> usize {
    let arena = Arena::default();
    let mut host = Libc {
        arena,
        slots,
        threads,
        most_threads,
    };
    // SAFETY: The caller has filled the frame, and checked the arrays in it.
    match unsafe { call::run(&mut host, entry, frame) } {
        Ok(()) => 0,
        Err(failure) => failure.code + 1,
    }
}

/// Hands over a result that was allocated, or frees it if the call failed.
#[unsafe(no_mangle)]
unsafe extern "C" fn opsmith_deliver(
    status: usize,
    slot: &*mut u8,
    result: *mut *mut u8,
    sizes: *const usize,
    result_sizes: *mut usize,
    rank: usize,
) {
    // SAFETY: The slot is null or came from `malloc`, and the header asks for room for the rest.
    unsafe {
        if status == 0 {
            result.write(*slot);
            result_sizes.copy_from_nonoverlapping(sizes, rank);
        } else {
            free(*slot);
        }
    }
}

/// The array whose address, sizes and strides start at `words`.
unsafe fn read_array<'a>(words: *const usize, rank: usize, element_bytes: usize) -> Array<'a> {
    // SAFETY: The caller has written that many words.
    unsafe {
        Array {
            address: *words,
            sizes: slice::from_raw_parts(words.add(1), rank),
            strides: slice::from_raw_parts(words.add(1 + rank).cast(), rank),
            element_bytes,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opsmith_is_array(words: *const usize, rank: usize, bytes: usize) -> bool {
    // SAFETY: The caller has written the words.
    unsafe { read_array(words, rank, bytes) }.is_possible()
}

/// The arguments of `read_array`.
#[repr(C)]
struct Row(*const usize, usize, usize);

#[unsafe(no_mangle)]
unsafe extern "C" fn opsmith_are_apart(table: *const Row, written: usize, count: usize) -> bool {
    // SAFETY: The caller has written that many rows, and the words of each.
    unsafe {
        let rows = slice::from_raw_parts(table, count).iter();
        let arrays = rows.map(|&Row(words, rank, bytes)| read_array(words, rank, bytes));
        arrays::are_apart(arrays, written)
    }
}

/// The key under which a thread keeps its call, on a system without thread-local variables.
fn key() -> isize {
    const UNMADE: isize = -1;
    static KEY: AtomicIsize = AtomicIsize::new(UNMADE);
    if KEY.load(Ordering::Acquire) == UNMADE {
        let mut own = 0;
        // SAFETY: A key needs no destructor, and one that loses the race has never been used.
        unsafe {
            insist(pthread_key_create(&mut own, ptr::null()));
            let race =
                KEY.compare_exchange(UNMADE, own as isize, Ordering::AcqRel, Ordering::Acquire);
            if race.is_err() {
                pthread_key_delete(own as isize);
            }
        }
    }
    KEY.load(Ordering::Acquire)
}

/// Without a key, or room for its value, there is nowhere to note a failure.
fn insist(error: i32) {
    if error != 0 {
        abort();
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmith_keyed_call() -> *const () {
    // SAFETY: The key is never deleted.
    unsafe { pthread_getspecific(key()) }
}

#[unsafe(no_mangle)]
extern "C" fn opsmith_set_keyed_call(call: *const ()) {
    // SAFETY: As above.
    insist(unsafe { pthread_setspecific(key(), call) });
}
