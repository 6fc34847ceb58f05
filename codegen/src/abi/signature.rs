//! What a compiled function takes and returns.

use opsmith_builder::ir::{Op, Strides, TypeRef};
use opsmith_builder::model::{Element, Type};
use opsmith_builder::{ErrorKind, Result, SIGNED, UNSIGNED};
use opsmith_transforms::stock::ops::function_type;

/// The arguments and results of a function of a [`Program`](crate::Program).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The function's name.
    pub name: String,
    /// What it takes.
    pub arguments: Vec<Parameter>,
    /// What it returns.
    pub results: Vec<Parameter>,
}

/// One argument or result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its type.
    pub r#type: Type,
    /// Whether its integers may have either sign, as those of parsed IR do.
    pub signless: bool,
    /// Whether it is a memref that the function may write.
    pub written: bool,
    /// The layout of a memref that is not row-major.
    pub(crate) strides: Option<Strides>,
}

impl Signature {
    pub(crate) fn of(function: Op) -> Result<Self> {
        let (arguments, results) = function_type(function);
        let parameters = |types: Vec<TypeRef>, list| -> Result<Vec<_>> {
            let marks = function
                .attribute(list)
                .and_then(|marks| marks.as_list())
                .unwrap_or_default();
            let parameter = |(position, of): (usize, TypeRef)| {
                let is_marked = |mark| {
                    marks
                        .get(position)
                        .and_then(|marks| marks.entry(mark))
                        .is_some()
                };
                let plain = of
                    .to_type()
                    .filter(|_| !of.is_annotated() && (!of.is_memref() || of.strides().is_some()));
                let Some(plain) = plain else {
                    return Err(function.error(
                        ErrorKind::Compilation,
                        format_args!("is public, but Rust cannot pass its `{of}`; make it private, or use ranked types of floats or signless integers"),
                    ));
                };
                Ok(Parameter {
                    r#type: Type {
                        element: plain.element.with_sign(!is_marked(UNSIGNED)),
                        ..plain
                    },
                    signless: !is_marked(SIGNED) && !is_marked(UNSIGNED),
                    written: false,
                    strides: of.strides().filter(|_| !of.is_row_major()),
                })
            };
            types.into_iter().enumerate().map(parameter).collect()
        };
        let name = function.symbol().unwrap_or_default().into_owned();
        Ok(Self {
            name,
            arguments: parameters(arguments, "arg_attrs")?,
            results: parameters(results, "res_attrs")?,
        })
    }
}

impl Parameter {
    /// Whether data of `element` can stand for it.
    pub fn accepts(&self, element: Element) -> bool {
        let own = self.r#type.element;
        let bits = |element| {
            if element == Element::Index {
                Element::I64
            } else {
                Element::with_sign(element, true)
            }
        };
        element == own || (self.signless && bits(element) == bits(own))
    }
}
