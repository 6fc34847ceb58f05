//! Finds the crate that generated code relies on.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The path of `opsmith-builder`: through `opsmith`, under the caller's name for it, or directly
/// in the crates that `opsmith` itself depends on.
pub fn path() -> TokenStream {
    facade().unwrap_or_else(|| quote!(::opsmith_builder))
}

/// The hidden module of `opsmith`, unless the caller is a crate that `opsmith` depends on.
pub fn facade() -> Option<TokenStream> {
    match crate_name("opsmith") {
        Ok(FoundCrate::Name(name)) => {
            let name = format_ident!("{name}");
            Some(quote!(::#name::__private))
        }
        Err(_) if crate_name("opsmith-builder").is_ok() => None,
        _ => Some(quote!(::opsmith::__private)),
    }
}
