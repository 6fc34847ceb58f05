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
    freed: Idle<H>,
    /// What the call before used, and this one has not.
    kept: Idle<H>,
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
                    (self.freed, self.kept) = (Idle(List(None)), Idle(List(None)));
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
        self.kept = Idle(List(self.freed.0.0.take()));
        while let Some(block) = self.in_use.take(|_| true) {
            self.kept.push(block);
        }
    }

    fn take_idle(&mut self, bytes: usize) -> Option<Block<H>> {
        self.freed.take(bytes).or_else(|| self.kept.take(bytes))
    }
}

/// Blocks that are not in use. A backward pass has thousands, but few sizes. So the list has one block of each size, and
/// the others are its twins.
#[derive(Default)]
struct Idle<H: Heap>(List<H>);

impl<H: Heap> Idle<H> {
    fn sizes(&self) -> impl Iterator<Item = usize> {
        let blocks =
            core::iter::successors(self.0.0.as_ref(), |block| block.links().rest.0.as_ref());
        blocks.map(|block| block.bytes)
    }

    fn twins(&mut self, bytes: usize) -> Option<&mut List<H>> {
        let first = self
            .0
            .starting_at(|block| block.bytes == bytes)?
            .0
            .as_mut()?;
        Some(&mut first.links_mut().twins)
    }

    fn push(&mut self, block: Block<H>) {
        match self.twins(block.bytes) {
            Some(twins) => twins.push(block),
            None => self.0.push(block),
        }
    }

    /// The newest block of that size, which is the likeliest to be in a cache.
    fn take(&mut self, bytes: usize) -> Option<Block<H>> {
        let twin = self.twins(bytes)?.take(|_| true);
        twin.or_else(|| self.0.take(|block| block.bytes == bytes))
    }
}

struct Links<H: Heap> {
    rest: List<H>,
    twins: List<H>,
}

/// Owns memory that holds its links, padding, and then `bytes` for a temporary.
struct Block<H: Heap> {
    links: NonNull<Links<H>>,
    bytes: usize,
    heap: PhantomData<H>,
}

// SAFETY: A block owns its memory, and a heap has no state.
unsafe impl<H: Heap> Send for Block<H> {}

impl<H: Heap> Block<H> {
    const OVERHEAD: usize = size_of::<Links<H>>() + ALIGNMENT;

    fn new(bytes: usize) -> Option<Self> {
        let links = H::allocate(bytes.checked_add(Self::OVERHEAD)?)?.cast();
        let (rest, twins) = (List(None), List(None));
        // SAFETY: The memory has room for the links, and is aligned for them.
        unsafe { links.write(Links { rest, twins }) };
        Some(Self {
            links,
            bytes,
            heap: PhantomData,
        })
    }

    fn address(&self) -> usize {
        (self.links.as_ptr().expose_provenance() + Self::OVERHEAD) / ALIGNMENT * ALIGNMENT
    }

    fn links(&self) -> &Links<H> {
        // SAFETY: The block owns the links, which `new` wrote.
        unsafe { self.links.as_ref() }
    }

    fn links_mut(&mut self) -> &mut Links<H> {
        // SAFETY: As above.
        unsafe { self.links.as_mut() }
    }
}

impl<H: Heap> Drop for Block<H> {
    fn drop(&mut self) {
        // SAFETY: `new` wrote the links and allocated this much, and neither is used again.
        unsafe {
            self.links.drop_in_place();
            H::free(self.links.cast(), self.bytes + Self::OVERHEAD);
        }
    }
}

/// Blocks, the newest first. They hold the links themselves, since an object has no `Vec`.
#[derive(Default)]
struct List<H: Heap>(Option<Block<H>>);

impl<H: Heap> List<H> {
    fn push(&mut self, mut block: Block<H>) {
        mem::swap(self, &mut block.links_mut().rest);
        self.0 = Some(block);
    }

    /// The rest of the list, from the first block that is wanted.
    fn starting_at(&mut self, is_wanted: impl Fn(&Block<H>) -> bool) -> Option<&mut Self> {
        let mut list = self;
        while !is_wanted(list.0.as_ref()?) {
            list = &mut list.0.as_mut()?.links_mut().rest;
        }
        Some(list)
    }

    /// Removes the first block that is wanted.
    fn take(&mut self, is_wanted: impl Fn(&Block<H>) -> bool) -> Option<Block<H>> {
        let list = self.starting_at(is_wanted)?;
        let mut block = list.0.take()?;
        mem::swap(list, &mut block.links_mut().rest);
        Some(block)
    }
}

impl<H: Heap> Drop for List<H> {
    fn drop(&mut self) {
        while self.take(|_| true).is_some() {}
    }
}
