//! Writes a declaration down as Rust code that builds it again. `__model` names `opsmith::model`.

use super::Op;
use super::source::{self, Source};
use crate::syntax::{optional, variant};
use opsmith_model::declaration::*;
use opsmith_model::interface::{Assumption, OperandType};
use opsmith_model::{AttributeKind, Element, Elements, Function, Limit};
use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

/// A value that can write itself as an expression.
pub trait Data {
    fn code(&self, source: &Source) -> TokenStream;
}

/// Implements [`Data`] for enums with no fields, whose `Debug` is the variant's name.
macro_rules! plain_enums {
    ($($name:ident in $($module:ident)::*;)*) => {$(
        impl Data for $name {
            fn code(&self, _: &Source) -> TokenStream {
                let variant = variant(self);
                quote!($($module)::*::$name::#variant)
            }
        }
    )*};
}

plain_enums! {
    Element in __model;
    Function in __model;
    Limit in __model;
    Role in __model::declaration;
    Border in __model::declaration;
}

/// Implements [`Data`] field by field. The patterns are exhaustive, so a new field cannot be missed.
macro_rules! structs {
    ($($name:ident in $($module:ident)::* { $($field:ident),* })*) => {$(
        impl Data for $name {
            fn code(&self, source: &Source) -> TokenStream {
                let Self { $($field),* } = self;
                let fields = [$((quote!($field), $field.code(source))),*].map(|(name, value)| quote!(#name: #value));
                quote!($($module)::*::$name { #(#fields),* })
            }
        }
    )*};
}

structs! {
    DeclaredOperand in __model::declaration { name, role, element, shape }
    Reduction in __model::declaration { reducer, ranges, indices, body }
    Sorting in __model::declaration { tensor, dimension, descending, count }
    OperandType in __model::interface { elements, rank, batched }
}

/// A `match` that writes each listed tuple variant, and then has the given arms.
macro_rules! variants {
    ($value:expr, $source:expr, $name:ident in $($module:ident)::*; $($variant:ident $(($($field:ident),*))?),*; $($rest:tt)*) => {{
        let path = quote!($($module)::*::$name);
        match $value {
            $($name::$variant $(($($field),*))? => {
                let fields: Option<Vec<TokenStream>> = None $(.or(Some(vec![$($field.code($source)),*])))?;
                let fields = fields.map(|fields| quote!((#(#fields),*)));
                quote!(#path::$variant #fields)
            })*
            $($rest)*
        }
    }};
}

macro_rules! literals {
    ($($of:ty)*) => {$(
        impl Data for $of {
            fn code(&self, _: &Source) -> TokenStream {
                quote!(#self)
            }
        }
    )*};
}
literals!(bool usize i128 &str);

impl Data for f64 {
    fn code(&self, _: &Source) -> TokenStream {
        let literal = Literal::f64_suffixed(*self);
        quote!(#literal)
    }
}

impl Data for String {
    fn code(&self, _: &Source) -> TokenStream {
        quote!(::std::convert::From::from(#self))
    }
}

impl Data for Name {
    fn code(&self, source: &Source) -> TokenStream {
        self.text.code(source)
    }
}

impl Data for Elements {
    fn code(&self, _: &Source) -> TokenStream {
        let bits = self.bits();
        quote!(__model::Elements::from_bits(#bits))
    }
}

impl<T: Data> Data for Vec<T> {
    fn code(&self, source: &Source) -> TokenStream {
        let items = self.iter().map(|item| item.code(source));
        quote!(::std::vec::Vec::from([#(#items),*]))
    }
}

impl<T: Data> Data for Option<T> {
    fn code(&self, source: &Source) -> TokenStream {
        optional(self.as_ref().map(|value| value.code(source)))
    }
}

impl<A: Data, B: Data> Data for (A, B) {
    fn code(&self, source: &Source) -> TokenStream {
        let (first, second) = (self.0.code(source), self.1.code(source));
        quote!((#first, #second))
    }
}

impl Data for AttributeKind {
    fn code(&self, source: &Source) -> TokenStream {
        variants!(self, source, AttributeKind in __model; Scalar(element), Offset, Array(element, length), Function(arity), Cast;)
    }
}

impl Data for Reducer {
    fn code(&self, source: &Source) -> TokenStream {
        variants!(self, source, Reducer in __model::declaration; With(function), Any, All, Attribute(name), ArgMax, ArgMin, Fold(start, name);)
    }
}

impl Data for Assumption<String> {
    fn code(&self, source: &Source) -> TokenStream {
        variants!(self, source, Assumption in __model::interface;
            Arity(arity), Elements(position, elements), Rank(position, port), Length(position, length), Output(output), OutputRank(output, port);
            Assumption::Chained(name, length) => {
                let length = length.code(source);
                quote!(__model::interface::Assumption::Chained(#name, #length))
            }
        )
    }
}

impl Data for Expression {
    fn code(&self, source: &Source) -> TokenStream {
        let constant = source.constants.get(&self.origin.0);
        let syntax = match constant {
            Some(code) => {
                quote_spanned!(code.span()=> __model::declaration::Syntax::Attribute(__model::AttributeValue::from(#code)))
            }
            None => variants!(&*self.syntax, source, Syntax in __model::declaration;
                Integer(value), Float(value), Bool(value), Name(name), Rest, Batch(name), Limit(element, limit), Item(name, item),
                List(items), Read(tensor, subscripts), Get(tensor, subscripts, padding), Apply(function, element, arguments),
                Invoke(name, element, arguments), If(test, then, otherwise), Let(name, value, body), Reduce(reduction), Call(call),
                Beyond(border, tensor, subscripts), Lookup(table, subscripts), Tuple(parts), Field(tuple, position), Arity(tuple, position), Sort(sorting);
                Syntax::Attribute(_) => unreachable!("the parser makes these only as stand-ins for constants"),
            ),
        };
        quote!(__model::declaration::Expression::from(#syntax))
    }
}

impl Data for CallSyntax {
    fn code(&self, source: &Source) -> TokenStream {
        let Self {
            name,
            callee: _,
            arguments,
            options,
            output,
        } = self;
        let callee = declared(&source.callees[&name.origin.0]);
        let [name, arguments, options, output] = [
            name.code(source),
            arguments.code(source),
            options.code(source),
            output.code(source),
        ];
        let callee = optional(Some(
            quote!(::std::convert::From::from(&#callee::definition()?)),
        ));
        quote!(__model::declaration::CallSyntax { name: #name, callee: #callee, arguments: #arguments, options: #options, output: #output })
    }
}

/// The generated type of the op at `path`, as a `Declared`.
pub fn declared(path: &syn::Path) -> TokenStream {
    quote_spanned!(path.span()=> <#path as __opsmith::Declared>)
}

impl Data for Statement {
    fn code(&self, source: &Source) -> TokenStream {
        variants!(self, source, Statement in __model::declaration; Let(name, value), Temporary(declared);
            Statement::Assign { target, indices, operator, value } => {
                let [target, indices, operator, value] = [target.code(source), indices.code(source), operator.code(source), value.code(source)];
                quote!(__model::declaration::Statement::Assign { target: #target, indices: #indices, operator: #operator, value: #value })
            }
        )
    }
}

/// `value`, which has the attribute's Rust type, as something that converts to an `AttributeValue`.
pub fn attribute_value(attribute: &source::Attribute, value: TokenStream) -> TokenStream {
    if attribute.is_enum {
        return quote_spanned!(attribute.r#type.span()=> #value as i64);
    }
    value
}

pub fn declaration(op: &Op, has_own_derivative: bool) -> TokenStream {
    let (
        source,
        Declaration {
            name,
            generics,
            operands,
            attributes,
            fixed_sizes: _,
            statements,
            returns,
            loops,
            stock,
            has_own_derivative: _,
        },
    ) = (&op.source, &op.declaration);
    let attributes = attributes
        .iter()
        .zip(&source.attributes)
        .map(|(attribute, written)| {
            let (name, kind, of) = (
                attribute.name.code(source),
                attribute.kind.code(source),
                &written.r#type,
            );
            let default = written.default.as_ref().map(|default| {
                attribute_value(written, quote!(::std::convert::identity::<#of>(#default)))
            });
            let default =
                optional(default.map(|default| quote!(__model::AttributeValue::from(#default))));
            quote!(__model::declaration::Attribute { name: #name, kind: #kind, default: #default })
        });
    let [name, generics, operands, statements] = [
        name.code(source),
        generics.code(source),
        operands.code(source),
        statements.code(source),
    ];
    let [returns, loops, stock] = [returns.code(source), loops.code(source), stock.code(source)];
    let fixed_sizes = super::sizes::fixed_sizes(op);
    quote!(__model::Declaration {
        name: #name,
        generics: #generics,
        operands: #operands,
        attributes: ::std::vec::Vec::from([#(#attributes),*]),
        fixed_sizes: #fixed_sizes,
        statements: #statements,
        returns: #returns,
        loops: #loops,
        stock: #stock,
        has_own_derivative: #has_own_derivative,
    })
}
