//! An op should be callable as a function whose ranks and element types rustc checks. This expands to
//! `run`, `run_into`, `vjp` and `with`, which only lend their arguments to a runner.

use super::Op;
use super::data::attribute_value;
use opsmith_model::declaration::{DeclaredOperand, Role};
use opsmith_model::interface::OperandType;
use opsmith_model::{Declaration, Element, Elements};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;

/// The greatest rank that has a type of its own in ndarray.
const MOST_DIMENSIONS: usize = 6;

/// The longest tuple that a call can return.
const MOST_RESULTS: usize = 10;

/// An op with a mistake gets functions that do nothing, if its signature allows, so that its uses add no errors.
pub fn expand(op: &Op, is_sound: bool, has_own_derivative: bool) -> Option<TokenStream> {
    let (facade, name) = (crate::support::facade()?, &op.item.sig.ident);
    let expansion = Expansion::new(op, is_sound, has_own_derivative)?;
    let functions = expansion.functions(false);
    let settings = expansion.settings();
    Some(quote! {
        #facade::with_codegen! {
            use #facade::direct as __direct;

            static __RUNNER: __direct::LazyRunner = __direct::LazyRunner::new(<#name as __opsmith::Declared>::definition);

            impl #name<'_> { #functions }

            #settings
        }
    })
}

struct Expansion<'a> {
    op: &'a Op,
    is_sound: bool,
    /// A runner sees only the formula, so it would give another gradient than the op's own.
    has_own_derivative: bool,
    generics: Vec<TokenStream>,
    /// Whether each operand may be a float.
    floats: Vec<bool>,
    /// The type variables that may be floats, and must be so for a gradient.
    float_variables: Vec<&'a Ident>,
    /// The element type and the dimension type of each operand.
    types: Vec<(TokenStream, TokenStream)>,
}

