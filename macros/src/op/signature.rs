//! Parses the signature of an op, and the arguments of `#[op(..)]`.

use super::source::{self, Source};
use crate::ignored;
use crate::syntax::{bare, refuse, type_parts};
use opsmith_model::declaration::{Attribute, DeclaredOperand, Expression, Name, Role, Syntax};
use opsmith_model::{
    AttributeKind, AttributeValue, Constant, Declaration, Element, Elements, Function,
};
use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Type};

/// Whether every op has a method `name`, which that of an attribute must not hide.
pub fn is_method(name: &syn::Ident) -> bool {
    ["into", "result", "named", "generic", "emit"]
        .iter()
        .any(|method| name == method)
}

impl Source {
    /// Every parameter is parsed even after a mistake, so that the wrapper has them all.
    pub fn signature(
        &mut self,
        signature: &syn::Signature,
        declaration: &mut Declaration,
    ) -> syn::Result<()> {
        declaration.name = self.name(&signature.ident);
        self.op = Some(signature.ident.clone());
        let mut outcome = Ok(());
        for generic in &signature.generics.params {
            outcome = outcome.and(self.generic(generic, declaration));
        }
        let is_helper = matches!(signature.output, syn::ReturnType::Type(..));
        for parameter in &signature.inputs {
            outcome = outcome.and(self.parameter(parameter, is_helper, declaration));
        }
        outcome?;
        ignored::qualifier(signature, "an op is a formula")?;
        ignored::attributes(
            &signature.generics,
            VisitMut::visit_generics_mut,
            "the type variables of an op",
        )?;
        match &signature.generics.where_clause {
            Some(clause) => refuse(
                clause,
                "put each bound beside its type variable, as in `<T: Float>`",
            ),
            None => Ok(()),
        }
    }

    pub fn options(
        &mut self,
        arguments: TokenStream,
        declaration: &mut Declaration,
        mut in_dialect: Option<&mut crate::described::OpOptions>,
    ) -> syn::Result<()> {
        let option = syn::meta::parser(|option| {
            if option.path.is_ident("stock") {
                declaration.stock = Some(option.value()?.parse::<syn::LitStr>()?.value());
                Ok(())
            } else if option.path.is_ident("loops") {
                option.parse_nested_meta(|index| {
                    index
                        .path
                        .require_ident()
                        .map(|name| declaration.loops.push(self.name(name)))
                })
            } else if let Some(options) = &mut in_dialect {
                if options.parse(&option, &["verify", "fold", "lower", "vjp"])? {
                    return Ok(());
                }
                Err(option.error("unknown option; an op with a formula takes `loops(..)`, `stock`, `name`, `format`, `class(..)`, `verify`, `fold`, `lower` and `vjp`"))
            } else {
                Err(option.error("unknown option; an op takes `loops(..)` and `stock = \"..\"`"))
            }
        });
        option.parse2(arguments)
    }

    fn generic(
        &mut self,
        generic: &syn::GenericParam,
        declaration: &mut Declaration,
    ) -> syn::Result<()> {
        let syn::GenericParam::Type(generic) = generic else {
            return refuse(
                generic,
                "only element types are declared here; a size needs no declaration",
            );
        };
        let position = declaration.generics.len();
        self.generics.push(generic.ident.clone());
        declaration
            .generics
            .push((self.name(&generic.ident), Elements::ANY));
        if let Some(default) = &generic.default {
            return refuse(
                &default.1,
                "a type variable has no default; the operands decide it",
            );
        }
        for bound in &generic.bounds {
            let is_named = |name: &str| matches!(bound, syn::TypeParamBound::Trait(bound) if bound.path.is_ident(name));
            let Some((_, elements)) = Elements::BOUNDS.iter().find(|(name, _)| is_named(name))
            else {
                let names = Elements::BOUNDS.map(|(name, _)| format!("`{name}`"));
                return refuse(
                    bound,
                    format!("unknown bound; use one of {}", names.join(", ")),
                );
            };
            let allowed = &mut declaration.generics[position].1;
            *allowed = allowed.and(*elements);
            if allowed.is_empty() {
                return refuse(bound, "no type meets all of these bounds; keep one");
            }
        }
        Ok(())
    }

