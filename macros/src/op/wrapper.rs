//! Expands an op to its type, its constructor, and the checks of the ops that it calls.

use super::Op;
use super::callees::Aliases;
use super::data::{self, Data};
use super::source::Attribute;
use crate::described::{Described, conversions, scope};
use crate::syntax::optional;
use opsmith_model::declaration::Role;
use opsmith_model::interface::{Assumption, OperandType};
use opsmith_model::{AttributeKind, Definition, Planning};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

/// `definition` is `None` for an op with a mistake.
pub fn expand(
    op: &Op,
    definition: Option<&Definition>,
    described: &Described,
    aliases: &Aliases,
) -> TokenStream {
    let support = crate::support::path();
    let (name, visibility, attributes) = (&op.item.sig.ident, &op.item.vis, &op.item.attrs);
    let (is_sound, is_registered) = (definition.is_some(), described.is_registered);
    let has_own_derivative = described.has_hook("vjp");
    let (mut function, mut members) = (quote!(), quote!());
    // A scalar helper, which has a return type, can be used only in formulas.
    if matches!(op.item.sig.output, syn::ReturnType::Default) {
        function = constructor(op, &support, is_sound, is_registered);
        members.extend([
            methods(op, is_sound, is_registered),
            described.description(),
            super::named::pattern(op, described, definition),
            super::run::expand(op, is_sound, has_own_derivative).unwrap_or_default(),
        ]);
    }
    let declared = declared(op, definition, has_own_derivative);
    let assumptions = definition.map(|definition| assumptions(op, definition));
    let formula = aliases.around(quote!(#declared #assumptions));
    let scope = scope(&support, quote!(#formula #members));
    quote! {
        #(#attributes)*
        #[allow(non_camel_case_types, dead_code)]
        #[must_use = "an op does nothing until it is emitted"]
        #visibility struct #name<'f> {
            call: #support::Call<'f>,
        }

        #function

        #scope
    }
}

/// The call that sets an attribute. An op with a mistake has none, since the type may be the mistake.
fn setting(attribute: &Attribute, is_sound: bool) -> Option<TokenStream> {
    let name = &attribute.name;
    let (text, value) = (
        name.unraw().to_string(),
        data::attribute_value(attribute, quote!(#name)),
    );
    is_sound.then(|| quote!(.attribute(#text, #value)))
}

fn constructor(op: &Op, support: &TokenStream, is_sound: bool, is_registered: bool) -> TokenStream {
    let (name, visibility, attributes) = (&op.item.sig.ident, &op.item.vis, &op.item.attrs);
    let operands = op.source.operands.iter().zip(&op.declaration.operands);
    let inputs: Vec<_> = operands
        .filter(|(_, operand)| operand.role != Role::Output)
        .map(|(name, _)| name)
        .collect();
    let count = inputs.len();
    let form = is_registered.then(|| quote!(let call = #support::declared_form(call, <#name as #support::rewrite::Pattern>::DESCRIPTION);));
    let required = op
        .source
        .attributes
        .iter()
        .zip(&op.declaration.attributes)
        .filter(|(_, declared)| declared.default.is_none());
    let (parameters, settings): (Vec<_>, Vec<_>) = required
        .map(|(attribute, _)| {
            let (name, of) = (&attribute.name, &attribute.r#type);
            (quote!(#name: #of), setting(attribute, is_sound))
        })
        .unzip();
    quote! {
        #(#attributes)*
        #[allow(dead_code, unused_variables, clippy::too_many_arguments, clippy::pedantic)]
        #[track_caller]
        #visibility fn #name<'f>(#(#inputs: impl ::std::convert::Into<#support::Operand<'f>>,)* #(#parameters),*) -> #name<'f> {
            let call = #support::Call::try_new(
                <#name as #support::Declared>::definition(),
                ::std::convert::identity::<[#support::Operand<'f>; #count]>([#(#inputs.into()),*]),
            )#(#settings)*;
            #form
            #name { call }
        }
    }
}

fn methods(op: &Op, is_sound: bool, is_registered: bool) -> TokenStream {
    let name = &op.item.sig.ident;
    let operand = quote!(impl ::std::convert::Into<__opsmith::Operand<'f>>);
    let attributes = op.source.attributes.iter().zip(&op.declaration.attributes);
    let optional = attributes.filter(|(attribute, declared)| {
        declared.default.is_some() && !super::signature::is_method(&attribute.name)
    });
    let setters = optional.map(|(attribute, declared)| {
        let (name, of) = (&attribute.name, &attribute.r#type);
        let (setting, doc) = (
            setting(attribute, is_sound),
            format!("Sets `{}`.", declared.name),
        );
        quote! {
            #[doc = #doc]
            #[inline] pub fn #name(self, #name: #of) -> Self { Self { call: self.call #setting } }
        }
    });
    let outputs: Vec<_> = op
        .declaration
        .outputs()
        .map(|output| &output.name.text)
        .collect();
    let count = outputs.len();
    let by_name = outputs.iter().enumerate().filter(|_| count > 1).map(|(position, output)| {
        let (into, result) = (format_ident!("into_{output}"), format_ident!("result_{output}"));
        let (into_doc, result_doc) = (format!("Passes `{output}`."), format!("Gives the type of `{output}`."));
        quote! {
            #[doc = #into_doc]
            pub fn #into(self, destination: #operand) -> Self { Self { call: self.call.into_output(#position, destination) } }
            #[doc = #result_doc]
            #[inline] pub fn #result(self, of: __model::Type) -> Self { Self { call: self.call.result_of_output(#position, of) } }
        }
    });
    let named = op.declaration.stock.as_ref().map(|stock| {
        let doc = format!("Emits `{stock}` in place of a `linalg.generic`.");
        quote!(#[doc = #doc] #[inline] pub fn named(self) -> Self { Self { call: self.call.named() } })
    });
    let generic = is_registered.then(|| {
        quote! {
            /// Emits linalg in place of the op of its dialect.
            #[inline] pub fn generic(self) -> Self { Self { call: self.call.generic() } }
        }
    });
    let (output, unpack) = match count {
        0 | 1 => (
            quote!(__opsmith::Value<'f>),
            quote!(.map(|[result]| result)),
        ),
        _ => (quote!([__opsmith::Value<'f>; #count]), quote!()),
    };
    let conversions = conversions(name, quote!(call), count <= 1);
    quote! {
        impl<'f> #name<'f> {
            #(#setters)*
            /// Passes the next output: the tensor to start from, or the memref to write.
            pub fn into(self, destination: #operand) -> Self { Self { call: self.call.into(destination) } }
            /// Gives the type of the next output. A dynamic size in it is inferred, and a scalar
            /// type gives only the element type.
            #[inline] pub fn result(self, of: __model::Type) -> Self { Self { call: self.call.result(of) } }
            #(#by_name)*
            #named
            #generic
        }

        impl<'f> __opsmith::Emit<'f> for #name<'f> {
            type Output = #output;

            #[inline] fn emit(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<#output> {
                self.call.emit_array(builder) #unpack
            }
        }

        #conversions
    }
}

fn declared(op: &Op, definition: Option<&Definition>, has_own_derivative: bool) -> TokenStream {
    let name = &op.item.sig.ident;
    let (interface, callees, checks, declaration) = match definition {
        Some(_) => {
            let mut paths: Vec<_> = op.source.callees.iter().collect();
            paths.sort_by_key(|(origin, _)| **origin);
            (
                Some(interface(op)),
                paths.into_iter().map(|(_, path)| callee(path)).collect(),
                &op.source.checks[..],
                data::declaration(op, has_own_derivative),
            )
        }
        None => (
            None,
            Vec::new(),
            &[][..],
            quote!(__model::Declaration::default()),
        ),
    };
    let (interface, quoted) = (optional(interface), format!("`{}`", name.unraw()));
    // rustc reports formulas that call each other as a cycle through this constant.
    let callees =
        quote_spanned!(name.span()=> const CALLEES: () = { #(let () = #callees::CALLEES;)* };);
    quote! {
        impl __opsmith::Callee for #name<'_> {
            const INTERFACE: ::std::option::Option<__model::interface::Interface> = #interface;
            #callees
        }

        impl __opsmith::Declared for #name<'_> {
            fn definition() -> __opsmith::Result<__model::Definition> {
                static __DEFINITION: ::std::sync::LazyLock<__opsmith::Result<__model::Definition>> = ::std::sync::LazyLock::new(|| {
                    #(#checks)*
                    #declaration.resolve().map_err(|error| __opsmith::Error::from(error).prefixed(#quoted))
                });
                ::std::clone::Clone::clone(&*__DEFINITION)
            }
        }

        const _: () = <#name as __opsmith::Callee>::CALLEES;
    }
}

fn callee(path: &syn::Path) -> TokenStream {
    quote_spanned!(path.span()=> <#path as __opsmith::Callee>)
}

fn interface(op: &Op) -> TokenStream {
    let (declaration, source) = (&op.declaration, &op.source);
    let inputs: Vec<_> = declaration
        .inputs()
        .map(|input| OperandType::of(declaration, input).code(source))
        .collect();
    let returned = declaration.returns.iter().map(|(element, _)| OperandType {
        elements: declaration.elements(&element.text),
        rank: 0,
        batched: false,
    });
    let outputs = declaration
        .outputs()
        .map(|output| OperandType::of(declaration, output))
        .chain(returned)
        .map(|port| port.code(source));
    let (required, optional): (Vec<_>, Vec<_>) = declaration
        .attributes
        .iter()
        .partition(|attribute| attribute.default.is_none());
    let arity = inputs.len() + required.len();
    let attributes = required
        .iter()
        .chain(&optional)
        .map(|attribute| match attribute.kind {
            AttributeKind::Array(_, length) => {
                (attribute.name.text.as_str(), Some(length)).code(source)
            }
            _ => (attribute.name.text.as_str(), None::<usize>).code(source),
        });
    quote!(__model::interface::Interface { inputs: &[#(#inputs),*], outputs: &[#(#outputs),*], attributes: &[#(#attributes),*], arity: #arity })
}

/// One constant for each call. It stops at the first assumption that fails, at that one's token.
fn assumptions(op: &Op, definition: &Definition) -> TokenStream {
    let mut calls = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (call, token, assumption) in definition.assumptions() {
        let callee = callee(&op.source.callees[&call.0]);
        let name = op.source.tokens(*call).cloned().unwrap_or_default();
        let message = match assumption {
            Assumption::Arity(arity) => format!(
                "`{name}` does not take {arity} argument{}; give its operands, then the attributes that have no default",
                if *arity == 1 { "" } else { "s" }
            ),
            Assumption::Elements(_, elements) => format!(
                "`{name}` does not take every type that this can have ({elements}); convert it, or narrow its bound"
            ),
            Assumption::Rank(..) => format!(
                "`{name}` needs another number of dimensions here; pass an operand of the rank that it declares"
            ),
            Assumption::Length(_, length) => {
                format!(
                    "`{name}` does not take an array of length {length} here; give as many items as it declares"
                )
            }
            Assumption::Chained(option, None) => {
                format!(
                    "`{name}` has no attribute `{option}` with a default; check the name, or pass it as an argument"
                )
            }
            Assumption::Chained(option, Some(length)) => {
                format!(
                    "`{name}` does not take an array of length {length} for `{option}`; give as many items as it declares"
                )
            }
            Assumption::Output(None) => {
                format!("`{name}` has several outputs; choose one, as in `{name}(..).0`")
            }
            Assumption::Output(Some(output)) => {
                format!("`{name}` has no output {output}; they count from 0")
            }
            Assumption::OutputRank(..) => format!(
                "the result of `{name}` has another number of dimensions; give one subscript for each"
            ),
        };
        let (span, assumption) = (
            op.source.tokens(*token).map_or(name.span(), Spanned::span),
            assumption.code(&op.source),
        );
        let holds = quote!(__model::interface::Interface::admits(#callee::INTERFACE, #assumption));
        calls
            .entry(call.0)
            .or_default()
            .push(quote_spanned!(span=> ::std::assert!(#holds, #message);));
    }
    calls
        .into_values()
        .map(|assertions| quote!(const _: () = { #(#assertions)* };))
        .collect()
}
