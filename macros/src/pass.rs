//! `#[pass]`: the first parameter's type sets the scope, and the others are options.

use crate::syntax::{documentation, expand_item, optional, refuse, type_parts};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_item(item, "`#[pass]` goes on a function", |function| {
        expand_function(arguments, function)
    })
}

fn expand_function(arguments: TokenStream, function: syn::ItemFn) -> TokenStream {
    let support = crate::support::path();
    let pass = if arguments.is_empty() {
        pass(function.clone())
    } else {
        refuse(
            arguments,
            "`#[pass]` takes no options; a pass's own are its parameters",
        )
    };
    // The function is made even for a pass with a mistake, so that its uses add no more errors.
    let (
        pass,
        syn::ItemFn {
            attrs,
            vis,
            sig: syn::Signature { ident, .. },
            ..
        },
    ) = (
        pass.unwrap_or_else(syn::Error::into_compile_error),
        &function,
    );
    quote! {
        #(#attrs)*
        #[must_use]
        #vis fn #ident() -> #support::pass::Pass {
            #[allow(unused_imports)]
            use #support::pass as __pass;
            #pass
        }
    }
}

/// `Module` or `Func`, if `of` is one or a reference to one, and whether it is `&mut`.
fn scope(of: &syn::Type) -> Option<(String, bool)> {
    let (inner, is_mutable) = if let syn::Type::Reference(reference) = of {
        (&*reference.elem, reference.mutability.is_some())
    } else {
        (of, false)
    };
    type_parts(inner)
        .map(|(name, _)| (name.to_string(), is_mutable))
        .filter(|(name, _)| name == "Module" || name == "Func")
}

fn pass(mut function: syn::ItemFn) -> syn::Result<TokenStream> {
    let (name, doc, signature) = (
        function.sig.ident.unraw().to_string(),
        documentation(&function.attrs),
        function.sig.to_token_stream(),
    );
    if let Some(generic) = function
        .sig
        .generics
        .params
        .iter()
        .find(|generic| !matches!(generic, syn::GenericParam::Lifetime(_)))
    {
        return refuse(generic, "a pass cannot be generic; take an option instead");
    }
    if let Some(keyword) = function.sig.asyncness {
        return refuse(keyword, "a pass cannot be `async`");
    }
    if let syn::Safety::Unsafe(keyword) = function.sig.safety {
        return refuse(
            keyword,
            "a pass cannot be `unsafe`, since a pipeline calls it",
        );
    }
    let mut parameters = function.sig.inputs.iter_mut().map(|input| match input {
        syn::FnArg::Typed(typed) => Ok(typed),
        other => refuse(other, "a pass is not a method; remove `self`"),
    });
    let remedy =
        "a pass first takes `module: &mut Module`, or `func: &mut Func` to run on each function";
    let first = parameters
        .next()
        .unwrap_or_else(|| refuse(signature, remedy))?;
    let kind = match scope(&first.ty) {
        Some((scope, true)) if scope == "Module" => quote!(module),
        Some((_, true)) => quote!(function),
        _ => return refuse(&first.ty, remedy),
    };
    let (declared, values): (Vec<_>, Vec<_>) = parameters
        .map(|parameter| option(parameter?))
        .collect::<syn::Result<Vec<_>>>()?
        .into_iter()
        .unzip();
    let [target, options] =
        ["target", "options"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    let (ident, result) = (
        function.sig.ident.clone(),
        match &function.sig.output {
            syn::ReturnType::Type(_, of) => of.span(),
            syn::ReturnType::Default => Span::call_site(),
        },
    );
    let call = quote_spanned!(result=> __pass::Outcome::into_result(#ident(#target, #(#values),*)));
    function
        .attrs
        .retain(|attribute| !attribute.path().is_ident("doc"));
    function.vis = syn::Visibility::Inherited;
    Ok(quote! {
        #[allow(clippy::unnecessary_wraps, clippy::needless_pass_by_value)]
        #function
        static __OPTIONS: &[__pass::PassOption] = &[#(#declared),*];
        __pass::Pass::#kind(#name, #doc, |#target, #options| { let _ = #options; #call }).with_options(__OPTIONS)
    })
}

/// The declaration of an option, and the code that gives its value. Takes its `#[..]` away.
fn option(parameter: &mut syn::PatType) -> syn::Result<(TokenStream, TokenStream)> {
    let attributes = std::mem::take(&mut parameter.attrs);
    if scope(&parameter.ty).is_some() {
        return refuse(
            &parameter.ty,
            "a pass has one scope, and a function pass cannot reach the module; use a module pass, which takes only `module: &mut Module`",
        );
    }
    let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &*parameter.pat else {
        return refuse(&parameter.pat, "an option needs a plain name");
    };
    if let Some(other) = attributes.iter().find(|attribute| {
        !attribute.path().is_ident("default") && !attribute.path().is_ident("doc")
    }) {
        return refuse(
            other,
            "an option takes only `#[default(..)]` and a doc comment",
        );
    }
    crate::ignored::second_default(&attributes)?;
    let default: Option<syn::Expr> = attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("default"))
        .map(syn::Attribute::parse_args)
        .transpose()?;
    let (borrow, owned, convert) = match &*parameter.ty {
        syn::Type::Reference(reference) if reference.mutability.is_some() => {
            return refuse(
                reference,
                "an option cannot be `&mut`; a pass changes only its IR",
            );
        }
        syn::Type::Reference(reference) => {
            let inner = &reference.elem;
            (
                quote!(&),
                quote!(<#inner as ::std::borrow::ToOwned>::Owned),
                quote!(<#inner as ::std::borrow::ToOwned>::to_owned),
            )
        }
        of => (quote!(), quote!(#of), quote!()),
    };
    // A string also stands for a `String` or a path, and an array for a `Vec` or a slice.
    let convert = match &default {
        Some(
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(_),
                ..
            })
            | syn::Expr::Array(_),
        ) => {
            quote!(<#owned as ::std::convert::From<_>>::from)
        }
        _ => convert,
    };
    let (name, doc, type_name) = (
        ident.unraw().to_string().replace('_', "-"),
        documentation(&attributes),
        parameter.ty.to_token_stream().to_string().replace(' ', ""),
    );
    let (shown, made) = default
        .map(|default| {
            (
                default.to_token_stream().to_string().to_token_stream(),
                quote!({ #[allow(unused_parens)] let value: #owned = #convert(#default); value }),
            )
        })
        .unzip();
    let (shown, made, options, span) = (
        optional(shown),
        optional(made),
        syn::Ident::new("options", Span::mixed_site()),
        parameter.ty.span(),
    );
    let check = quote_spanned!(span=> |text| <#owned as __pass::OptionValue>::parse(text).map(::std::mem::drop));
    Ok((
        quote!(__pass::PassOption { name: #name, type_name: #type_name, default: #shown, doc: #doc, check: #check }),
        quote_spanned!(span=> #borrow <#owned as __pass::OptionValue>::read(#options, #name, || #made)?),
    ))
}
