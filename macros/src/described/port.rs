//! A group of operands, results or regions.

use crate::syntax::variant;
use opsmith_model::format::Count;
use opsmith_model::{Container, Elements, Implied};
use proc_macro2::TokenStream;
use quote::quote;

#[derive(Clone)]
pub struct DescribedPort {
    pub name: String,
    pub count: Count,
    pub constraints: Vec<TokenStream>,
    pub implied: Implied,
}

impl DescribedPort {
    pub fn new(name: impl Into<String>, count: Count) -> Self {
        Self {
            name: name.into(),
            count,
            constraints: Vec::new(),
            implied: Implied::No,
        }
    }

    /// The Rust type of its values.
    pub fn group(&self) -> TokenStream {
        match self.count {
            Count::One => quote!(__opsmith::Value<'f>),
            Count::Optional => quote!(::std::option::Option<__opsmith::Value<'f>>),
            Count::Variadic => quote!(::std::vec::Vec<__opsmith::Value<'f>>),
        }
    }

    /// Requires its values to be held in `container`.
    pub fn require_container(&mut self, container: Container) {
        let container = variant(container);
        self.constraints
            .push(quote!(__dialect::Constraint::Container(__model::Container::#container)));
    }

    /// Requires its values to be or to hold one of `elements`.
    pub fn require_elements(&mut self, elements: Elements) {
        let bits = elements.bits();
        self.constraints
            .push(quote!(__dialect::Constraint::Elements(__model::Elements::from_bits(#bits))));
    }

    pub(super) fn code(&self) -> TokenStream {
        let Self {
            name, constraints, ..
        } = self;
        let count = variant(self.count);
        let implied = match self.implied {
            Implied::No => quote!(No),
            Implied::SameAs(group) => quote!(SameAs(#group)),
            Implied::BoolLike(group) => quote!(BoolLike(#group)),
            Implied::ElementOf(group) => quote!(ElementOf(#group)),
            Implied::Tensors(group) => quote!(Tensors(#group)),
            Implied::Each(group) => quote!(Each(#group)),
            Implied::Fixed(element) => {
                let element = variant(element);
                quote!(Fixed(__opsmith::model::Element::#element))
            }
        };
        quote!(__dialect::Port { name: #name, count: __dialect::Count::#count, constraints: &[#(#constraints),*], implied: __dialect::Implied::#implied })
    }
}
