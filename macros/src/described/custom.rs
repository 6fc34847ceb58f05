//! Adapts the functions of each `custom<Name>(..)` in a format, `parse_name` and `print_name`, to its arguments.

use super::{Attribute, DescribedPort, Presence};
use heck::ToSnakeCase;
use opsmith_model::format::{Count, Part, Piece};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// The parts that a format can name.
pub struct Parts<'a> {
    pub operands: &'a [DescribedPort],
    pub results: &'a [DescribedPort],
    pub attributes: &'a [Attribute],
}

/// How one argument passes between a user's function and an `Argument`, which is called `it` either way.
struct Adapter {
    /// The type that `parse_name` gives.
    parsed: TokenStream,
    into_argument: TokenStream,
    from_argument: TokenStream,
}

/// The names of the two functions.
pub fn functions(name: &str, span: Span) -> [syn::Ident; 2] {
    ["parse", "print"].map(|verb| format_ident!("{verb}_{}", name.to_snake_case(), span = span))
}

/// A `Directive` for each. Errors point at `span`, which is that of the format.
pub fn directives(pieces: &[Piece], parts: &Parts, span: Span) -> Vec<TokenStream> {
    let directive = |piece: &Piece| match piece {
        Piece::Custom { name, arguments } => Some(directive(name, arguments, parts, span)),
        _ => None,
    };
    pieces.iter().filter_map(directive).collect()
}

fn directive(name: &str, arguments: &[(Part, bool)], parts: &Parts, span: Span) -> TokenStream {
    let [parse, print] = functions(name, span);
    let adapters = Vec::from_iter(
        arguments
            .iter()
            .map(|&(part, is_type)| parts.adapter(part, is_type)),
    );
    let names =
        Vec::from_iter((0..arguments.len()).map(|position| format_ident!("argument{position}")));
    let parsed = adapters.iter().map(|it| &it.parsed);
    let (into, from) = (
        adapters.iter().map(|it| &it.into_argument),
        adapters.iter().map(|it| &it.from_argument),
    );
    let listed = arguments.iter().map(|(part, is_type)| {
        let part: TokenStream = format!("{part:?}").parse().unwrap_or_default();
        quote!((__dialect::Part::#part, #is_type))
    });
    let (reader, writer) = (quote!(reader), quote!(writer));
    let (reads, writes) = (
        quote_spanned!(span=> #parse(#reader)),
        quote_spanned!(span=> #print(#writer, #(#names),*)),
    );
    quote!({
        use __dialect::custom::{Argument as __Argument, Name as __Name};
        fn __parse<'f>(#reader: &mut __dialect::custom::Reader<'_, 'f>) -> __opsmith::Result<::std::vec::Vec<__dialect::custom::Parsed<'f>>> {
            let parsed: __opsmith::Result<(#(#parsed),*)> = #reads;
            let (#(#names),*) = parsed?;
            ::std::result::Result::Ok(::std::vec![#({ let it = #names; #into }),*])
        }
        fn __print<'f>(
            #writer: &mut __dialect::custom::Writer<'_, 'f>,
            arguments: ::std::vec::Vec<__dialect::custom::Printed<'f>>,
        ) -> ::std::option::Option<()> {
            let mut arguments = arguments.into_iter();
            #(let #names = { let it = arguments.next()?; #from };)*
            #writes;
            ::std::option::Option::Some(())
        }
        __dialect::custom::Directive { name: #name, arguments: &[#(#listed),*], parse: __parse, print: __print }
    })
}

impl Parts<'_> {
    fn adapter(&self, part: Part, is_type: bool) -> Adapter {
        let (variant, item) = match is_type {
            true => (quote!(Types), quote!(__opsmith::ir::TypeRef<'f>)),
            false => (quote!(Operands), quote!(__Name<'f>)),
        };
        match part {
            Part::Operand(group) => list(self.operands[group].count, &variant, &item),
            Part::Result(group) => list(self.results[group].count, &variant, &item),
            Part::Attribute(position) => attribute(&self.attributes[position]),
            Part::Region(_) | Part::Successor(_) => Adapter {
                parsed: quote!(__dialect::custom::Body),
                into_argument: quote!(__Argument::Region(())),
                from_argument: unwrapped(&quote!(Region), quote!(it)),
            },
        }
    }
}

fn unwrapped(variant: &TokenStream, then: TokenStream) -> TokenStream {
    quote!(let __Argument::#variant(it) = it else { return ::std::option::Option::None }; #then)
}

fn list(count: Count, variant: &TokenStream, item: &TokenStream) -> Adapter {
    let (parsed, into, from) = match count {
        Count::One => (item.clone(), quote!([it]), quote!(*it.first()?)),
        Count::Optional => (
            quote!(::std::option::Option<#item>),
            quote!(it),
            quote!(it.first().copied()),
        ),
        Count::Variadic => (quote!(::std::vec::Vec<#item>), quote!(it), quote!(it)),
    };
    Adapter {
        parsed,
        into_argument: quote!(__Argument::#variant(::std::iter::FromIterator::from_iter(#into))),
        from_argument: unwrapped(variant, from),
    }
}

fn attribute(attribute: &Attribute) -> Adapter {
    let Attribute {
        value,
        wire,
        presence,
        ..
    } = attribute;
    let read = quote!(it.and_then(<#wire as __dialect::Property>::read).map(::std::convert::Into::<#value>::into));
    let (parsed, into, from) = match presence {
        Presence::Flag => (
            quote!(bool),
            quote!(it.then_some(true)),
            quote!(it.is_some()),
        ),
        Presence::Optional => (quote!(::std::option::Option<#value>), quote!(it), read),
        _ => (
            value.clone(),
            quote!(::std::option::Option::Some(it)),
            quote!(#read?),
        ),
    };
    Adapter {
        parsed,
        into_argument: quote!(__Argument::Attribute(#into.map(|it| __dialect::Property::write(<#wire>::from(it), reader.builder())).transpose()?)),
        from_argument: unwrapped(&quote!(Attribute), from),
    }
}
