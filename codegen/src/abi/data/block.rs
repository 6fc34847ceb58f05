//! All the data of a program is in one allocation, so that small constants share huge pages too.

use super::{ALIGNMENT, Data};
use opsmith_builder::{Error, ErrorKind, Result};
use opsmith_runtime::process::Buffer;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// Less than this is not worth a thread, or a search for free memory.
const MANY_BYTES: usize = 16 << 20;

pub struct DataBlock {
    memory: Buffer,
}

impl DataBlock {
    /// Room for `data`. A large block takes no memory until it is filled.
    pub fn reserve(data: &[Data]) -> Result<Self> {
        let bytes = data.iter().map(room).fold(ALIGNMENT, usize::saturating_add);
        let memory = Buffer::zeroed(bytes).ok_or_else(|| {
            let problem =
                format!("the constants need {bytes} bytes, but there is not enough memory");
            Error::new(ErrorKind::Compilation, problem)
        })?;
        Ok(Self { memory })
    }

    /// The part of the block for each of the `data` that it was reserved for.
    pub fn parts(&mut self, data: &[Data]) -> Vec<&mut [u8]> {
        let (start, bytes) = (self.memory.pointer(), self.memory.bytes());
        // SAFETY: The buffer is initialised, and only this block refers to it until the code runs.
        let all = unsafe { std::slice::from_raw_parts_mut(start, bytes) };
        let (mut rest, mut parts) = (&mut all[start.align_offset(ALIGNMENT)..], Vec::new());
        for each in data {
            let (part, later) = rest.split_at_mut(room(each));
            parts.push(&mut part[..each.length]);
            rest = later;
        }
        parts
    }

    pub fn fill(&mut self, data: Vec<Data>, threads: usize) {
        let shares = self.memory.bytes() / MANY_BYTES;
        if shares > 0 {
            return_free_memory();
        }
        let mut jobs = Vec::from_iter(self.parts(&data).into_iter().zip(data));
        jobs.sort_by_key(|(part, _)| part.len());
        let jobs = Mutex::new(jobs);
        let longest = || jobs.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let work = || {
            while let Some((part, data)) = longest() {
                (data.fill)(part);
            }
        };
        thread::scope(|scope| {
            for _ in 1..threads.min(shares) {
                // The others do the work of a thread that does not start.
                drop(thread::Builder::new().spawn_scoped(scope, work));
            }
            work();
        });
    }
}

fn room(data: &Data) -> usize {
    data.length.next_multiple_of(ALIGNMENT)
}

/// glibc keeps the many small blocks that MLIR and LLVM have freed, and no large allocation can use them.
fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It changes no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
