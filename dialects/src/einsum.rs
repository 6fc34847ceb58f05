//! Einstein summation: an op that is declared at run time, from a string.

use opsmith_builder::model::declaration::{Expression, Syntax};
use opsmith_builder::model::{Declaration, Elements};
use opsmith_builder::{Builder, Call, Emit, Error, ErrorKind, Operand, Result, Value};

/// The products of `operands`, summed over the labels that the result lacks, as in NumPy.
///
/// `"mk,kn->mn"` is a matrix product, `"ii->"` a trace, and `"...ij->...ji"` a transpose at any
/// rank. With no `->`, the result has the labels that occur once, in alphabetical order. All
/// operands have one element type, and a label or `...` has the same sizes wherever it stands.
#[track_caller]
pub fn einsum<'f>(
    equation: &str,
    operands: impl IntoIterator<Item: Into<Operand<'f>>>,
) -> Einsum<'f> {
    let definition = declare(equation)
        .map_err(|problem| Error::new(ErrorKind::Declaration, problem))
        .and_then(|declaration| Ok(declaration.resolve()?))
        .map_err(|error| error.prefixed(&format!("einsum {:?}", format!("{equation:.100}"))));
    Einsum(Call::try_new(definition, operands))
}

/// What [`einsum`] returns.
#[must_use = "an op does nothing until it is emitted"]
pub struct Einsum<'f>(Call<'f>);

impl<'f> Einsum<'f> {
    /// Passes the output, which is overwritten.
    pub fn into(self, destination: impl Into<Operand<'f>>) -> Self {
        Self(self.0.into(destination))
    }
}

impl<'f> Emit<'f> for Einsum<'f> {
    type Output = Value<'f>;

    fn emit(self, builder: &Builder<'f>) -> Result<Value<'f>> {
        self.0.emit_array(builder).map(|[result]| result)
    }
}

impl<'f> From<Einsum<'f>> for Operand<'f> {
    fn from(op: Einsum<'f>) -> Self {
        Self::from(op.0)
    }
}

/// The index that stands for `...`.
const REST: &str = "..";

/// Each operand deepens the formula, and each label is compared with every other.
const LONGEST: usize = 1000;

fn labels(term: &str) -> Result<Vec<&str>, String> {
    let (mut labels, mut rest) = (Vec::new(), term.trim_start());
    while let Some(first) = rest.chars().next() {
        let (label, length) = match first {
            _ if first.is_alphabetic() => (&rest[..first.len_utf8()], first.len_utf8()),
            _ if rest.starts_with("...") && !labels.contains(&REST) => (REST, 3),
            _ => {
                return Err(format!(
                    "unexpected {first:?} in {term:?}; a term has letters and at most one `...`"
                ));
            }
        };
        labels.push(label);
        rest = rest[length..].trim_start();
    }
    Ok(labels)
}

fn declare(equation: &str) -> Result<Declaration, String> {
    if equation.chars().count() > LONGEST {
        return Err(format!("it has over {LONGEST} characters"));
    }
    let (left, right) = equation
        .split_once("->")
        .map_or((equation, None), |(left, right)| (left, Some(right)));
    let inputs = left.split(',').map(labels).collect::<Result<Vec<_>, _>>()?;
    let all = inputs.concat();
    let mut distinct = Vec::new();
    for label in &all {
        if !distinct.contains(label) {
            distinct.push(*label);
        }
    }
    let output = match right {
        Some(right) => labels(right)?,
        None => {
            let mut kept = distinct.clone();
            kept.retain(|label| {
                *label == REST || all.iter().filter(|other| *other == label).count() == 1
            });
            kept.sort_unstable();
            kept
        }
    };
    for (position, label) in output.iter().enumerate() {
        if output[..position].contains(label) {
            return Err(format!("the result has `{label}` twice"));
        } else if !distinct.contains(label) {
            return Err(format!("the result has `{label}`, which no operand has"));
        }
    }
    let size = |label: &&str| match *label {
        REST => Expression::from(Syntax::Batch("...".into())),
        label => Syntax::Name(format!("#{label}")).into(),
    };
    let mut declaration = Declaration::new("einsum").generic("type", Elements::NUMBER);
    let mut product = None;
    for (position, term) in inputs.iter().enumerate() {
        let name = format!("operand {position}");
        declaration = declaration.input(&name, "type", term.iter().map(size));
        let factor = Expression::read(name.as_str(), term.iter().copied());
        product = Some(match product {
            Some(product) => product * factor,
            None => factor,
        });
    }
    let product = product.ok_or("it has no operand")?;
    distinct.retain(|label| !output.contains(label));
    let value = if distinct.is_empty() {
        product
    } else {
        Expression::sum(distinct, product)
    };
    Ok(declaration
        .output("result", "type", output.iter().map(size))
        .assign("result", output, value))
}
