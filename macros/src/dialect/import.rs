//! Ops from a `.td` file. Their C++ stays behind, and a warning says so: what comes is their signatures, traits and formats.

mod gaps;
mod parametric;
mod roles;

use super::records::{Record, Records};
use super::{Contents, constructor};
use crate::described::{
    Attribute, Described, DescribedPort, Home, Presence, custom, identifier, scope,
};
use crate::syntax::refuse;
use heck::ToUpperCamelCase;
use opsmith_model::format::{Count, Piece};
use opsmith_model::{Container, Element, Elements, Implied};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};

const TRAITS: [(&str, &str); 9] = [
    ("SymbolTable", "SYMBOL_TABLE"),
    ("AlwaysSpeculatableImplTrait", "PURE"),
    ("IsTerminator", "TERMINATOR"),
    ("IsCommutative", "COMMUTATIVE"),
    ("IsIsolatedFromAbove", "ISOLATED"),
    ("NoTerminator", "NO_TERMINATOR"),
    ("HasRecursiveMemoryEffects", "RECURSIVE_EFFECTS"),
    ("AttrSizedOperandSegments", "OPERAND_SEGMENTS"),
    ("SameOperandsAndResultType", "SAME_TYPE"),
];

struct Importer<'a> {
    file: &'a syn::LitStr,
    home: &'a Home,
    support: &'a TokenStream,
    contents: &'a mut Contents,
    code: TokenStream,
}

