//! Shares the tiles of a kernel among rayon's threads.
//!
//! A kernel may last only microseconds, less than it takes to wake a thread. So the caller never
//! waits for a helper that has not started, and a helper stays a moment for the next kernel.

use smallvec::SmallVec;
use std::error::Error;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// How long a helper waits for another kernel before it goes back to its pool.
const PATIENCE: Duration = Duration::from_micros(100);

/// A wait longer than this many spins may be for a thread that needs this core.
const SPINS: u32 = 256;

/// Computes a range of tiles. It gets the seat of its thread, which is below their number.
type Compute<'a> = &'a (dyn Fn(usize, Range<usize>) + Sync);

/// The helpers of one call after another.
#[derive(Default)]
pub struct Team(Arc<Board>);

#[derive(Default)]
struct Board {
    job: AtomicPtr<Job<'static>>,
    /// How many jobs there have been.
    round: AtomicUsize,
    /// How many helpers are queued or running, and how many of them may be using the job.
    hired: AtomicUsize,
    busy: AtomicUsize,
}

/// The next tile of a thread's share, and its end, on a cache line of their own.
#[repr(align(128))]
struct Share(AtomicUsize, usize);

struct Job<'a> {
    compute: Compute<'a>,
    shares: SmallVec<[Share; 4]>,
    seats: AtomicUsize,
}

impl Job<'_> {
    /// Each thread starts on its own share, whose data its cache may still hold, and then helps others.
    fn work(&self, seat: usize) {
        let (before, after) = self.shares.split_at(seat);
        for Share(next, end) in after.iter().chain(before) {
            // Half of what is left: few calls, and small ones at the end for the threads to even out.
            let stop = |start: usize| (start < *end).then(|| start + ((end - start) / 2).max(1));
            while let Ok(start) = next.fetch_update(Relaxed, Relaxed, stop) {
                (self.compute)(seat, start..stop(start).unwrap_or(start));
            }
        }
    }
}

/// The threads of the current pool, which are none if the system refuses to start them.
pub fn pool_size() -> usize {
    // Left to start the pool itself, rayon would panic. Only the system's error has a source.
    static STARTS: LazyLock<bool> = LazyLock::new(|| {
        let started = rayon::ThreadPoolBuilder::new().build_global();
        started.err().is_none_or(|error| error.source().is_none())
    });
    match rayon::current_thread_index().is_some() || *STARTS {
        true => rayon::current_num_threads(),
        false => 0,
    }
}

/// Waits until `is_over`, without sleeping.
fn spin(mut is_over: impl FnMut() -> bool) {
    let mut spins = 0_u32;
    while !is_over() {
        spins = spins.saturating_add(1);
        if spins < SPINS {
            std::hint::spin_loop()
        } else {
            std::thread::yield_now()
        }
    }
}

impl Team {
    /// Computes each of `tiles` once, on at most `threads` threads. `compute` must not unwind.
    pub fn share(&self, threads: usize, tiles: usize, compute: Compute) {
        let edge = |seat: usize| tiles / threads * seat + (tiles % threads).min(seat);
        let job = Job {
            compute,
            shares: (0..threads)
                .map(|seat| Share(edge(seat).into(), edge(seat + 1)))
                .collect(),
            seats: 1.into(),
        };
        let board = &self.0;
        board
            .job
            .store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        board.round.fetch_add(1, SeqCst);
        for _ in board.hired.load(SeqCst)..threads - 1 {
            board.hired.fetch_add(1, SeqCst);
            let board = Arc::clone(board);
            rayon::spawn(move || board.help());
        }
        job.work(0);
        board.job.store(std::ptr::null_mut(), SeqCst);
        spin(|| board.busy.load(SeqCst) == 0);
    }
}

impl Board {
    fn help(&self) {
        loop {
            let round = self.round.load(SeqCst);
            self.busy.fetch_add(1, SeqCst);
            // SAFETY: The caller takes its job down and then waits until none is busy, so a job that a
            // busy helper finds lasts until that helper is done.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() }
                && let seat = job.seats.fetch_add(1, Relaxed)
                && seat < job.shares.len()
            {
                job.work(seat);
            }
            self.busy.fetch_sub(1, SeqCst);
            let (deadline, is_new) = (Instant::now() + PATIENCE, || {
                self.round.load(SeqCst) != round
            });
            spin(|| is_new() || Instant::now() > deadline);
            if !is_new() {
                self.hired.fetch_sub(1, SeqCst);
                // A job that came just now has counted on this helper.
                if !is_new() {
                    return;
                }
                self.hired.fetch_add(1, SeqCst);
            }
        }
    }
}
