//! Shares the tiles of a kernel among threads that may start late, or never.

use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The tiles that are left of those that one thread starts on.
#[repr(C)]
pub struct Share {
    next: AtomicUsize,
    end: usize,
    /// Keeps each share on a pair of cache lines of its own.
    _padding: [usize; 14],
}

impl Share {
    /// That of `seat`, when `tiles` are divided evenly among `seats`.
    pub fn new(tiles: usize, seat: usize, seats: usize) -> Self {
        let (each, spare) = (tiles / seats.max(1), tiles % seats.max(1));
        let start = |seat: usize| each * seat + spare.min(seat);
        Self {
            next: start(seat).into(),
            end: start(seat + 1),
            _padding: [0; _],
        }
    }

    /// Half of what is left: few calls, and small ones at the end for the threads to even out.
    fn take(&self) -> Option<Range<usize>> {
        let stop =
            |start: usize| (start < self.end).then(|| start + ((self.end - start) / 2).max(1));
        let start = self.next.fetch_update(Relaxed, Relaxed, stop).ok()?;
        Some(start..stop(start)?)
    }
}

/// Takes tiles and computes them until none is left.
///
/// A thread starts on its own share, whose data its cache may still hold, and then helps the others.
pub fn work(shares: &[Share], seat: usize, mut compute: impl FnMut(Range<usize>)) {
    for share in shares.iter().skip(seat).chain(shares.iter().take(seat)) {
        while let Some(tiles) = share.take() {
            compute(tiles);
        }
    }
}
