//! Finds the crate that generated code relies on.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The path of `opsmith-builder`: through `opsmith`, under the caller's name for it, or directly
/// in the crates that `opsmith` itself depends on.
pub fn path() -> TokenStream {
    match (crate_name("opsmith"), crate_name("opsmith-builder")) {
        (Ok(FoundCrate::Name(name)), _) => {
            let name = format_ident!("{name}");
            quote!(::#name::__private)
        }
        (Err(_), Ok(_)) => quote!(::opsmith_builder),
        _ => quote!(::opsmith::__private),
    }
}
