//! The portable logic against plain counting, and the bitcode against its sources.

use crate::BITCODE;
use crate::portable::arena::{ALIGNMENT, Arena, Heap};
use crate::portable::arrays::{Array, are_apart};
use crate::portable::call::{self, Failure, LEAST_PARALLEL_WORK};
use crate::portable::tiles::{self, Share};
use crate::process::{Pages, Process, Workspace};
use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::process::Command;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn the_bitcode_is_as_new_as_its_sources() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/runtime.sh");
    let output = Command::new(script).arg("--stamp").output().unwrap();
    let stamp = output.stdout.trim_ascii();
    assert!(output.status.success() && stamp.starts_with(b"sources."));
    let is_current = BITCODE.windows(stamp.len()).any(|bytes| bytes == stamp);
    assert!(
        is_current,
        "standalone.bc is out of date: run `make runtime`"
    );
}

thread_local! {
    /// The size of each block that `Counted` has handed out and not got back.
    static LIVE: RefCell<HashMap<NonNull<u8>, usize>> = RefCell::default();
}

#[derive(Default)]
struct Counted;

// SAFETY: The memory is that of `Pages`.
unsafe impl Heap for Counted {
    fn allocate(bytes: usize) -> Option<NonNull<u8>> {
        let start = Pages::allocate(bytes)?;
        LIVE.with_borrow_mut(|live| live.insert(start, bytes));
        Some(start)
    }

    unsafe fn free(start: NonNull<u8>, bytes: usize) {
        assert_eq!(
            LIVE.with_borrow_mut(|live| live.remove(&start)),
            Some(bytes)
        );
        // SAFETY: `Pages` gave it.
        unsafe { Pages::free(start, bytes) }
    }
}

fn live_blocks() -> usize {
    LIVE.with_borrow(HashMap::len)
}

#[test]
fn temporaries_are_aligned_apart_and_inside_their_blocks() {
    let (mut random, mut arena) = (fastrand::Rng::with_seed(1), Arena::<Counted>::default());
    for _ in 0..50 {
        let mut held: Vec<std::ops::Range<usize>> = Vec::new();
        for _ in 0..100 {
            if random.bool() && !held.is_empty() {
                arena.free(held.swap_remove(random.usize(..held.len())).start);
                continue;
            }
            let any = random.usize(..5000);
            let bytes = if random.bool() {
                any
            } else {
                any / 1000 * 1000
            };
            let start = arena.allocate(bytes).unwrap();
            let end = start + bytes;
            assert_eq!(start % ALIGNMENT, 0);
            assert!(
                held.iter()
                    .all(|other| other.end <= start || end <= other.start)
            );
            let holds = |(block, size): (&NonNull<u8>, &usize)| {
                block.addr().get() < start && end <= block.addr().get() + size
            };
            assert!(LIVE.with_borrow(|live| live.iter().any(holds)));
            // SAFETY: The arena has handed out these bytes. A link among them would be destroyed.
            unsafe { ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0xFF, bytes) };
            held.push(start..end);
        }
        arena.recycle();
    }
    drop(arena);
    assert_eq!(live_blocks(), 0);
}

#[test]
fn an_arena_keeps_only_what_the_last_call_used() {
    let mut arena = Arena::<Counted>::default();
    let [small, large] = [1000, 100_000].map(|bytes| arena.allocate(bytes).unwrap());
    arena.free(large + 1);
    arena.free(small);
    assert_eq!(arena.allocate(600), Some(small));
    arena.recycle();
    assert_eq!((arena.allocate(100_000), live_blocks()), (Some(large), 2));
    arena.recycle();
    assert_eq!(live_blocks(), 1);
    for bytes in (101_000..200_000).step_by(1000) {
        let address = arena.allocate(bytes).unwrap();
        arena.free(address);
        assert_eq!(live_blocks(), 1);
    }
    assert_eq!(arena.allocate(usize::MAX), None);
}

#[test]
fn each_tile_is_computed_once_however_many_threads_come() {
    for (tiles, seats) in [(0, 2), (2, 2), (3, 5), (7, 3), (1000, 4)] {
        for threads in 1..=seats {
            let shares = Vec::from_iter((0..seats).map(|seat| Share::new(tiles, seat, seats)));
            let counts = Vec::from_iter((0..tiles).map(|_| AtomicUsize::new(0)));
            let count = |tiles: std::ops::Range<usize>| {
                for count in &counts[tiles] {
                    count.fetch_add(1, Relaxed);
                }
            };
            std::thread::scope(|scope| {
                for seat in seats - threads..seats {
                    let shares = &shares;
                    scope.spawn(move || tiles::work(shares, seat, count));
                }
            });
            assert!(counts.iter().all(|count| count.load(Relaxed) == 1));
        }
    }
}

