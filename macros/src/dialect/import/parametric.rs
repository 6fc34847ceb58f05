//! The types and attributes of a `.td` file, which become the structs and enums that a user would have written.

use super::Importer;
use crate::described::{field_name, identifier};
use crate::dialect::records::Record;
use heck::{ToSnakeCase, ToUpperCamelCase};
use opsmith_model::format::{self, Count};
use proc_macro2::{Span, TokenStream};
use quote::quote;

/// Its name in Rust, as in `Ring` for the class `RingType`.
fn rust_name(record: Record) -> syn::Ident {
    let (class, suffix) = (
        record.text("cppClassName"),
        if record.is("TypeDef") { "Type" } else { "Attr" },
    );
    let name = class.strip_suffix(suffix).filter(|it| !it.is_empty());
    identifier(name.unwrap_or(class), Span::call_site())
}

/// Whether a C++ class is directly in the namespace `mlir`.
fn is_mlirs(class: &str) -> bool {
    class
        .trim_start_matches("::")
        .strip_prefix("mlir::")
        .is_some_and(|name| !name.contains("::"))
}

/// Whether the parameter's class is only some types or attributes, where the struct takes any.
fn is_narrower(class: &str) -> bool {
    let name = class
        .trim_end_matches('>')
        .rsplit([':', '<'])
        .next()
        .unwrap_or_default();
    name != "Type" && (name.ends_with("Type") || name.ends_with("Attr"))
}

