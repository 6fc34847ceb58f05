//! What the functions of a shipped crate call, and its build script. Only generated code names this module.

mod call;
mod code;
pub mod manifest;

pub use call::{Call, Output, dense, limit_threads, view};
pub use code::{Code, Table};
pub use manifest::link;

use std::fmt;

/// The version of all that objects, bindings and manifests agree on with this crate.
pub const INTERFACE: u32 = 1;

/// Why a shipped function has failed, or cannot be linked.
#[derive(Clone)]
pub struct Error(String);

/// What a shipped function returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Reads as the message does, since `unwrap` and `main` print errors this way.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

// The `unsafe` of bindings is in these two macros, so that a crate which includes them can forbid its own.

/// Declares the static [`Code`] of a library, given the function that opens each of its objects.
#[doc(hidden)]
#[macro_export]
macro_rules! __code {
    ($name:ident: $($(#[$condition:meta])? $open:ident),*) => {
        #[allow(non_upper_case_globals)]
        static $name: $crate::shipped::Code = {
            unsafe extern "C" {
                $($(#[$condition])? fn $open(services: *const *const ()) -> *const $crate::shipped::Table;)*
            }
            // SAFETY: Each name has the fingerprint of the bindings, so only their own objects define it.
            unsafe { $crate::shipped::Code::new(&[$($(#[$condition])? $open),*]) }
        };
    };
}

/// Runs a function of a library, and gives the arrays that it returns.
#[doc(hidden)]
#[macro_export]
macro_rules! __run {
    ($code:ident[$function:literal], $call:ident $(, $element:ty, $dimensions:ty, $rank:literal)*) => {
        // SAFETY: The generator has written the arguments and these results from the function's own signature.
        unsafe {
            let mut _results = $call.run(&$code, $function, &[$((::core::mem::align_of::<$element>(), $rank)),*])?;
            $crate::Result::Ok(($(_results.take::<$element, $dimensions>($rank)?),*))
        }
    };
}
