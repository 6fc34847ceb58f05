//! Hands out temporaries, and reuses them, since fresh pages are slow to touch.

use core::marker::PhantomData;
use core::mem;
use core::ptr::NonNull;

/// A cache line, and the widest vector.
pub const ALIGNMENT: usize = 64;

/// Where an arena's blocks come from.
///
/// # Safety
///
/// `allocate` must give memory of that size that is aligned for a word, and that nothing else uses.
pub unsafe trait Heap {
    /// Memory that is not initialised, or `None` if there is not enough.
    fn allocate(bytes: usize) -> Option<NonNull<u8>>;

    /// Takes memory back.
    ///
    /// # Safety
    ///
    /// `allocate(bytes)` must have given `start`, which is not used again.
    unsafe fn free(start: NonNull<u8>, bytes: usize);

    /// Whether it is so slow to give memory that freed temporaries are better kept.
    const IS_SLOW: bool = true;
}

/// The temporaries of one call after another. It frees them when it is dropped.
#[derive(Default)]
pub struct Arena<H: Heap> {
    in_use: List<H>,
    /// What this call has freed.
    freed: List<H>,
    /// What the call before used, and this one has not.
    kept: List<H>,
}

impl<H: Heap> Arena<H> {
    /// The address of `bytes` that start on a multiple of [`ALIGNMENT`], if there is such memory.
    pub fn allocate(&mut self, bytes: usize) -> Option<usize> {
        let bytes = bytes.max(ALIGNMENT);
        let idle = || self.freed.sizes().chain(self.kept.sizes());
        let fits = |size: &usize| (bytes..=bytes.saturating_mul(2)).contains(size);
        let block = match idle().filter(fits).min() {
            Some(size) => self.take_idle(size)?,
            None => {
                // Sizes that keep growing would otherwise leave a trail of blocks.
                let is_outgrown = |size: &usize| (bytes / 2..bytes).contains(size);
                if let Some(size) = idle().filter(is_outgrown).max() {
                    drop(self.take_idle(size));
                }
                Block::new(bytes).or_else(|| {
                    (self.freed, self.kept) = (List(None), List(None));
                    Block::new(bytes)
                })?
            }
        };
        let address = block.address();
        self.in_use.push(block);
        Some(address)
    }

    /// Lets a temporary be reused. An address that this call did not allocate is left alone.
    pub fn free(&mut self, address: usize) {
        if let Some(block) = self.in_use.take(|block| block.address() == address)
            && H::IS_SLOW
        {
            self.freed.push(block);
        }
    }

    /// Keeps only what the call that has ended used.
    pub fn recycle(&mut self) {
        self.kept = List(self.freed.0.take());
        while let Some(block) = self.in_use.take(|_| true) {
            self.kept.push(block);
        }
    }

    fn take_idle(&mut self, bytes: usize) -> Option<Block<H>> {
        let has_size = |block: &Block<H>| block.bytes == bytes;
        (self.freed.take(has_size)).or_else(|| self.kept.take(has_size))
    }
}

/// Owns memory that holds the rest of the block's list, padding, and then `bytes` for a temporary.
struct Block<H: Heap> {
    rest: NonNull<List<H>>,
    bytes: usize,
    heap: PhantomData<H>,
}

// SAFETY: A block owns its memory, and a heap has no state.
unsafe impl<H: Heap> Send for Block<H> {}

impl<H: Heap> Block<H> {
    const OVERHEAD: usize = size_of::<List<H>>() + ALIGNMENT;

    fn new(bytes: usize) -> Option<Self> {
        let rest = H::allocate(bytes.checked_add(Self::OVERHEAD)?)?.cast();
        // SAFETY: The memory has room for a list, and is aligned for one.
        unsafe { rest.write(List(None)) };
        Some(Self {
            rest,
            bytes,
            heap: PhantomData,
        })
    }

    fn address(&self) -> usize {
        (self.rest.as_ptr().expose_provenance() + Self::OVERHEAD) / ALIGNMENT * ALIGNMENT
    }

    fn rest(&self) -> &List<H> {
        // SAFETY: The block owns the list, which `new` wrote.
        unsafe { self.rest.as_ref() }
    }

    fn rest_mut(&mut self) -> &mut List<H> {
        // SAFETY: As above.
        unsafe { self.rest.as_mut() }
    }
}

impl<H: Heap> Drop for Block<H> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this much.
        unsafe { H::free(self.rest.cast(), self.bytes + Self::OVERHEAD) }
    }
}

/// Blocks, the newest first. They hold the links themselves, since an object has no `Vec`.
#[derive(Default)]
struct List<H: Heap>(Option<Block<H>>);

impl<H: Heap> List<H> {
    fn sizes(&self) -> impl Iterator<Item = usize> {
        let blocks = core::iter::successors(self.0.as_ref(), |block| block.rest().0.as_ref());
        blocks.map(|block| block.bytes)
    }

    fn push(&mut self, mut block: Block<H>) {
        mem::swap(self, block.rest_mut());
        self.0 = Some(block);
    }

    /// Removes the first block that is wanted.
    fn take(&mut self, is_wanted: impl Fn(&Block<H>) -> bool) -> Option<Block<H>> {
        let mut list = self;
        while !is_wanted(list.0.as_ref()?) {
            list = list.0.as_mut()?.rest_mut();
        }
        let mut block = list.0.take()?;
        mem::swap(list, block.rest_mut());
        Some(block)
    }
}

impl<H: Heap> Drop for List<H> {
    fn drop(&mut self) {
        while self.take(|_| true).is_some() {}
    }
}
