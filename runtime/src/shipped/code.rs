//! A library has an object for each kind of CPU. This chooses one on the first call.

use crate::portable::call::{Entry, Failure};
use crate::process::{SERVICES, explain};
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

/// Gives an object its services. Returns null if this CPU cannot run the object, or it has other services already.
type Open = unsafe extern "C" fn(services: *const *const ()) -> *const Table;

/// What an object holds. `library/glue.rs` in the code generator writes it.
#[repr(C)]
pub struct Table {
    entries: *const Entry,
    /// The message of each failure, and the wording of its numbers or else an empty text.
    failures: *const [*const c_char; 2],
}

// SAFETY: It points only at constants.
unsafe impl Sync for Table {}

/// The objects of one library, the fastest first.
pub struct Code {
    objects: &'static [Open],
    chosen: OnceLock<Option<&'static Table>>,
}

impl Code {
    /// # Safety
    ///
    /// Each of `objects` must open an object that was generated for this [`INTERFACE`](super::INTERFACE).
    pub const unsafe fn new(objects: &'static [Open]) -> Self {
        Self {
            objects,
            chosen: OnceLock::new(),
        }
    }

    #[inline]
    pub(super) fn table(&self) -> Option<&'static Table> {
        *self.chosen.get_or_init(|| self.choose())
    }

    fn choose(&self) -> Option<&'static Table> {
        struct Services([*const (); SERVICES.len()]);
        // SAFETY: They are the addresses of functions.
        unsafe impl Sync for Services {}
        static OWN: Services = Services(SERVICES);
        // SAFETY: Any CPU can open an object, which keeps only the address of the services. Its table is constant.
        self.objects
            .iter()
            .find_map(|open| unsafe { open(OWN.0.as_ptr()).as_ref() })
    }
}

impl Table {
    /// # Safety
    ///
    /// The object must have that many functions, and one more.
    pub(super) unsafe fn entry(&self, function: usize) -> Entry {
        // SAFETY: The caller vouches for the position.
        unsafe { *self.entries.add(function) }
    }

    /// # Safety
    ///
    /// A function of this object must have given `failure`.
    pub(super) unsafe fn message(&self, failure: Failure) -> String {
        // SAFETY: The object has two texts for each code that it fails with.
        let [message, wording] = unsafe {
            (*self.failures.add(failure.code)).map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        match &*wording {
            "" => message.into_owned(),
            wording => explain(&message, wording, failure.numbers),
        }
    }
}