impl Importer<'_> {
    /// The struct or the enum that stands for `record`, whether it is imported or declared.
    pub(super) fn declared(&self, record: Record) -> Option<syn::Ident> {
        let is_own = record.record("dialect")?.text("name") == self.home.name;
        let mut known = self.contents.parametrics.iter().filter(|_| is_own);
        let found = known
            .find(|it| it.name == record.text("mnemonic") && it.is_type == record.is("TypeDef"));
        found.map(|it| it.ident.clone())
    }

    pub(super) fn parametric(&mut self, record: Record) {
        if self.declared(record).is_some() {
            return;
        }
        // A type and an attribute may differ only in their suffix.
        let (short, mnemonic) = (rust_name(record), record.text("mnemonic"));
        let is_taken = self.contents.parametrics.iter().any(|it| it.ident == short);
        let ident = if is_taken {
            identifier(record.text("cppClassName"), Span::call_site())
        } else {
            short
        };
        let item = match record.record("enum") {
            Some(cases) => enumeration(&ident, record, cases),
            None => self.structure(&ident, record),
        };
        let what = format!(
            "{}{}.{mnemonic}",
            if record.is("TypeDef") { '!' } else { '#' },
            self.home.name
        );
        let code = item.and_then(|item| {
            let item = syn::parse2(item)
                .and_then(|item| self.contents.item(item, self.home, self.support));
            item.map_err(|error| error.to_string())
        });
        match code {
            Ok(code) => {
                self.code.extend(code);
                let verifier =
                    (record.integer("genVerifyDecl") == Some(1)).then(|| "its C++ verifier".into());
                let interfaces = record
                    .traits()
                    .into_iter()
                    .filter(|it| it.is("InterfaceTrait"));
                let interfaces =
                    interfaces.filter(|it| it.trait_name() != "MemRefElementTypeInterface");
                let interfaces =
                    interfaces.map(|it| format!("the interface `{}`", it.trait_name()));
                let narrower = record
                    .parameters()
                    .into_iter()
                    .flatten()
                    .filter(|it| is_narrower(it.0));
                let checks =
                    narrower.map(|(class, name)| format!("the check that `{name}` is a `{class}`"));
                self.warn(
                    &what,
                    &Vec::from_iter(interfaces.chain(checks).chain(verifier)),
                );
            }
            Err(problem) => self.warn(&self.home.name, &[format!("`{what}` ({problem})")]),
        }
    }

    fn structure(&self, ident: &syn::Ident, record: Record) -> Result<TokenStream, String> {
        let (name, mut text) = (
            record.text("mnemonic"),
            record.text("assemblyFormat").to_owned(),
        );
        if name.is_empty() || record.integer("hasCustomAssemblyFormat") == Some(1) {
            return Err("its syntax is in C++".into());
        }
        let (mut fields, mut names) = (Vec::new(), Vec::new());
        for (class, name) in record.parameters()? {
            let of = self
                .rust_type(class)
                .ok_or_else(|| format!("`{name}` is a `{class}`"))?;
            let is_list = class.contains('<');
            fields.push((field_name(name), of));
            names.push((name, if is_list { Count::Variadic } else { Count::One }));
        }
        let all = |piece: fn(&str) -> String| {
            Vec::from_iter(names.iter().map(|it| piece(it.0))).join(" `,` ")
        };
        text = text.replace(
            "struct(params)",
            &all(|name| format!("`{name}` `=` ${name}")),
        );
        text = text.replace(" params ", &format!(" {} ", all(|name| format!("${name}"))));
        if !text.is_empty() {
            let pieces =
                format::parse_parameters(&text, &names).map_err(|error| error.to_string())?;
            self.check_functions(&pieces)?;
        }
        // A field's name in Rust is in snake case.
        for (old, _) in &names {
            text = text.replace(&format!("${old}"), &format!("${}", old.to_snake_case()));
        }
        let format = (!text.is_empty())
            .then(|| syn::LitStr::new(&text, self.file.span()))
            .into_iter();
        let marker = if record.is("TypeDef") {
            quote!(mlir_type)
        } else {
            quote!(mlir_attribute)
        };
        let (fields, types): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let lifetime = types
            .iter()
            .any(|of| of.to_string().contains("'f"))
            .then(|| quote!(<'f>));
        let doc = format!("The parameters of `{}.{name}`.", self.home.name);
        Ok(quote! {
            #[doc = #doc]
            #[allow(missing_docs)]
            #[#marker(name = #name #(, format = #format)*)]
            struct #ident #lifetime { #(#fields: #types),* }
        })
    }

    /// The Rust type for the C++ type of a parameter.
    fn rust_type(&self, class: &str) -> Option<TokenStream> {
        let support = self.support;
        if let Some((list, item)) = class.strip_suffix('>').and_then(|it| it.split_once('<')) {
            let item = self
                .rust_type(item)
                .filter(|it| !matches!(&*it.to_string(), "u32" | "u64" | "f32"));
            let item = item.filter(|_| {
                !class[list.len() + 1..].contains('<')
                    && (list.ends_with("ArrayRef") || list.ends_with("ector"))
            })?;
            return Some(quote!(::std::vec::Vec<#item>));
        }
        Some(match class.rsplit("::").next()?.trim() {
            "bool" => quote!(bool),
            "int" | "int32_t" => quote!(i32),
            "int64_t" => quote!(i64),
            "unsigned" | "uint32_t" => quote!(u32),
            "uint64_t" => quote!(u64),
            "size_t" => quote!(usize),
            "float" => quote!(f32),
            "double" => quote!(f64),
            "StringRef" | "string" => quote!(::std::string::String),
            // Elsewhere, a name such as `DataType` may be an enum.
            name if name.ends_with("Type") && (name == "Type" || is_mlirs(class)) => {
                quote!(#support::ir::TypeRef<'f>)
            }
            name if name.ends_with("Attr") || name == "Attribute" => {
                quote!(#support::ir::Attribute<'f>)
            }
            _ => return None,
        })
    }
}

/// An `EnumAttr`, if Rust's enum gets the same syntax.
fn enumeration(ident: &syn::Ident, record: Record, cases: Record) -> Result<TokenStream, String> {
    let keywords = Vec::from_iter(
        cases
            .records("enumerants")
            .into_iter()
            .map(|case| case.text("str")),
    );
    let variants = Vec::from_iter(
        keywords
            .iter()
            .map(|it| identifier(&it.to_upper_camel_case(), Span::call_site())),
    );
    let names = variants
        .iter()
        .chain([ident])
        .map(|it| it.to_string().to_snake_case());
    if record.text("assemblyFormat").replace(' ', "") != "`<`$value`>`" || cases.is("BitEnumBase") {
        return Err("an enum is one keyword between `<` and `>`".into());
    } else if !names.eq(keywords.iter().copied().chain([record.text("mnemonic")])) {
        return Err("its name and its cases are not in snake case".into());
    }
    let doc = format!("The cases of `{ident}`.");
    Ok(quote! {
        #[doc = #doc]
        #[allow(missing_docs)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[mlir_attribute]
        enum #ident { #(#variants),* }
    })
}
