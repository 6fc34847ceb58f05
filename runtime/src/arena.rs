//! Hands out temporaries, and reuses them.

use crate::buffer::Buffer;

/// A cache line, and the widest vector.
pub const ALIGNMENT: usize = 64;

/// The temporaries of a call. They are kept for the next, since fresh pages are slow to touch.
#[derive(Default)]
pub struct Arena {
    in_use: Vec<Buffer>,
    /// Each with whether this call has used it.
    idle: Vec<(Buffer, bool)>,
}

impl Arena {
    pub fn allocate(&mut self, bytes: usize) -> Option<*mut u8> {
        let bytes = bytes.max(ALIGNMENT);
        let size = |position: &usize| self.idle[*position].0.bytes();
        let positions = 0..self.idle.len();
        let buffer = match positions
            .clone()
            .filter(|position| (bytes..=bytes.saturating_mul(2)).contains(&size(position)))
            .min_by_key(size)
        {
            Some(position) => self.idle.swap_remove(position).0,
            None => {
                // Sizes that keep growing would otherwise leave a trail of buffers.
                let outgrown = positions
                    .filter(|position| (bytes / 2..bytes).contains(&size(position)))
                    .max_by_key(size);
                drop(outgrown.map(|position| self.idle.swap_remove(position)));
                Buffer::new(bytes, ALIGNMENT)?
            }
        };
        let pointer = buffer.pointer();
        self.in_use.push(buffer);
        Some(pointer)
    }

    pub fn free(&mut self, address: usize) {
        if let Some(position) = self
            .in_use
            .iter()
            .rposition(|buffer| buffer.pointer().addr() == address)
        {
            self.idle.push((self.in_use.remove(position), true));
        }
    }

    /// Keeps only what the call that has ended used.
    pub fn recycle(&mut self) {
        self.idle.retain_mut(|(_, used)| std::mem::take(used));
        self.idle
            .extend(self.in_use.drain(..).map(|buffer| (buffer, false)));
    }
}
