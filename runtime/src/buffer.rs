//! Raw memory that is freed when it is dropped.

use opsmith_model::Element;
use std::alloc::{self, Layout};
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
        let layout = Layout::from_size_align(bytes, alignment).ok()?;
        let pointer = if bytes == 0 {
            std::ptr::without_provenance_mut(alignment)
        } else {
            // SAFETY: The size is not zero.
            unsafe { alloc::alloc(layout) }
        };
        let pointer = NonNull::new(pointer)?;
        prefer_huge_pages(pointer.as_ptr(), bytes);
        Some(Self { pointer, layout })
    }

    pub fn of(element: Element, bytes: usize) -> Option<Self> {
        Self::new(bytes, element.part().bytes())
    }

    pub fn pointer(&self) -> *mut u8 {
        self.pointer.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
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

/// Asks for huge pages in a large new allocation. Faulting in small ones takes several times as long
/// as computing what they hold.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn prefer_huge_pages(start: *mut u8, bytes: usize) {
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
