//! Weights can fill most of memory, so those of a bytecode file are left in the file until they are read.

use super::{Attribute, Context, Module, ffi};
use crate::{Error, Result};
use mlir_sys::{MlirStringRef, mlirAttributeGetContext};
use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// How much of a file one page fault may map. It is a multiple of any size of page.
const MOST_MAPPED_AT_ONCE: usize = 2 << 20;

/// The pages of a file, which are only read.
pub(super) struct MappedFile {
    start: *mut libc::c_void,
    length: usize,
}

impl MappedFile {
    fn new(file: &File) -> io::Result<Self> {
        let length = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
        let (anywhere, descriptor) = (std::ptr::null_mut(), file.as_raw_fd());
        let (access, kind) = (libc::PROT_READ, libc::MAP_PRIVATE);
        // SAFETY: The system chooses addresses that nothing else uses.
        match unsafe { libc::mmap(anywhere, length, access, kind, descriptor, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start, length }),
        }
    }

    fn addresses(&self) -> Range<usize> {
        let start = self.start.expose_provenance();
        start..start + self.length
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        // SAFETY: The context that pointed into it is gone, or never did.
        unsafe { libc::munmap(self.start, self.length) };
    }
}

impl<'c> Module<'c> {
    /// [`parse_bytes`](Self::parse_bytes), for a file that is mapped into memory.
    ///
    /// The `dense_resource` constants of bytecode stay in the file, unless the context is borrowed from
    /// melior. To compile the module then takes about as much memory as its weights, and no more. What
    /// is compiled has a copy of its own, and does not need the file.
    ///
    /// # Safety
    ///
    /// Nothing may write or shorten the file until the last use of a module of this context. It may be
    /// removed, or replaced by renaming.
    ///
    /// # Errors
    ///
    /// If the file cannot be mapped, as a pipe cannot. Otherwise MLIR's message and its place.
    pub unsafe fn map_file(context: &'c Context, file: &File, name: &str) -> Result<Self> {
        let mapped = MappedFile::new(file);
        let mapped = mapped.map_err(|error| Error::ir(format!("cannot map {name}: {error}")))?;
        // SAFETY: The mapping has this length and lasts beyond this call. The caller keeps it as it is.
        let bytes = unsafe { std::slice::from_raw_parts(mapped.start.cast(), mapped.length) };
        if !Self::is_bytecode(bytes) || context.owner.is_none() {
            return Self::parse_bytes(context, bytes, name);
        }
        context.files.borrow_mut().push(mapped);
        let source = MlirStringRef {
            data: bytes.as_ptr().cast(),
            length: bytes.len(),
        };
        // SAFETY: The context is live, and keeps the mapping for as long as its resources.
        let read = || unsafe { ffi::opsmithReadInPlace(context.raw, source, ffi::string(name)) };
        let module = Self::read_with(context, bytes.len(), name, read, &mut drop);
        context.mapped_pages().release(bytes);
        module
    }
}

/// The files that a context has mapped, for any thread.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct MappedPages<'c> {
    files: Vec<Range<usize>>,
    context: PhantomData<&'c ()>,
}

impl MappedPages<'_> {
    /// Says that `bytes` will not be read again soon. If they are in a mapped file, they then take no memory.
    pub fn release(&self, bytes: &[u8]) {
        let start = bytes.as_ptr().addr();
        let holds = |file: &&Range<usize>| file.contains(&start) && bytes.len() <= file.end - start;
        let Some(file) = self.files.iter().find(holds) else {
            return;
        };
        // A read maps the pages around it too, which would bring back those of the last constant.
        let first = (start - start % MOST_MAPPED_AT_ONCE).max(file.start);
        let end = (start + bytes.len()).next_multiple_of(MOST_MAPPED_AT_ONCE);
        let page = std::ptr::with_exposed_provenance_mut(first);
        // SAFETY: The pages are the file's and were never written, so the next read finds the same bytes.
        unsafe { libc::madvise(page, end.min(file.end) - first, libc::MADV_DONTNEED) };
    }
}

#[doc(hidden)]
impl Context {
    pub fn mapped_pages(&self) -> MappedPages<'_> {
        let files = self.files.borrow();
        MappedPages {
            files: files.iter().map(MappedFile::addresses).collect(),
            context: PhantomData,
        }
    }

    /// [`Attribute::as_bytes`], for as long as this context lasts, if the attribute is one of its own.
    pub fn bytes_of(&self, attribute: Attribute) -> Option<&[u8]> {
        let bytes = attribute.as_bytes()?;
        // SAFETY: The attribute is live, and its context keeps these bytes as they are.
        unsafe {
            let is_own = mlirAttributeGetContext(attribute.raw).ptr == self.raw.ptr;
            is_own.then(|| std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()))
        }
    }
}