#[test]
fn a_thread_starts_on_its_own_share() {
    let (shares, mut taken) = ([0, 1].map(|seat| Share::new(9, seat, 2)), Vec::new());
    tiles::work(&shares, 1, |tiles| taken.push(tiles));
    assert_eq!(taken, [5..7, 7..8, 8..9, 0..2, 2..3, 3..4, 4..5]);
}

#[test]
fn the_first_failure_on_any_thread_ends_the_call() {
    unsafe extern "C" fn kernel(_: usize, _: usize, first: usize, end: usize) {
        if (first..end).contains(&77) {
            // SAFETY: A kernel may fail.
            unsafe { call::fail::<Process>(3, 77, usize::MAX) }
        }
    }
    unsafe extern "C" fn entry(frame: *mut usize) {
        let kernel = (kernel as *const ()).expose_provenance();
        // SAFETY: `run` has entered this, with a frame of one word.
        unsafe {
            *frame = call::launch::<Process>(kernel, 0, 100, 8, LEAST_PARALLEL_WORK, 0, 0);
            call::fail::<Process>(4, 0, 0);
        }
    }
    for threads in [1, 3] {
        let mut host = Process {
            workspace: &mut Workspace::default(),
            slots: &mut [],
            threads: NonZeroUsize::new(threads),
            profiler: None,
        };
        let mut running = 1;
        // SAFETY: The entry uses the services of this host.
        let outcome = unsafe { call::run(&mut host, entry, &mut running) };
        let expected = Failure {
            code: 3,
            numbers: [77, -1],
        };
        assert_eq!((outcome, running), (Err(expected), 0));
    }
}

fn bytes_of(array: &Array) -> Vec<usize> {
    let mut bytes = Vec::from_iter(array.address..array.address + array.element_bytes);
    for (&size, stride) in array.sizes.iter().zip(array.strides) {
        let step = stride * array.element_bytes as isize;
        let along =
            |byte: usize| (0..size as isize).map(move |at| byte.strict_add_signed(at * step));
        bytes = bytes.into_iter().flat_map(along).collect();
    }
    bytes
}

#[test]
fn no_overlap_is_missed() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let layouts = [(); 3].map(|()| {
            let rank = random.usize(..4);
            let sizes = Vec::from_iter((0..rank).map(|_| random.usize(..4)));
            (
                sizes,
                Vec::from_iter((0..rank).map(|_| random.isize(-8..=8))),
            )
        });
        let arrays = layouts.each_ref().map(|(sizes, strides)| Array {
            address: random.usize(1000..1040),
            sizes,
            strides,
            element_bytes: 1 << random.usize(..3),
        });
        let written = random.usize(1..3);
        if are_apart(arrays.into_iter(), written) {
            let bytes = arrays.each_ref().map(bytes_of);
            let uses = |byte| {
                bytes
                    .iter()
                    .flatten()
                    .filter(|&other| other == byte)
                    .count()
            };
            let mut written_bytes = bytes[..written].iter().flatten();
            assert!(written_bytes.all(|byte| uses(byte) == 1), "{arrays:?}");
            accepted += usize::from(bytes.iter().all(|bytes| bytes.len() > 4));
        }
    }
    assert!(accepted > 10, "{accepted}");
}

fn floats<'a>(first: usize, sizes: &'a [usize], strides: &'a [isize]) -> Array<'a> {
    Array {
        address: 4 * first,
        sizes,
        strides,
        element_bytes: 4,
    }
}

#[test]
fn slices_of_one_matrix_are_apart() {
    let view = |first, strides| floats(first, &[4, 4], strides);
    for (pair, expected) in [
        ([view(101, &[8, 2]), view(100, &[8, 2])], true),
        ([view(104, &[1, 8]), view(127, &[-8, -1])], true),
        ([view(101, &[4, 1]), view(100, &[0, 0])], true),
        ([view(103, &[8, 1]), view(100, &[8, 1])], false),
        ([view(200, &[3, 1]), view(100, &[4, 1])], false),
    ] {
        assert_eq!(are_apart(pair.into_iter(), 1), expected, "{pair:?}");
    }
}

#[test]
fn only_an_empty_array_may_be_null_and_none_may_outgrow_memory() {
    assert!(floats(0, &[3, 0], &[0, 1]).is_possible());
    assert!(!floats(0, &[3, 1], &[1, 1]).is_possible());
    assert!(!floats(1, &[1 << 61, 0], &[0, 1]).is_possible());
}
