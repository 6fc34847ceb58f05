//! An object and its declarations must agree on names and parameters in C, so both take them from here.

use crate::abi::signature::{Parameter, Signature};
use crate::pipeline::Lowered;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Error, ErrorKind, Module, Op, Place, Result};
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
    let is_like = |starts: &str, ends: &str| {
        starts.split(' ').any(|start| symbol.starts_with(start))
            && ends.split(' ').any(|end| symbol.ends_with(end))
    };
    let limits = "INT UINT SIZE_ PTRDIFF_ SIG_ATOMIC_ WCHAR_ WINT_";
    RESERVED.split(' ').any(|reserved| reserved == symbol)
        || is_like("int uint", "8_t 16_t 32_t 64_t ptr_t max_t")
        || is_like(limits, "_MAX _MIN _WIDTH _C")
}

fn place_of(module: &Module, symbol: &str) -> Option<Place> {
    module.read(|body| {
        let is_sought = |op: &Op| op.symbol().as_deref() == Some(symbol);
        body.ops().find(is_sought)?.location().place()
    })
}

impl Interface {
    pub fn new(name: &str, original: &Module, lowered: &Lowered) -> Result<Self> {
        if lowered.signatures.is_empty() {
            return Err(error("there is no public function to compile".into()));
        }
        let status_message = format!("{name}_status_message");
        // What each name in C stands for.
        let mut taken = FxHashMap::<String, String>::default();
        lowered.module.read(|body| {
            for symbol in body.ops().filter_map(|op| op.symbol()) {
                taken.insert(symbol.into(), "an external symbol of the module".into());
            }
        });
        let mut claim = |symbol: &str, owner: &str, source: &str| {
            let other = if is_reserved(symbol) {
                "a word of C or C++".into()
            } else if let Some(other) = taken.insert(symbol.into(), owner.into()) {
                other
            } else {
                return Ok(());
            };
            let problem = format!("{owner} would be `{symbol}` in C, which is {other}; rename one");
            Err(error(problem).at(place_of(original, source)))
        };
        let owner = "the function that explains a status";
        claim(&status_message, owner, &status_message)?;
        let mut functions = Vec::new();
        for signature in lowered.signatures.iter().cloned() {
            let symbol = format!("{name}_{}", identifier(&signature.name));
            let owner = format!("the function {:?}", signature.name);
            claim(&symbol, &owner, &signature.name)?;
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

/// An argument or a result of a function, with the name of its first parameter in C.
pub struct NamedParameter<'a> {
    pub name: String,
    pub parameter: &'a Parameter,
}

impl NamedParameter<'_> {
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
        let extent = |(axis, known)| match known {
            Some(number) => Extent::Fixed(number),
            None => Extent::Given(format!("{}_{kind}{axis}", self.name)),
        };
        known.enumerate().map(extent).collect()
    }
}

fn named<'a>(role: &str, parameters: &'a [Parameter]) -> Vec<NamedParameter<'a>> {
    let name = |(position, parameter)| NamedParameter {
        name: format!("{role}{position}"),
        parameter,
    };
    parameters.iter().enumerate().map(name).collect()
}

impl Function {
    pub fn arguments(&self) -> Vec<NamedParameter<'_>> {
        named("argument", &self.signature.arguments)
    }

    pub fn results(&self) -> Vec<NamedParameter<'_>> {
        named("result", &self.signature.results)
    }

    /// Its parameters in C, in a group for each argument and result.
    pub fn parameters(&self) -> Vec<Vec<(String, Passed)>> {
        let given = |extents: Vec<Extent>, passed| {
            extents.into_iter().filter_map(move |extent| match extent {
                Extent::Given(name) => Some((name, passed)),
                Extent::Fixed(_) => None,
            })
        };
        let mut groups = Vec::new();
        for argument in self.arguments() {
            let element = argument.parameter.r#type.element;
            let first = if argument.is_by_value() {
                Passed::Value(element)
            } else if argument.parameter.written {
                Passed::Written(element)
            } else {
                Passed::Read(element)
            };
            let strides = argument.strides().unwrap_or_default();
            let mut group = vec![(argument.name.clone(), first)];
            group.extend(given(argument.sizes(), Passed::Value(Element::Index)));
            group.extend(given(strides, Passed::Stride));
            groups.push(group);
        }
        for result in self.results() {
            let element = result.parameter.r#type.element;
            if result.is_dynamic() {
                let sizes = (
                    format!("{}_sizes", result.name),
                    Passed::Written(Element::Index),
                );
                groups.push(vec![(result.name, Passed::Allocated(element)), sizes]);
            } else {
                groups.push(vec![(result.name, Passed::Written(element))]);
            }
        }
        groups.push(vec![("threads".into(), Passed::Threads)]);
        groups
    }
}
