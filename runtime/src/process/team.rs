//! Brings rayon's threads to a kernel.
//!
//! A kernel may last only microseconds, less than it takes to wake a thread. So the caller never
//! waits for a helper that has not started, and a helper stays a moment for the next kernel.

use std::error::Error;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// How long a helper waits for another kernel before it goes back to its pool.
const PATIENCE: Duration = Duration::from_micros(100);

/// A wait longer than this many spins may be for a thread that needs this core.
const SPINS: u32 = 256;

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

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    seats: usize,
    next_seat: AtomicUsize,
}

/// The threads of the current pool, which are none if the system refuses to start them.
pub fn pool_size() -> usize {
    // Left to start the pool itself, rayon would panic. Only the system's error has a source.
    static STARTS: LazyLock<bool> = LazyLock::new(|| {
        let started = rayon::ThreadPoolBuilder::new().build_global();
        started.err().is_none_or(|error| error.source().is_none())
    });
    if rayon::current_thread_index().is_none() && !*STARTS {
        return 0;
    }
    rayon::current_num_threads()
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
    /// Calls `work(0)`, while helpers that come in time take the other seats. It must not unwind.
    pub fn fill_seats(&self, seats: usize, work: &(dyn Fn(usize) + Sync)) {
        let job = Job {
            work,
            seats,
            next_seat: 1.into(),
        };
        let board = &self.0;
        board
            .job
            .store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        board.round.fetch_add(1, SeqCst);
        for _ in board.hired.load(SeqCst)..seats.saturating_sub(1) {
            board.hired.fetch_add(1, SeqCst);
            let board = Arc::clone(board);
            rayon::spawn(move || board.help());
        }
        work(0);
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
                && let seat = job.next_seat.fetch_add(1, Relaxed)
                && seat < job.seats
            {
                (job.work)(seat);
            }
            self.busy.fetch_sub(1, SeqCst);
            let deadline = Instant::now() + PATIENCE;
            let is_new = || self.round.load(SeqCst) != round;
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
