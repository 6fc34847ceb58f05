//! The system clears each page of a large new result, so the memory of a dropped one serves the next call.

use opsmith_runtime::process::Buffer;
use std::sync::{Arc, Mutex, Weak};

/// Allocators reuse smaller blocks by themselves.
const LEAST_BYTES: usize = 128 << 10;

/// The memory that was last dropped of one result of one function.
#[derive(Default)]
pub struct Spare(Mutex<Option<Buffer>>);

impl Spare {
    pub fn take(&self) -> Option<Buffer> {
        self.0.try_lock().ok()?.take()
    }

    pub fn keep(&self, buffer: Buffer) {
        if buffer.bytes() >= LEAST_BYTES
            && let Ok(mut kept) = self.0.try_lock()
        {
            *kept = Some(buffer);
        }
    }
}

/// A buffer that goes back to its program when it is dropped, if the program is still there.
pub struct Loan {
    buffer: Option<Buffer>,
    home: Weak<Spare>,
}

impl Loan {
    pub fn new(buffer: Buffer, home: Option<&Arc<Spare>>) -> Self {
        Self {
            buffer: Some(buffer),
            home: home.map(Arc::downgrade).unwrap_or_default(),
        }
    }

    pub fn into_buffer(mut self) -> Buffer {
        self.buffer.take().expect("only this and a drop take it")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Some(buffer), Some(home)) = (self.buffer.take(), self.home.upgrade()) {
            home.keep(buffer);
        }
    }
}