pub fn import(
    file: &syn::LitStr,
    home: &Home,
    support: &TokenStream,
    contents: &mut Contents,
) -> syn::Result<TokenStream> {
    let records =
        Records::read(&file.value(), home.is_stock).or_else(|problem| refuse(file, problem))?;
    let own = |class, field| {
        let mut found = records.of_class(class);
        found.retain(|it| {
            it.record(field)
                .is_some_and(|dialect| dialect.text("name") == home.name)
        });
        found
    };
    let (ops, mut parametrics) = (own("Op", "opDialect"), own("AttrOrTypeDef", "dialect"));
    parametrics.retain(|_| !home.is_stock);
    parametrics.sort_by_key(|it| !it.is("TypeDef"));
    if ops.is_empty() && parametrics.is_empty() {
        return refuse(
            file,
            format!(
                "this file has no op of a dialect `{}`; give the dialect's `name = \"..\"`",
                home.name
            ),
        );
    }
    // Naming the file makes cargo rebuild when it changes.
    let path = records.path.display().to_string();
    let mut importer = Importer {
        file,
        home,
        support,
        contents,
        code: quote!(
            const _: &[u8] = ::std::include_bytes!(#path);
        ),
    };
    for parametric in parametrics {
        importer.parametric(parametric);
    }
    for op in ops {
        if home.is_stock {
            importer
                .contents
                .pages
                .push(super::pages::page(op, &home.name, support));
        }
        importer.op(op);
    }
    Ok(importer.code)
}

impl Importer<'_> {
    /// Whether `ident` is still free. It is taken from now on.
    fn claim(&mut self, ident: &syn::Ident) -> bool {
        let is_free = !self.contents.names.contains(ident);
        self.contents.names.push(ident.clone());
        is_free
    }

    /// Warns that `what` comes without `lacking`. A deprecation is the only warning that a macro can give.
    fn warn(&mut self, what: &str, lacking: &[String]) {
        if lacking.is_empty() || self.home.is_stock {
            return;
        }
        let note = format!(
            "`{what}` is imported without {}; declare it in the module",
            lacking.join(", ")
        );
        let name = syn::Ident::new("import", self.file.span());
        self.code.extend(quote! {
            const _: () = {
                #[deprecated(note = #note)]
                const fn import() {}
                #name()
            };
        });
    }

    /// Fails if a `custom<..>` among `pieces` has no functions in the module.
    fn check_functions(&self, pieces: &[Piece]) -> Result<(), String> {
        for piece in pieces {
            if let Piece::Custom { name, .. } = piece
                && let functions @ [parse, print] = &custom::functions(name, self.file.span())
                && !functions.iter().all(|it| self.contents.names.contains(it))
            {
                return Err(format!("the module lacks `{parse}` or `{print}`"));
            }
        }
        Ok(())
    }

    fn op(&mut self, record: Record) {
        let ident = identifier(record.text("opName"), Span::call_site());
        if !self.claim(&ident) {
            return;
        }
        let (mut op, mut lacking) = (Described::new(&ident, Some(self.home), &[]), Vec::new());
        (op.name, op.doc) = (
            format!("{}.{}", self.home.name, record.text("opName")),
            record.text("summary").to_owned(),
        );
        for (position, (constraint, name)) in record.arguments("arguments").into_iter().enumerate()
        {
            let name = name.map_or_else(|| format!("argument{position}"), str::to_owned);
            lacking.extend(self.misread(record, &name, constraint));
            if constraint.is("TypeConstraint") {
                op.operands.push(self.port(name, constraint));
            } else if constraint.is("AttrConstraint") {
                op.attributes.push(self.attribute(name, constraint));
            } else {
                lacking.push(format!("its property `{name}`"));
            }
        }
        for (ports, field) in [(&mut op.results, "results"), (&mut op.regions, "regions")] {
            let named = record.arguments(field).into_iter().enumerate();
            ports.extend(named.map(|(position, (constraint, name))| {
                self.port(
                    name.map_or_else(|| format!("{field}{position}"), str::to_owned),
                    constraint,
                )
            }));
        }
        // Only its C++ says which operands go to a successor, so stock passes take each for an unknown branch.
        for (position, (kind, name)) in record
            .arguments("successors")
            .into_iter()
            .enumerate()
            .filter(|_| op.is_registered)
        {
            if kind.is("VariadicSuccessor") {
                let problem = format!(
                    "`{}` has a variadic successor, which cannot be imported; declare the op in the module",
                    op.name
                );
                self.code.extend(quote!(::std::compile_error!(#problem);));
            }
            op.successors.push((
                name.map_or_else(|| format!("successor{position}"), str::to_owned),
                None,
            ));
        }
        for (constraint, name) in record
            .arguments("results")
            .into_iter()
            .chain(record.arguments("regions"))
        {
            lacking.extend(self.misread(record, name.unwrap_or_default(), constraint));
        }
        add_traits(&mut op, record);
        if op.is_registered {
            lacking.extend(roles::add(&mut op, record));
        }
        let format =
            Some(record.text("assemblyFormat")).filter(|it| op.is_registered && !it.is_empty());
        op.format = format
            .map(|text| syn::LitStr::new(&self.with_brackets(record, text), self.file.span()));
        let pieces = op.pieces().map_err(|error| error.to_string());
        if let Err(problem) = pieces.and_then(|pieces| self.check_functions(&pieces)) {
            lacking.push(format!("its format ({problem})"));
            op.format = None;
        }
        self.warn(&op.name, &lacking);
        let doc = format!("The op `{}`.", op.name);
        self.code.extend(constructor::expand(
            &op,
            &syn::parse_quote!(pub),
            &[syn::parse_quote!(#[doc = #doc])],
            self.support,
        ));
        self.contents.ops.push(ident);
    }

    fn port(&self, name: String, constraint: Record) -> DescribedPort {
        let count = if constraint.is("Variadic") || constraint.is("VariadicRegion") {
            Count::Variadic
        } else if constraint.is("Optional") {
            Count::Optional
        } else {
            Count::One
        };
        let (mut port, base) = (
            DescribedPort::new(name, count),
            constraint.layers("baseType").last().unwrap_or(constraint),
        );
        port.implied = element(base).map_or(Implied::No, Implied::Fixed);
        let container = if element(base).is_some() {
            Some(Container::Scalar)
        } else if base.is("TensorOf") || base.is("RankedTensorOf") {
            Some(Container::Tensor)
        } else if base.is("MemRefOf") {
            Some(Container::MemRef)
        } else {
            None
        };
        let elements = match base.name() {
            "AnyFloat" | "FloatLike" => Some(Elements::FLOAT),
            "AnySignlessInteger" => Some(Elements::INT.or(Elements::BOOL)),
            _ => element(base).map(Elements::only),
        };
        if let Some(ident) = self.declared(base).filter(|_| base.is("TypeDef")) {
            port.constraints.push(quote!(__dialect::Constraint::Declared(<#ident as __dialect::DialectType>::PARAMETRIC)));
        }
        if !self.home.is_stock {
            container.inspect(|&container| port.require_container(container));
            elements.inspect(|&elements| port.require_elements(elements));
        }
        port
    }

    fn attribute(&mut self, name: String, record: Record) -> Attribute {
        let support = self.support;
        let is = |wanted: &str| {
            record
                .layers("baseAttr")
                .any(|layer| layer.name() == wanted)
        };
        let scalar = record
            .layers("baseAttr")
            .find_map(|layer| element(layer.record("valueType")?));
        let listed = record
            .layers("baseAttr")
            .find(|layer| layer.is("IntEnumAttr"));
        let (plain, wired) = (
            |of: TokenStream| (of.clone(), of),
            |of: TokenStream, wire: TokenStream| (of, quote!(__dialect::wire::#wire)),
        );
        let (string, integers) = (quote!(::std::string::String), quote!(::std::vec::Vec<i64>));
        let storage = record
            .text("storageType")
            .rsplit("::")
            .next()
            .unwrap_or_default();
        let (value, wire) = match (storage, scalar) {
            _ if let Some(ident) = record
                .layers("baseAttr")
                .filter(|it| it.is("EnumAttr"))
                .find_map(|it| self.declared(it)) =>
            {
                plain(quote!(#ident))
            }
            _ if let Some(listed) = listed => plain(self.enumeration(listed)),
            ("IntegerAttr", Some(Element::Index)) => wired(quote!(i64), quote!(Index)),
            ("IntegerAttr" | "FloatAttr" | "BoolAttr", Some(element))
                if !matches!(element, Element::F16 | Element::BF16) =>
            {
                plain(element.name().parse().unwrap_or_default())
            }
            ("UnitAttr", _) => wired(quote!(bool), quote!(Flag)),
            ("StringAttr", _) => plain(string),
            ("FlatSymbolRefAttr", _) => wired(string, quote!(Symbol)),
            ("TypeAttr", _) => plain(quote!(#support::ir::TypeRef<'f>)),
            ("DenseI64ArrayAttr", _) => plain(integers),
            ("DenseI32ArrayAttr", _) => plain(quote!(::std::vec::Vec<i32>)),
            _ if is("I64ArrayAttr") => wired(integers, quote!(List64)),
            _ if is("I32ArrayAttr") => wired(quote!(::std::vec::Vec<i32>), quote!(List32)),
            _ if is("IndexListArrayAttr") => {
                wired(quote!(::std::vec::Vec<#integers>), quote!(Groups))
            }
            ("DenseIntElementsAttr", _)
                if record.text("summary").starts_with("64-bit signless") =>
            {
                wired(integers, quote!(Elements64))
            }
            _ => plain(quote!(#support::ir::Attribute<'f>)),
        };
        let default = record.text("defaultValue");
        // A default is C++, which means the same in Rust only if it is a number or a `bool`.
        let literal = syn::parse_str::<syn::Lit>(default)
            .ok()
            .filter(|_| scalar.is_some() && listed.is_none());
        let presence = match (record.integer("isOptional") == Some(1), literal) {
            _ if storage == "UnitAttr" => Presence::Flag,
            (false, _) if default.is_empty() => Presence::Required,
            (false, _) if self.home.is_stock => Presence::Default(None),
            (false, Some(literal)) => Presence::Default(Some(
                quote!(__dialect::Property::write(<#wire>::from(#literal as #value), builder)),
            )),
            _ => Presence::Optional,
        };
        Attribute {
            name,
            value,
            wire,
            presence,
        }
    }

    /// The Rust enum for an attribute that is an integer with named cases.
    fn enumeration(&mut self, record: Record) -> TokenStream {
        let ident = identifier(record.text("className"), Span::call_site());
        if !self.claim(&ident) {
            return quote!(#ident);
        }
        let cases = record.records("enumerants");
        let variants: Vec<_> = cases
            .iter()
            .map(|case| {
                identifier(
                    &case.text("symbol").to_upper_camel_case(),
                    Span::call_site(),
                )
            })
            .collect();
        let (keywords, numbers): (Vec<_>, Vec<_>) = cases
            .iter()
            .map(|case| (case.text("str"), case.integer("value").unwrap_or_default()))
            .unzip();
        let (storage, doc) = (
            format_ident!("i{}", record.integer("bitwidth").unwrap_or(64) as u32),
            format!("The cases of `{ident}`."),
        );
        let property = scope(
            self.support,
            quote! {
                impl<'f> __dialect::Property<'f> for #ident {
                    const KEYWORDS: &'static [&'static str] = &[#(#keywords),*];

                    fn read(attribute: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<Self> {
                        let (number, keyword) = (attribute.as_integer(), attribute.as_text());
                        [#((Self::#variants, #numbers, #keywords)),*].into_iter().find(|case| number == ::std::option::Option::Some(case.1) || keyword.as_deref() == ::std::option::Option::Some(case.2)).map(|case| case.0)
                    }

                    fn write(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<__opsmith::ir::Attribute<'f>> {
                        __dialect::Property::write(match self { #(Self::#variants => #numbers,)* } as #storage, builder)
                    }

                    fn short_text(&self) -> ::std::option::Option<::std::string::String> {
                        ::std::option::Option::Some(::std::convert::From::from(match self { #(Self::#variants => #keywords,)* }))
                    }
                }
            },
        );
        let docs = keywords.iter().map(|keyword| format!("`{keyword}`"));
        self.code.extend(quote! {
            #[doc = #doc]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum #ident { #(#[doc = #docs] #variants,)* }
            #property
        });
        quote!(#ident)
    }
}

/// The one type that a constraint allows.
fn element(constraint: Record) -> Option<Element> {
    Element::all().find(|element| element.mlir_name().eq_ignore_ascii_case(constraint.name()))
}

fn add_traits(op: &mut Described, record: Record) {
    let traits = record.traits();
    let has = |name: &str| {
        traits
            .iter()
            .any(|each| each.trait_name() == name || each.name() == name)
    };
    op.traits = TRAITS
        .iter()
        .filter(|(name, _)| has(name))
        .map(|(_, own)| *own)
        .collect();
    if !has("NoMemoryEffect") && !has("HasRecursiveMemoryEffects") {
        op.traits.retain(|name| *name != "PURE");
        op.traits.push("EFFECTS");
    }
    // A stock op has its own interfaces.
    op.traits.retain(|name| op.is_registered || *name != "PURE");
    let operand = |name: &str| op.operands.iter().position(|port| port.name == name);
    let mut implications = Vec::new();
    for each in &traits {
        let (names, transformer) = (each.strings("values"), each.text("transformer"));
        let source = names
            .iter()
            .filter(|_| each.is("AllTypesMatch"))
            .find_map(|name| operand(name));
        implications.extend(source.into_iter().flat_map(|source| {
            names
                .iter()
                .map(move |&name| (name.to_owned(), Implied::SameAs(source)))
        }));
        let implied = operand(each.text("lhs")).and_then(|source| match transformer {
            "$_self" => Some(Implied::SameAs(source)),
            _ if transformer.ends_with("getI1SameShape($_self)") => Some(Implied::BoolLike(source)),
            _ if transformer.ends_with("($_self).getElementType()") => {
                Some(Implied::ElementOf(source))
            }
            _ => None,
        });
        implications.extend(implied.map(|implied| (each.text("rhs").to_owned(), implied)));
    }
    implications.extend(
        op.operands
            .iter()
            .filter(|_| has("SameTypeOperands"))
            .map(|port| (port.name.clone(), Implied::SameAs(0))),
    );
    if let Some(destination) = ["outputs", "inits", "init", "output"]
        .into_iter()
        .find_map(operand)
        .filter(|_| has("DestinationStyleOpInterface"))
    {
        implications.extend(
            op.results
                .iter()
                .map(|port| (port.name.clone(), Implied::Tensors(destination))),
        );
    }
    // The results of a counted loop are what it carries, which only its C++ says.
    if let Some(carried) = ["initArgs", "inits"]
        .into_iter()
        .find_map(operand)
        .filter(|_| matches!(op.name.as_str(), "scf.for" | "affine.for"))
    {
        implications.extend(
            op.results
                .iter()
                .map(|port| (port.name.clone(), Implied::Each(carried))),
        );
    }
    for (name, implied) in implications {
        let is_circular = |position: usize| implied == Implied::SameAs(position);
        let operands = op
            .operands
            .iter_mut()
            .enumerate()
            .filter(|(position, _)| !is_circular(*position))
            .map(|(_, port)| port);
        for port in operands.chain(&mut op.results) {
            if port.name == name && port.implied == Implied::No {
                port.implied = implied;
            }
        }
    }
}