impl<'a> Expansion<'a> {
    fn new(op: &'a Op, is_sound: bool, has_own_derivative: bool) -> Option<Self> {
        let declaration = &op.declaration;
        declaration.outputs().next()?;
        let (mut generics, mut variables, mut float_variables) =
            (Vec::new(), BTreeMap::new(), Vec::new());
        for (parameter, (_, elements)) in op
            .item
            .sig
            .generics
            .type_params()
            .zip(&declaration.generics)
        {
            let name = &parameter.ident;
            if variables.insert(name.unraw().to_string(), name).is_some() {
                return None;
            }
            float_variables.extend(elements.contains(Element::F32).then_some(name));
            let bounds = bounds(*elements);
            generics.push(quote!(#name: #(__direct::#bounds)+*));
        }
        // The first input that has a `[B]` decides its rank.
        let mut batches = BTreeMap::new();
        for operand in declaration.inputs().chain(declaration.outputs()) {
            if let Some(batch) = operand.batch()
                && !batches.contains_key(batch)
            {
                let (whole, rank) = (
                    format_ident!("__{batch}"),
                    OperandType::of(declaration, operand).rank,
                );
                generics.push(quote!(#whole: __direct::Batched<#rank>));
                batches.insert(batch, (whole, rank));
            }
        }
        let mut types = Vec::new();
        for (position, operand) in declaration.operands.iter().enumerate() {
            let element = match &operand.element {
                Some(name) if let Some(variable) = variables.get(&name.text) => quote!(#variable),
                Some(name) => native(Element::from_name(&name.text)?),
                None if operand.role == Role::Shape => {
                    let any = format_ident!("__Element{position}");
                    generics.push(quote!(#any: __opsmith::Native));
                    quote!(#any)
                }
                None => return None,
            };
            let rank = OperandType::of(declaration, operand).rank;
            types.push((
                element,
                dimensions(rank, operand.batch().map(|batch| &batches[batch])),
            ));
        }
        let is_float = |operand: &DeclaredOperand| {
            let name = operand
                .element
                .as_ref()
                .filter(|_| operand.role != Role::Shape);
            name.is_some_and(|name| match variables.get(&name.text) {
                Some(variable) => float_variables.contains(variable),
                None => Element::from_name(&name.text).is_some_and(Element::is_float),
            })
        };
        Some(Self {
            floats: declaration.operands.iter().map(is_float).collect(),
            float_variables,
            op,
            is_sound,
            has_own_derivative,
            generics,
            types,
        })
    }

    fn is_optional(&self, attribute: usize) -> bool {
        self.op.declaration.attributes[attribute].default.is_some()
    }

    /// Whether the op's type has a method `name` already, which sets an attribute.
    fn is_setter(&self, name: &str) -> bool {
        let mut attributes = self.op.declaration.attributes.iter();
        attributes.any(|attribute| attribute.default.is_some() && attribute.name.text == name)
    }

    /// With a mistake in the op, two parameters may have one name, and a type may be the mistake.
    fn parameter(&self, name: &Ident, of: TokenStream) -> TokenStream {
        if self.is_sound {
            quote!(#name: #of)
        } else {
            quote!(_: #of)
        }
    }

    fn attribute_parameter(&self, position: usize) -> TokenStream {
        let attribute = &self.op.source.attributes[position];
        let of = &attribute.r#type;
        let of = if self.is_sound {
            quote!(#of)
        } else {
            quote!(impl ::std::marker::Sized)
        };
        self.parameter(&attribute.name, of)
    }

    fn body(&self, code: TokenStream) -> TokenStream {
        if self.is_sound {
            code
        } else {
            quote!(::std::unreachable!())
        }
    }

    /// `run`, `run_into` and `vjp`: as methods of what `with` returns, or as functions of the op.
    fn functions(&self, has_settings: bool) -> TokenStream {
        let (declaration, source) = (&self.op.declaration, &self.op.source);
        let (mut parameters, mut inputs) = (
            Vec::from_iter(has_settings.then(|| quote!(&self))),
            Vec::new(),
        );
        let (mut destinations, mut outputs, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for ((operand, name), (element, rank)) in declaration
            .operands
            .iter()
            .zip(&source.operands)
            .zip(&self.types)
        {
            match operand.role {
                Role::Scalar => {
                    parameters.push(self.parameter(name, element.clone()));
                    inputs.push(quote!(__direct::Borrowed::scalar(&#name)));
                }
                Role::Input | Role::Shape => {
                    parameters
                        .push(self.parameter(name, quote!(impl __direct::Input<#element, #rank>)));
                    inputs.push(quote!(__direct::Borrowed::input(&#name)));
                }
                Role::Output => {
                    destinations.push(
                        self.parameter(name, quote!(impl __direct::Destination<#element, #rank>)),
                    );
                    outputs.push(quote!(__direct::Borrowed::output(&mut { #name })));
                    results.push(quote!(__direct::ndarray::Array<#element, #rank>));
                }
            }
        }
        let mut attributes = Vec::new();
        for (position, attribute) in source.attributes.iter().enumerate() {
            let (name, field) = (&attribute.name, format_ident!("attribute_{position}"));
            attributes.push(if !self.is_optional(position) {
                parameters.push(self.attribute_parameter(position));
                let value = attribute_value(attribute, quote!(#name));
                quote!(::std::option::Option::Some(&(#value)))
            } else if has_settings {
                quote!(__direct::optional(&self.#field))
            } else {
                quote!(::std::option::Option::None)
            });
        }
        let mut sizes = Vec::new();
        for (position, size) in declaration.output_sizes().into_iter().enumerate() {
            let field = format_ident!("size_{position}");
            sizes.extend(has_settings.then(|| quote!((#size, self.#field))));
        }

        let request_of = |inputs: &[TokenStream]| quote!(&__direct::Request { inputs: &[#(#inputs),*], attributes: &[#(#attributes),*], sizes: &[#(#sizes),*] });
        let (generics, request) = (&self.generics, request_of(&inputs));
        let mut functions = quote!();
        if has_settings || !self.is_setter("vjp") {
            functions.extend(self.vjp(&parameters, &inputs, &results, request_of));
        }
        if has_settings || !self.is_setter("run") {
            let body = self.body(quote!(__RUNNER.run(#request)));
            functions.extend(quote! {
                /// Runs the op on arrays, and returns its outputs. The first call compiles it.
                #[track_caller]
                pub fn run<#(#generics),*>(#(#parameters),*) -> __opsmith::Result<(#(#results),*)> { #body }
            });
        }
        if has_settings || !self.is_setter("run_into") {
            let body = self.body(quote!(__RUNNER.run_into(#request, &mut [#(#outputs),*])));
            functions.extend(quote! {
                /// Runs the op on arrays, and writes its outputs in place. The first call compiles it.
                #[track_caller]
                pub fn run_into<#(#generics),*>(#(#parameters,)* #(#destinations),*) -> __opsmith::Result<()> { #body }
            });
        }
        functions
    }

    /// `vjp`, if the op takes floats and gives some. It has the parameters and the results of `run`, and more of each.
    fn vjp(
        &self,
        parameters: &[TokenStream],
        inputs: &[TokenStream],
        results: &[TokenStream],
        request_of: impl Fn(&[TokenStream]) -> TokenStream,
    ) -> Option<TokenStream> {
        let (mut cotangents, mut inputs, mut gradients) = (Vec::new(), inputs.to_vec(), Vec::new());
        let operands = self
            .op
            .declaration
            .operands
            .iter()
            .zip(&self.types)
            .zip(&self.floats);
        for ((operand, (element, rank)), _) in operands.filter(|(_, is_float)| **is_float) {
            match operand.role {
                Role::Input | Role::Scalar | Role::Shape => {
                    gradients.push(quote!(__direct::ndarray::Array<#element, #rank>))
                }
                Role::Output => {
                    let name = format_ident!(
                        "{}_cotangent",
                        operand.name.text.trim_start_matches("r#"),
                        span = proc_macro2::Span::mixed_site()
                    );
                    cotangents
                        .push(self.parameter(&name, quote!(impl __direct::Input<#element, #rank>)));
                    inputs.push(quote!(__direct::Borrowed::input(&#name)));
                }
            }
        }
        if self.has_own_derivative
            || cotangents.is_empty()
            || gradients.is_empty()
            || results.len() + gradients.len() > MOST_RESULTS
        {
            return None;
        }
        let (generics, variables, request) =
            (&self.generics, &self.float_variables, request_of(&inputs));
        let body = self.body(quote!(__RUNNER.vjp(#request)));
        Some(quote! {
            /// Runs the op and its backward pass. Returns its outputs, and then the gradient of each input that is a float.
            #[track_caller]
            pub fn vjp<#(#generics),*>(#(#parameters,)* #(#cotangents),*) -> __opsmith::Result<(#(#results,)* #(#gradients),*)>
            where #(#variables: __direct::Float),* { #body }
        })
    }

    /// `with` and the type that it returns, if the op has anything to set.
    fn settings(&self) -> Option<TokenStream> {
        let (mut fields, mut setters) = (Vec::new(), Vec::new());
        let mut taken = BTreeSet::from(["run", "run_into", "vjp"].map(String::from));
        let mut setter = |mut name: String, doc: String, parameter, field: &Ident, value| {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            let name = Ident::new_raw(&name, field.span());
            let body = self.body(quote!(self.#field = ::std::option::Option::Some(#value); self));
            setters.push(quote!(#[doc = #doc] #[inline] pub fn #name(mut self, #parameter) -> Self { #body }));
        };
        for (position, attribute) in self.op.source.attributes.iter().enumerate() {
            let (name, of) = (&attribute.name, &attribute.r#type);
            if !self.is_optional(position) || name == "self" {
                continue;
            }
            let (text, field) = (
                name.unraw().to_string(),
                format_ident!("attribute_{position}"),
            );
            let (doc, value) = (
                format!("Sets `{text}`."),
                attribute_value(attribute, quote!(#name)),
            );
            setter(text, doc, self.attribute_parameter(position), &field, value);
            let of = if attribute.is_enum || !self.is_sound {
                native(Element::I64)
            } else {
                quote!(#of)
            };
            fields.push(quote!(#field: ::std::option::Option<#of>));
        }
        for (position, size) in self.op.declaration.output_sizes().into_iter().enumerate() {
            let (field, of) = (format_ident!("size_{position}"), native(Element::Index));
            let doc = format!("Gives the size `{size}`.");
            setter(
                Declaration::size_method(size),
                doc,
                quote!(#field: #of),
                &field,
                quote!(#field),
            );
            fields.push(quote!(#field: ::std::option::Option<#of>));
        }
        if fields.is_empty() || self.is_setter("with") {
            return None;
        }
        let (name, functions) = (&self.op.item.sig.ident, self.functions(true));
        Some(quote! {
            /// The attributes and sizes for direct calls of an op.
            #[derive(::std::clone::Clone, ::std::marker::Copy, ::std::fmt::Debug, ::std::default::Default)]
            #[must_use = "settings do nothing until they are run"]
            pub struct __Settings { #(#fields),* }

            #[allow(non_snake_case)]
            impl __Settings { #(#setters)* #functions }

            impl #name<'_> {
                /// Starts a direct call that sets attributes with a default, or sizes that only outputs have.
                #[inline] pub fn with() -> __Settings { ::std::default::Default::default() }
            }
        })
    }
}

/// The traits that together admit just `elements`.
fn bounds(elements: Elements) -> Vec<Ident> {
    let mut names = Vec::new();
    for (name, bound) in Elements::BOUNDS {
        if bound == elements {
            return vec![format_ident!("{name}")];
        }
        names.extend(bound.includes(elements).then(|| format_ident!("{name}")));
    }
    if names.is_empty() {
        names.push(format_ident!("AnyElement"));
    }
    names
}

fn native(element: Element) -> TokenStream {
    let name = format_ident!("{element}");
    match element {
        Element::F16 | Element::BF16 => quote!(__opsmith::half::#name),
        Element::Complex32 | Element::Complex64 => quote!(__opsmith::num_complex::#name),
        _ => quote!(::std::primitive::#name),
    }
}

/// The dimension type of an operand with `rank` sizes beside its `[B]`. `batch` has the type and that
/// number for the operand that decides `[B]`.
fn dimensions(rank: usize, batch: Option<&(Ident, usize)>) -> TokenStream {
    match batch {
        Some((whole, others)) if *others == rank => quote!(#whole),
        Some((whole, others)) => {
            let mut of = quote!(<#whole as __direct::Batched<#others>>::Batch);
            for _ in 0..rank {
                of = quote!(<#of as __direct::ndarray::Dimension>::Larger);
            }
            of
        }
        None if rank > MOST_DIMENSIONS => quote!(__direct::ndarray::IxDyn),
        None => {
            let name = format_ident!("Ix{rank}");
            quote!(__direct::ndarray::#name)
        }
    }
}