    fn parameter(
        &mut self,
        parameter: &syn::FnArg,
        is_helper: bool,
        declaration: &mut Declaration,
    ) -> syn::Result<()> {
        let syn::FnArg::Typed(parameter) = parameter else {
            return refuse(parameter, "an op is not a method; remove `self`");
        };
        let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &*parameter.pat else {
            return refuse(&parameter.pat, "a parameter needs a plain name");
        };
        if let Type::Reference(reference) = &*parameter.ty
            && let Some((head, _)) = type_parts(&reference.elem)
            && ["Tensor", "Out", "Scalar", "Shape"]
                .iter()
                .any(|kind| head == kind)
        {
            // The operand is still declared, so that the uses of the op add no errors.
            let mut plain = parameter.clone();
            plain.ty = reference.elem.clone();
            self.parameter(&syn::FnArg::Typed(plain), is_helper, declaration)?;
            let remedy = match reference.mutability {
                Some(_) => "remove `&mut`, and declare what the op writes as an `Out<..>`",
                None => "remove the `&`",
            };
            return refuse(
                reference,
                format!("an operand is not a reference; {remedy}"),
            );
        }
        let default = parameter
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("default"));
        let (head, arguments) = type_parts(&parameter.ty)
            .map(|(head, arguments)| (head.to_string(), arguments))
            .unwrap_or_default();
        let is_generic = declaration
            .generics
            .iter()
            .any(|(name, _)| name.text == head);
        let is_plain_scalar = is_generic
            || is_helper
                && default.is_none()
                && (head == "Complex" || Element::from_name(&head).is_some());
        let role = match head.as_str() {
            "Tensor" => Role::Input,
            "Out" => Role::Output,
            "Shape" => Role::Shape,
            "Scalar" => Role::Scalar,
            _ if is_plain_scalar => Role::Scalar,
            _ if arguments.is_empty() => {
                return self.declare_attribute(ident, parameter, default, declaration);
            }
            _ => Role::Input,
        };
        self.operands.push(ident.clone());
        declaration.operands.push(DeclaredOperand {
            name: self.name(ident),
            role,
            element: None,
            shape: Vec::new(),
        });
        let (element, sizes) = match (head.as_str(), &arguments[..]) {
            _ if is_plain_scalar => (Some(self.element(&parameter.ty)?), &[][..]),
            ("Shape", sizes) => (None, sizes),
            ("Tensor" | "Out" | "Scalar", [GenericArgument::Type(element), sizes @ ..]) => {
                (Some(self.element(element)?), sizes)
            }
            ("Tensor" | "Out" | "Scalar", _) => {
                return refuse(
                    &parameter.ty,
                    format!("`{head}` takes its element type first, as in `{head}<T, ..>`"),
                );
            }
            _ => {
                return refuse(
                    &parameter.ty,
                    "unknown kind of parameter; an operand is a `Tensor`, `Out`, `Scalar` or `Shape`",
                );
            }
        };
        let shape = sizes
            .iter()
            .map(|size| self.size(size))
            .collect::<syn::Result<_>>()?;
        if let Some(operand) = declaration.operands.last_mut() {
            (operand.element, operand.shape) = (element, shape);
        }
        match parameter.attrs.first() {
            Some(attribute) => refuse(
                attribute,
                "an operand takes no `#[..]`; only an attribute can have a default",
            ),
            None => Ok(()),
        }
    }

    /// A type variable or an element type.
    pub fn element(&mut self, of: &Type) -> syn::Result<Name> {
        let text = match type_parts(of) {
            Some((head, arguments)) if arguments.is_empty() => return Ok(self.name(head)),
            Some((head, arguments))
                if let [GenericArgument::Type(part)] = arguments[..]
                    && head == "Complex" =>
            {
                match type_parts(part) {
                    Some((part, _)) if part == "f32" => "Complex32",
                    Some((part, _)) if part == "f64" => "Complex64",
                    _ => {
                        return refuse(
                            part,
                            "the parts of a complex number are `f32` or `f64`; for either, declare `T: Complex`",
                        );
                    }
                }
            }
            _ => return refuse(of, "expected an element type, such as `f32` or `T`"),
        };
        Ok(Name {
            text: text.into(),
            origin: self.origin(of),
        })
    }

    /// An element type, or `T::Wide`.
    pub fn cast_target(&mut self, of: &Type) -> syn::Result<Name> {
        match of {
            Type::Path(syn::TypePath {
                qself: None, path, ..
            }) if path.segments.len() == 2 && path.segments[1].ident == "Wide" => Ok(Name {
                text: format!("{}::Wide", path.segments[0].ident),
                origin: self.origin(of),
            }),
            _ => self.element(of),
        }
    }

    pub fn size(&mut self, size: &GenericArgument) -> syn::Result<Expression> {
        let plain = |of: &Type| {
            type_parts(of)
                .filter(|(_, arguments)| arguments.is_empty())
                .map(|(name, _)| name.to_string())
        };
        let syntax = match size {
            GenericArgument::Const(expression) => return self.expression(expression),
            GenericArgument::Type(Type::Slice(group)) => plain(&group.elem).map(Syntax::Batch),
            GenericArgument::Type(other) => plain(other).map(Syntax::Name),
            _ => None,
        };
        match syntax {
            Some(syntax) => Ok(self.node(syntax, size)),
            None => refuse(
                size,
                "a size is a name, a literal, `[B]`, or an expression in braces",
            ),
        }
    }

    fn declare_attribute(
        &mut self,
        name: &syn::Ident,
        parameter: &syn::PatType,
        default: Option<&syn::Attribute>,
        declaration: &mut Declaration,
    ) -> syn::Result<()> {
        let kind = attribute_kind(&parameter.ty);
        let value = default.map(syn::Attribute::parse_args).transpose();
        let is_enum = matches!(kind, Ok(None));
        let declared = kind
            .clone()
            .ok()
            .flatten()
            .unwrap_or(AttributeKind::Scalar(Element::I64));
        declaration.attributes.push(Attribute {
            name: self.name(name),
            kind: declared,
            default: default.map(|_| stand_in(declared)),
        });
        self.attributes.push(source::Attribute {
            name: name.clone(),
            r#type: (*parameter.ty).clone(),
            default: value.clone().ok().flatten(),
            is_enum,
        });
        kind?;
        ignored::second_default(&parameter.attrs)?;
        match (value?.as_ref().map(bare), declared) {
            (Some(syn::Expr::Array(items)), AttributeKind::Array(_, length))
                if items.elems.len() != length =>
            {
                return refuse(
                    items,
                    format!(
                        "`{name}` has {length} items, but this default has {}; give one for each",
                        items.elems.len()
                    ),
                );
            }
            (Some(_), _) if is_method(name) => {
                return refuse(
                    name,
                    format!("every op has a method `{name}`; rename this attribute"),
                );
            }
            _ => {}
        }
        match parameter
            .attrs
            .iter()
            .find(|attribute| !attribute.path().is_ident("default"))
        {
            Some(other) => refuse(
                other,
                "unknown attribute; a parameter takes only `#[default(..)]`",
            ),
            None => Ok(()),
        }
    }
}

