//! The names and parameters that an object's functions have in C.

use crate::pipeline::Lowered;
use crate::{Parameter, Signature};
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Error, ErrorKind, Module, Result};
use rustc_hash::FxHashMap;

/// The keywords of C and C++, and the names in the header's includes, that `NAME_FUNCTION` can spell.
/// Those of `<stdint.h>` are told by [`is_reserved`].
const RESERVED: &str = "and_eq char8_t char16_t char32_t co_await co_return co_yield const_cast dynamic_cast \
    max_align_t not_eq nullptr_t or_eq ptrdiff_t reinterpret_cast size_t static_assert static_cast thread_local \
    typeof_unqual wchar_t xor_eq";

pub struct Interface {
    pub name: String,
    pub functions: Vec<Function>,
    /// The function that gives the message of a status.
    pub status_message: String,
}

pub struct Function {
    pub symbol: String,
    pub signature: Signature,
}

/// The type of a parameter in C.
#[derive(Clone, Copy)]
pub enum Passed {
    Threads,
    Value(Element),
    Read(Element),
    Written(Element),
    /// Where the address of a new array goes.
    Allocated(Element),
    Stride,
}

fn error(message: String) -> Error {
    Error::new(ErrorKind::Compilation, message)
}

pub fn check_name(name: &str) -> Result<()> {
    let is_identifier =
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && identifier(name) == name;
    let problem = if !is_identifier {
        format!(
            "the name {name:?} cannot start a C identifier; use a letter, and then letters, digits and `_`"
        )
    } else if name.to_lowercase().split('_').next() == Some("opsmith") {
        format!("the name `{name}` is kept for opsmith's own symbols")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Setting, problem))
}

fn identifier(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

fn is_reserved(symbol: &str) -> bool {
    let is_like = |starts: &[&str], ends: &[&str]| {
        starts.iter().any(|start| symbol.starts_with(start))
            && ends.iter().any(|end| symbol.ends_with(end))
    };
    RESERVED.split(' ').any(|reserved| reserved == symbol)
        || is_like(
            &["int", "uint"],
            &["8_t", "16_t", "32_t", "64_t", "ptr_t", "max_t"],
        )
        || is_like(
            &[
                "INT",
                "UINT",
                "SIZE_",
                "PTRDIFF_",
                "SIG_ATOMIC_",
                "WCHAR_",
                "WINT_",
            ],
            &["_MAX", "_MIN", "_WIDTH", "_C"],
        )
}

impl Interface {
    pub fn new(name: &str, original: &Module, lowered: &Lowered) -> Result<Self> {
        if lowered.signatures.is_empty() {
            return Err(error("there is no public function to compile".into()));
        }
        let status_message = format!("{name}_status_message");
        let mut taken: FxHashMap<_, _> = lowered.module.read(|body| {
            let symbols = body.ops().filter_map(|op| op.symbol());
            symbols
                .map(|symbol| {
                    (
                        symbol.into_owned(),
                        "an external symbol of the module".to_owned(),
                    )
                })
                .collect()
        });
        let mut claim = |symbol: &str, owner: String, source: &str| {
            let other = match is_reserved(symbol) {
                true => Some("a word of C or C++".into()),
                false => taken.insert(symbol.into(), owner.clone()),
            };
            other.map_or(Ok(()), |other| {
                let place = original.read(|body| {
                    let op = body
                        .ops()
                        .find(|op| op.symbol().as_deref() == Some(source))?;
                    op.location().place()
                });
                let problem =
                    format!("{owner} would be `{symbol}` in C, which is {other}; rename one");
                Err(error(problem).at(place))
            })
        };
        claim(
            &status_message,
            "the function that explains a status".into(),
            &status_message,
        )?;
        let mut functions = Vec::new();
        for signature in lowered.signatures.iter().cloned() {
            let symbol = format!("{name}_{}", identifier(&signature.name));
            claim(
                &symbol,
                format!("the function {:?}", signature.name),
                &signature.name,
            )?;
            functions.push(Function { symbol, signature });
        }
        Ok(Self {
            name: name.into(),
            functions,
            status_message,
        })
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        let functions = self.functions.iter().map(|function| &function.symbol);
        functions.chain([&self.status_message]).map(String::as_str)
    }
}

/// A size or a stride of an array.
pub enum Extent {
    Fixed(i128),
    /// The name of the parameter that gives it.
    Given(String),
}

/// An argument or a result, with the name of its first parameter in C.
pub struct Operand<'a> {
    pub name: String,
    pub parameter: &'a Parameter,
}

impl Operand<'_> {
    /// C has no portable complex type, so such a scalar is passed as an array.
    pub fn is_by_value(&self) -> bool {
        let of = &self.parameter.r#type;
        of.container == Container::Scalar && !of.element.is_complex()
    }

    pub fn is_dynamic(&self) -> bool {
        self.parameter.r#type.shape.contains(&None)
    }

    pub fn sizes(&self) -> Vec<Extent> {
        let shape = self.parameter.r#type.shape.iter();
        self.extents("size", shape.map(|size| size.map(|size| size as i128)))
    }

    /// `None` if it is row-major.
    pub fn strides(&self) -> Option<Vec<Extent>> {
        let steps = self.parameter.strides.as_ref()?.steps.iter();
        Some(self.extents("stride", steps.map(|step| step.map(i128::from))))
    }

    fn extents(&self, kind: &str, known: impl Iterator<Item = Option<i128>>) -> Vec<Extent> {
        let given = |axis| Extent::Given(format!("{}_{kind}{axis}", self.name));
        known
            .enumerate()
            .map(|(axis, known)| known.map_or_else(|| given(axis), Extent::Fixed))
            .collect()
    }
}

fn operands<'a>(role: &str, parameters: &'a [Parameter]) -> Vec<Operand<'a>> {
    let operand = |(position, parameter)| Operand {
        name: format!("{role}{position}"),
        parameter,
    };
    parameters.iter().enumerate().map(operand).collect()
}

impl Function {
    pub fn arguments(&self) -> Vec<Operand<'_>> {
        operands("argument", &self.signature.arguments)
    }

    pub fn results(&self) -> Vec<Operand<'_>> {
        operands("result", &self.signature.results)
    }

    /// Its parameters in C, in a group for each argument and result.
    pub fn parameters(&self) -> Vec<Vec<(String, Passed)>> {
        let given = |extents: Vec<Extent>, passed| {
            extents.into_iter().filter_map(move |extent| match extent {
                Extent::Given(name) => Some((name, passed)),
                Extent::Fixed(_) => None,
            })
        };
        let arguments = self.arguments().into_iter().map(|argument| {
            let element = argument.parameter.r#type.element;
            let first = match () {
                () if argument.is_by_value() => Passed::Value(element),
                () if argument.parameter.written => Passed::Written(element),
                () => Passed::Read(element),
            };
            let mut group = vec![(argument.name.clone(), first)];
            group.extend(given(argument.sizes(), Passed::Value(Element::Index)));
            group.extend(given(
                argument.strides().unwrap_or_default(),
                Passed::Stride,
            ));
            group
        });
        let results = self.results().into_iter().map(|result| {
            let (name, element) = (result.name.clone(), result.parameter.r#type.element);
            let sizes = (format!("{name}_sizes"), Passed::Written(Element::Index));
            match result.is_dynamic() {
                true => vec![(name, Passed::Allocated(element)), sizes],
                false => vec![(name, Passed::Written(element))],
            }
        });
        let threads = vec![("threads".into(), Passed::Threads)];
        arguments.chain(results).chain([threads]).collect()
    }
}
