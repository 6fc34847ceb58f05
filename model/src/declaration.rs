//! The syntax of an op, as data. `#[op]` parses into this, and programs can build it directly.

mod expression;
mod sizes;

pub use expression::{Border, CallSyntax, Expression, Reducer, Reduction, Sorting, Syntax};

use crate::{AttributeKind, AttributeValue, Element, Elements, Function, Origin};

/// An identifier.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// Its text.
    pub text: String,
    /// Where it stands.
    pub origin: Origin,
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self {
            text,
            origin: Origin::default(),
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// What an operand is to its op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `Tensor<T, ..>`
    Input,
    /// `Out<T, ..>`
    Output,
    /// `Scalar<T>`
    Scalar,
    /// `Shape<..>`
    Shape,
}

/// A parameter that takes a value of the IR.
#[derive(Clone, Debug)]
pub struct DeclaredOperand {
    /// Its name.
    pub name: Name,
    /// What it is for.
    pub role: Role,
    /// A type variable or an element type. A `Shape` has none.
    pub element: Option<Name>,
    /// Its sizes.
    pub shape: Vec<Expression>,
}

impl DeclaredOperand {
    /// The name of its `[B]`, if it has one.
    pub fn batch(&self) -> Option<&str> {
        self.shape.iter().find_map(|size| match &*size.syntax {
            Syntax::Batch(name) => Some(name.trim_start_matches("r#")),
            _ => None,
        })
    }

    /// Whether it is a `Tensor<T, [B]>`, which also takes one value for all of its elements.
    pub fn broadcasts(&self) -> bool {
        self.role == Role::Input
            && matches!(&self.shape[..], [only] if matches!(*only.syntax, Syntax::Batch(_)))
    }
}

/// A parameter that is fixed at emission.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub kind: AttributeKind,
    /// Its value where a call gives none.
    pub default: Option<AttributeValue>,
}

/// One statement of a formula.
#[derive(Clone, Debug)]
pub enum Statement {
    /// `let name = value;`
    Let(Name, Expression),
    /// `let name: Tensor<T, ..>;`, as an output that no caller passes.
    Temporary(DeclaredOperand),
    /// `target[[indices]] = value;`, or a compound assignment such as `+=`.
    Assign {
        /// An output or a temporary.
        target: Name,
        /// Its subscripts. Each name in them that has no meaning yet is an index.
        indices: Vec<Expression>,
        /// The operator of a compound assignment.
        operator: Option<Function>,
        /// The right-hand side.
        value: Expression,
    },
}

/// An op or a scalar helper, as it was written.
///
/// ```
/// # mod opsmith { pub use opsmith_model as model; }
/// use opsmith::model::declaration::Expression;
/// use opsmith::model::{Declaration, Elements};
///
/// let product = Expression::read("a", ["m", "k"]) * Expression::read("x", ["k"]);
/// let matvec = Declaration::new("matvec")
///     .generic("T", Elements::FLOAT)
///     .input("a", "T", ["M", "K"])
///     .input("x", "T", ["K"])
///     .output("y", "T", ["M"])
///     .assign("y", ["m"], Expression::sum(["k"], product))
///     .resolve()?;
/// assert_eq!(matvec.name(), "matvec");
/// # Ok::<(), opsmith_model::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The op's name.
    pub name: Name,
    /// Its type variables and their bounds.
    pub generics: Vec<(Name, Elements)>,
    /// Its inputs and outputs.
    pub operands: Vec<DeclaredOperand>,
    /// Its attributes.
    pub attributes: Vec<Attribute>,
    /// The sizes that are not free, by name. `#[op]` lists those that are Rust constants.
    pub fixed_sizes: std::collections::BTreeMap<String, i128>,
    /// Its formula.
    pub statements: Vec<Statement>,
    /// The type and value that a scalar helper returns. An op has none.
    pub returns: Option<(Name, Expression)>,
    /// The order of its loops, where that of first use is not wanted.
    pub loops: Vec<Name>,
    /// The stock op that computes the same.
    pub stock: Option<String>,
    /// Whether its dialect gives it another derivative than that of its formula.
    pub has_own_derivative: bool,
}

fn list<T>(items: impl IntoIterator<Item: Into<T>>) -> Vec<T> {
    items.into_iter().map(Into::into).collect()
}

impl Declaration {
    /// Starts an op with no parameters.
    pub fn new(name: impl Into<Name>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Adds a type variable.
    pub fn generic(mut self, name: &str, bound: Elements) -> Self {
        self.generics.push((name.into(), bound));
        self
    }

    /// Adds an operand of any role.
    pub fn operand(
        mut self,
        name: &str,
        role: Role,
        element: Option<&str>,
        shape: Vec<Expression>,
    ) -> Self {
        self.operands.push(DeclaredOperand {
            name: name.into(),
            role,
            element: element.map(Name::from),
            shape,
        });
        self
    }

    /// Adds a `Tensor`.
    pub fn input(
        self,
        name: &str,
        element: &str,
        shape: impl IntoIterator<Item: Into<Expression>>,
    ) -> Self {
        self.operand(name, Role::Input, Some(element), list(shape))
    }

    /// Adds an `Out`.
    pub fn output(
        self,
        name: &str,
        element: &str,
        shape: impl IntoIterator<Item: Into<Expression>>,
    ) -> Self {
        self.operand(name, Role::Output, Some(element), list(shape))
    }

    /// Adds an attribute.
    pub fn attribute(
        mut self,
        name: &str,
        kind: AttributeKind,
        default: Option<AttributeValue>,
    ) -> Self {
        self.attributes.push(Attribute {
            name: name.into(),
            kind,
            default,
        });
        self
    }

    /// Adds a statement of any kind.
    pub fn statement(mut self, statement: Statement) -> Self {
        self.statements.push(statement);
        self
    }

    /// Adds `let name: Tensor<element, shape>;`.
    pub fn temporary(
        self,
        name: &str,
        element: &str,
        shape: impl IntoIterator<Item: Into<Expression>>,
    ) -> Self {
        self.statement(Statement::Temporary(DeclaredOperand {
            name: name.into(),
            role: Role::Output,
            element: Some(element.into()),
            shape: list(shape),
        }))
    }

    /// Adds `target[[indices]] = value;`.
    pub fn assign(
        self,
        target: &str,
        indices: impl IntoIterator<Item: Into<Expression>>,
        value: Expression,
    ) -> Self {
        self.statement(Statement::Assign {
            target: target.into(),
            indices: list(indices),
            operator: None,
            value,
        })
    }

    /// The types that `name`, a type variable or an element type, can stand for.
    pub fn elements(&self, name: &str) -> Elements {
        let generic = self
            .generics
            .iter()
            .find(|(generic, _)| generic.text == name);
        let fixed = Element::from_name(name).map(Elements::only);
        generic
            .map(|(_, bound)| *bound)
            .or(fixed)
            .unwrap_or(Elements::ANY)
    }

    /// The operands that a call gives by position.
    pub fn inputs(&self) -> impl Iterator<Item = &DeclaredOperand> {
        self.operands
            .iter()
            .filter(|operand| operand.role != Role::Output)
    }

    /// The operands that it writes.
    pub fn outputs(&self) -> impl Iterator<Item = &DeclaredOperand> {
        self.operands
            .iter()
            .filter(|operand| operand.role == Role::Output)
    }
}