/// The kind of attribute that has the type `of`, or `None` for an enum.
fn attribute_kind(of: &Type) -> syn::Result<Option<AttributeKind>> {
    let name = |of: &Type| {
        type_parts(of)
            .map(|(name, _)| name.to_string())
            .unwrap_or_default()
    };
    if let Type::Array(array) = of {
        let element = Element::from_name(&name(&array.elem))
            .filter(|element| element.is_integer() || name(&array.elem) == "usize");
        return match (element, bare(&array.len)) {
            (
                Some(element),
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Int(length),
                    ..
                }),
            ) => Ok(Some(AttributeKind::Array(element, length.base10_parse()?))),
            _ => refuse(
                of,
                "an array attribute has `usize` or fixed-width integer items and a literal length, as in `[usize; 2]`",
            ),
        };
    }
    let name = name(of);
    Ok(Some(match (name.as_str(), Element::from_name(&name)) {
        ("isize", _) => AttributeKind::Offset,
        (_, Some(element))
            if !element.is_complex() && !matches!(element, Element::F16 | Element::BF16) =>
        {
            AttributeKind::Scalar(element)
        }
        ("" | "String" | "char" | "i128" | "u128", _) | (_, Some(_)) => {
            return refuse(
                of,
                "a formula cannot use this type; an attribute is an integer, an array of integers, `f32`, `f64`, `bool`, an enum or a function kind",
            );
        }
        _ => return Ok(function_kind(&name)),
    }))
}

pub fn function_kind(name: &str) -> Option<AttributeKind> {
    let kinds = [
        AttributeKind::Function(1),
        AttributeKind::Function(2),
        AttributeKind::Function(3),
        AttributeKind::Cast,
    ];
    kinds.into_iter().find(|kind| kind.to_string() == name)
}

/// Any value of `kind`. The real one is Rust code, which a macro cannot run.
pub fn stand_in(kind: AttributeKind) -> AttributeValue {
    match kind {
        AttributeKind::Scalar(element) => AttributeValue::Scalar(Constant::of(1, element)),
        AttributeKind::Offset => 1.into(),
        AttributeKind::Array(_, length) => AttributeValue::Array(vec![1; length]),
        AttributeKind::Function(1) => AttributeValue::Function(Function::Neg),
        AttributeKind::Function(2) => AttributeValue::Function(Function::Add),
        AttributeKind::Function(_) => AttributeValue::Function(Function::Select),
        AttributeKind::Cast => AttributeValue::Function(Function::Cast),
    }
}
