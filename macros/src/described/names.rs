//! Rust identifiers for the names of the IR.

use proc_macro2::Span;

/// The Rust identifier for a name of the IR.
pub fn identifier(name: &str, span: Span) -> syn::Ident {
    let name = name.replace(['.', '-'], "_");
    match name.as_str() {
        "self" | "Self" | "super" | "crate" | "_" => syn::Ident::new(&format!("{name}_"), span),
        _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
            syn::Ident::new(&format!("_{name}"), span)
        }
        _ if name != "gen" && syn::parse_str::<syn::Ident>(&name).is_ok() => {
            syn::Ident::new(&name, span)
        }
        _ => syn::Ident::new_raw(&name, span),
    }
}

/// The name of a field, a parameter or a method for a part of an op.
pub fn field_name(name: &str) -> syn::Ident {
    let snake = if name.contains(char::is_uppercase) {
        heck::ToSnakeCase::to_snake_case(name)
    } else {
        name.to_owned()
    };
    identifier(&snake, Span::call_site())
}
