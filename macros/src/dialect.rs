//! `#[dialect]`: expands each declaration in a module, and lists them in `dialect()`.

mod constructor;
mod import;
mod pages;
mod parametric;
mod records;
mod roles;
mod signature;

use crate::described::{Home, is_name, scope};
use crate::ignored;
use crate::syntax::{expand_item, optional, refuse};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;

/// What has been expanded so far.
#[derive(Default)]
struct Contents {
    code: TokenStream,
    /// Every function and op, so that an import does not bring another of that name.
    names: Vec<syn::Ident>,
    ops: Vec<syn::Ident>,
    parametrics: Vec<parametric::Parametric>,
    /// The documentation of the stock ops that are imported.
    pages: Vec<TokenStream>,
}

const REMEDY: &str = "`#[dialect]` goes on a module with its items in braces";

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_item(item, REMEDY, |module| {
        expand_module(arguments, module).unwrap_or_else(syn::Error::into_compile_error)
    })
}

fn expand_module(arguments: TokenStream, module: syn::ItemMod) -> syn::Result<TokenStream> {
    let syn::ItemMod {
        attrs,
        vis,
        ident,
        content: Some((_, items)),
        ..
    } = module
    else {
        return refuse(module, REMEDY);
    };
    let (mut home, mut is_open, mut files) = (
        Home {
            name: ident.unraw().to_string(),
            is_stock: false,
        },
        false,
        Vec::new(),
    );
    let (mut aliases, mut canonicalize, mut allocates) = (Vec::new(), None, None);
    let options = syn::meta::parser(|option| {
        match option.path.require_ident()?.to_string().as_str() {
            "name" => home.name = option.value()?.parse::<syn::LitStr>()?.value(),
            "open" => is_open = true,
            "stock" => home.is_stock = true,
            "import" => files.push(option.value()?.parse::<syn::LitStr>()?),
            "canonicalize" => canonicalize = Some(option.value()?.parse::<syn::Expr>()?.into_token_stream()),
            "allocates" => allocates = Some(option.value()?.parse::<syn::Expr>()?.into_token_stream()),
            "aliases" => option.parse_nested_meta(|entry| {
                let (name, alias) = (entry.path.require_ident()?.to_string(), entry.value()?.parse::<syn::LitStr>()?);
                aliases.push(quote!((#name, #alias)));
                Ok(())
            })?,
            _ => return Err(option.error("unknown option; a dialect takes `name = \"..\"`, `open`, `canonicalize = rules`, `allocates = test`, `aliases(..)`, `import = \"Ops.td\"` and `stock`")),
        }
        Ok(())
    });
    options.parse2(arguments)?;
    if !is_name(&home.name) || home.name.contains('.') {
        return refuse(
            &ident,
            "a dialect's name has only ASCII letters, digits and `_`",
        );
    }
    let support = crate::support::path();
    let mut contents = Contents::default();
    for item in items {
        let code = contents
            .item(item, &home, &support)
            .unwrap_or_else(syn::Error::into_compile_error);
        contents.code.extend(code);
    }
    for file in &files {
        let code = import::import(file, &home, &support, &mut contents)
            .unwrap_or_else(syn::Error::into_compile_error);
        contents.code.extend(code);
    }
    if !contents.pages.is_empty() {
        let (pages, ops) = (&contents.pages, &contents.ops);
        contents.code.extend(quote! {
            #[doc(hidden)]
            #[allow(dead_code)]
            pub static __PAGES: &[#support::dialect::Page] = &[#(#pages),*];
            #[doc(hidden)]
            #[allow(dead_code)]
            pub static __OPS: &[&#support::dialect::Description] = &[#(<#ops as #support::rewrite::Pattern>::DESCRIPTION),*];
        });
    }
    let (
        Contents {
            code,
            ops,
            parametrics,
            ..
        },
        name,
    ) = (contents, &home.name);
    let (canonicalize, allocates) = (canonicalize.iter(), optional(allocates));
    let parametrics = parametrics.iter().map(|it| &it.ident);
    let dialect = (!home.is_stock).then(|| {
        quote! {
            /// The dialect, for `Context::register` and `Tool::dialect`.
            #[allow(dead_code, clippy::must_use_candidate)]
            pub fn dialect() -> &'static #support::dialect::Dialect {
                static DIALECT: #support::dialect::Dialect = #support::dialect::Dialect {
                    name: #name,
                    open: #is_open,
                    ops: &[#(<#ops as #support::rewrite::Pattern>::DESCRIPTION),*],
                    parametrics: &[#(<#parametrics>::__PARAMETRIC),*],
                    aliases: &[#(#aliases),*],
                    allocates: #allocates,
                    interfaces: &[#(&#support::pass::Canonicalization(#canonicalize)),*],
                };
                &DIALECT
            }
        }
    });
    let (inner, outer): (Vec<_>, Vec<_>) = attrs
        .into_iter()
        .partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    Ok(quote! {
        #(#outer)*
        #vis mod #ident {
            #(#inner)*
            #[allow(unused_imports, clippy::wildcard_imports)]
            use super::*;
            #code
            #dialect
        }
    })
}

/// Removes the attribute `name`, and returns its arguments.
fn take(attributes: &mut Vec<syn::Attribute>, name: &str) -> Option<TokenStream> {
    let position = attributes.iter().position(|attribute| {
        attribute
            .path()
            .segments
            .last()
            .is_some_and(|last| last.ident == name)
    })?;
    Some(
        attributes
            .remove(position)
            .meta
            .require_list()
            .map(|list| list.tokens.clone())
            .unwrap_or_default(),
    )
}

/// A dialect's declarations are used from outside its module.
fn publish(visibility: &mut syn::Visibility) {
    if matches!(visibility, syn::Visibility::Inherited) {
        *visibility = syn::parse_quote!(pub);
    }
}

impl Contents {
    fn item(
        &mut self,
        item: syn::Item,
        home: &Home,
        support: &TokenStream,
    ) -> syn::Result<TokenStream> {
        match item {
            syn::Item::Fn(mut function) => {
                self.names.push(function.sig.ident.clone());
                ignored::valued_marker(&function.attrs, "op")?;
                let Some(arguments) = take(&mut function.attrs, "op") else {
                    return Ok(function.into_token_stream());
                };
                publish(&mut function.vis);
                if matches!(function.sig.output, syn::ReturnType::Default) {
                    self.ops.push(function.sig.ident.clone());
                }
                Ok(crate::op::expand_function(arguments, function, Some(home)))
            }
            syn::Item::Verbatim(tokens)
                if let Ok(mut function) = syn::parse2::<syn::ForeignItemFn>(tokens.clone()) =>
            {
                ignored::valued_marker(&function.attrs, "op")?;
                ignored::valued_marker(&function.attrs, "class")?;
                let (arguments, is_class) = match (
                    take(&mut function.attrs, "op"),
                    take(&mut function.attrs, "class"),
                ) {
                    (Some(arguments), None) => (arguments, false),
                    (None, Some(arguments)) => (arguments, true),
                    _ => {
                        return refuse(
                            &function.sig.ident,
                            "a function with no body needs either `#[op]` or `#[class]`",
                        );
                    }
                };
                publish(&mut function.vis);
                self.names.push(function.sig.ident.clone());
                if !is_class {
                    self.ops.push(function.sig.ident.clone());
                }
                // The op is expanded even with a mistake, so that its uses add no more errors.
                let (described, outcome) = signature::parse(&function, arguments, home, is_class);
                let code = constructor::expand(&described, &function.vis, &function.attrs, support);
                Ok(outcome
                    .err()
                    .map(syn::Error::into_compile_error)
                    .into_iter()
                    .chain([code])
                    .collect())
            }
            syn::Item::Struct(mut item) if item.attrs.iter().any(parametric::is_marker) => {
                let (is_type, options) =
                    match ["mlir_type", "mlir_attribute"].map(|name| take(&mut item.attrs, name)) {
                        [Some(options), None] => (true, options),
                        [None, Some(options)] => (false, options),
                        _ => {
                            return refuse(
                                &item.ident,
                                "a struct is either an `#[mlir_type]` or an `#[mlir_attribute]`",
                            );
                        }
                    };
                publish(&mut item.vis);
                for field in &mut item.fields {
                    publish(&mut field.vis);
                }
                let code = parametric::structure(&item, is_type, options, home)?;
                Ok(self.parametric(item.to_token_stream(), code, support))
            }
            syn::Item::Enum(mut item) if item.attrs.iter().any(parametric::is_marker) => {
                let Some(options) = take(&mut item.attrs, "mlir_attribute") else {
                    return refuse(
                        &item.ident,
                        "a type is a struct of its parameters; an enum can be an `#[mlir_attribute]`",
                    );
                };
                if !options.is_empty() {
                    return refuse(options, "an enum takes no options");
                }
                publish(&mut item.vis);
                let code = parametric::enumeration(&item, home)?;
                Ok(self.parametric(item.to_token_stream(), code, support))
            }
            syn::Item::Use(item) => {
                let mut tree = &item.tree;
                while let syn::UseTree::Path(path) = tree {
                    tree = &path.tree;
                }
                self.names.extend(if let syn::UseTree::Name(name) = tree {
                    Some(name.ident.clone())
                } else {
                    None
                });
                Ok(item.into_token_stream())
            }
            other => Ok(other.into_token_stream()),
        }
    }

    fn parametric(
        &mut self,
        item: TokenStream,
        (parametric, code): (parametric::Parametric, TokenStream),
        support: &TokenStream,
    ) -> TokenStream {
        self.parametrics.push(parametric);
        let code = scope(support, code);
        quote!(#item #code)
    }
}
