//! Finds the crate that generated code relies on.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The path of `opsmith` under the caller's name for it. The crates that `opsmith` itself depends
/// on use `opsmith-builder`, which has the same items.
pub fn path() -> TokenStream {
    let name = match crate_name("opsmith").or_else(|_| crate_name("opsmith-builder")) {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        _ => format_ident!("opsmith"),
    };
    quote!(::#name)
}
