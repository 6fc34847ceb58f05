//! A call is checked after the module is gone, so what each function takes and returns is kept as data.

use opsmith_builder::ir::{Attribute, Op, Strides, TypeRef};
use opsmith_builder::model::{Element, Type};
use opsmith_builder::{ErrorKind, Result, SIGNED, UNSIGNED};
use opsmith_transforms::stock::ops::function_type;

pub use opsmith_transforms::workarounds::LAYOUT;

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
    /// The layout of a memref or a tensor that is not row-major.
    pub(crate) strides: Option<Strides>,
}

/// `of` as plain data, if a pointer, sizes and strides say all about a value of it.
pub fn passable_type(of: TypeRef) -> Option<Type> {
    if of.is_annotated() || of.is_memref() && of.strides().is_none() {
        return None;
    }
    of.to_type()
}

impl Signature {
    pub(crate) fn of(function: Op) -> Result<Self> {
        let (arguments, results) = function_type(function);
        Ok(Self {
            name: function.symbol().unwrap_or_default().into_owned(),
            arguments: parameters(function, &arguments, "arg_attrs")?,
            results: parameters(function, &results, "res_attrs")?,
        })
    }

    /// How many sizes its results have in all.
    #[inline]
    pub(crate) fn result_ranks(&self) -> usize {
        let results = self.results.iter();
        results.map(|result| result.r#type.shape.len()).sum()
    }
}

/// The attribute `list` of `function` holds the marks of sign for each of `types`.
fn parameters(function: Op, types: &[TypeRef], list: &str) -> Result<Vec<Parameter>> {
    let marks = function.attribute(list).and_then(Attribute::as_list);
    let marks = marks.unwrap_or_default();
    let mut parameters = Vec::new();
    for (position, &of) in types.iter().enumerate() {
        let Some(mut plain) = passable_type(of) else {
            let problem = format!(
                "is public, but Rust cannot pass its `{of}`; make it private, or use ranked types of floats or signless integers of 1, 8, 16, 32 or 64 bits"
            );
            return Err(function.error(ErrorKind::Compilation, problem));
        };
        let own = marks.get(position);
        let is_marked = |mark| own.is_some_and(|own| own.entry(mark).is_some());
        plain.element = plain.element.with_sign(!is_marked(UNSIGNED));
        parameters.push(Parameter {
            r#type: plain,
            signless: !is_marked(SIGNED) && !is_marked(UNSIGNED),
            written: false,
            strides: if of.is_row_major() {
                None
            } else {
                of.strides()
            },
        });
    }
    Ok(parameters)
}

impl Parameter {
    /// Whether data of `element` can stand for it.
    pub fn accepts(&self, element: Element) -> bool {
        let own = self.r#type.element;
        let bits = |element| match element {
            Element::Index => Element::I64,
            other => other.with_sign(true),
        };
        element == own || (self.signless && bits(element) == bits(own))
    }
}
