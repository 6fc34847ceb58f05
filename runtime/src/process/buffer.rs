//! Raw memory from Rust's allocator, on huge pages where it is large.

use crate::portable::arena::Heap;
use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// Memory with the layout of a `Vec` of some element type.
pub struct Buffer {
    pointer: NonNull<u8>,
    layout: Layout,
}

// SAFETY: A buffer owns plain bytes.
unsafe impl Send for Buffer {}
// SAFETY: As above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Memory that is not initialised, or `None` if there is not enough.
    pub fn new(bytes: usize, alignment: usize) -> Option<Self> {
        Self::allocated_by(alloc::alloc, bytes, alignment)
    }

    /// Zeros, with no alignment. The system gives large blocks so, and they take no memory until they are written.
    pub fn zeroed(bytes: usize) -> Option<Self> {
        Self::allocated_by(alloc::alloc_zeroed, bytes, 1)
    }

    fn allocated_by(
        allocate: unsafe fn(Layout) -> *mut u8,
        bytes: usize,
        alignment: usize,
    ) -> Option<Self> {
        let layout = Layout::from_size_align(bytes, alignment).ok()?;
        let pointer = if bytes == 0 {
            std::ptr::without_provenance_mut(alignment)
        } else {
            // SAFETY: The size is not zero.
            unsafe { allocate(layout) }
        };
        let pointer = NonNull::new(pointer)?;
        prefer_huge_pages(pointer.as_ptr(), bytes);
        Some(Self { pointer, layout })
    }

    /// Makes each byte a `bool`. Compiled code defines only the low bit of each.
    ///
    /// # Safety
    ///
    /// It must be initialised, and nothing else may be using it.
    pub unsafe fn keep_low_bits(&self) {
        // SAFETY: The caller vouches for the bytes.
        for byte in unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.bytes()) } {
            *byte &= 1;
        }
    }

    /// Its elements, without a copy.
    ///
    /// # Safety
    ///
    /// It must have the alignment of a `T`, and be filled with those.
    #[inline]
    pub unsafe fn into_vec<T>(self) -> Vec<T> {
        let buffer = ManuallyDrop::new(self);
        let length = buffer.bytes() / size_of::<T>();
        // SAFETY: It then has the layout of such a `Vec`, from the same allocator.
        unsafe { Vec::from_raw_parts(buffer.pointer().cast(), length, length) }
    }

    /// Its start.
    pub fn pointer(&self) -> *mut u8 {
        self.pointer.as_ptr()
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.layout.size()
    }

    /// What its start is a multiple of.
    pub fn alignment(&self) -> usize {
        self.layout.align()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.bytes() > 0 {
            // SAFETY: It was allocated with this layout.
            unsafe { alloc::dealloc(self.pointer(), self.layout) }
        }
    }
}

/// The heap of the temporaries in this process.
#[derive(Default)]
pub struct Pages;

// SAFETY: Each block is a buffer of its own, with the alignment of a word.
unsafe impl Heap for Pages {
    fn allocate(bytes: usize) -> Option<NonNull<u8>> {
        Some(ManuallyDrop::new(Buffer::new(bytes, align_of::<usize>())?).pointer)
    }

    unsafe fn free(pointer: NonNull<u8>, bytes: usize) {
        // SAFETY: `allocate` has made the same layout.
        let layout = unsafe { Layout::from_size_align_unchecked(bytes, align_of::<usize>()) };
        drop(Buffer { pointer, layout });
    }
}

/// Asks for huge pages in a large new allocation. Faulting in small ones takes several times as long
/// as computing what they hold.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if bytes >= 2 * HUGE_PAGE {
            let skipped = start.align_offset(HUGE_PAGE);
            let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: This advice changes no content, whatever the range. A refusal does no harm.
            unsafe {
                libc::madvise(
                    start.wrapping_add(skipped).cast(),
                    whole,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
}
