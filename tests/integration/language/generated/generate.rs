//! Makes formulas of scatters, recurrences, dependent ranges, borders, tables, tuples and sorts, in
//! which no access is out of range. An index's first letter names the dimension that it stays inside.

mod values;

use fastrand::Rng;
use opsmith::model::Function::{self, *};
use opsmith::model::declaration::{
    Expression, Reducer, Reduction, Role, Sorting, Statement, Syntax,
};
use opsmith::model::{Declaration, Element};

/// What is chosen before a formula is made.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The type of all values. Positions are `i64`.
    pub element: Element,
    /// Whether `M` and `N` may be 0. Then only an index shows that its dimension has a position.
    pub may_be_empty: bool,
}

#[derive(Clone)]
struct Tensor {
    name: String,
    dimensions: Vec<char>,
}

struct Generator<'a> {
    source: &'a mut Rng,
    kind: Kind,
    /// Those that hold values.
    tensors: Vec<Tensor>,
    /// The target and its indices, if the statement may read it.
    recurring: Option<(Tensor, Vec<String>)>,
    indices: Vec<String>,
    names: usize,
}

fn size(dimension: char) -> Expression {
    match dimension {
        'm' => "M".into(),
        'n' => "N".into(),
        'k' => 3.into(),
        _ => Expression::from("M") * 2 + "N" + 2,
    }
}

fn name(text: &str) -> Expression {
    text.into()
}

fn apply<const N: usize>(function: Function, arguments: [Expression; N]) -> Expression {
    Expression::apply(function, arguments)
}

fn reduce(
    reducer: Reducer,
    range: (Expression, Expression),
    index: String,
    body: Expression,
) -> Expression {
    let reduction = Reduction {
        reducer,
        ranges: vec![range],
        indices: vec![index.into()],
        body,
    };
    Syntax::Reduce(reduction).into()
}

/// The dimension that `index` stays inside.
pub fn dimension_of(index: &str) -> char {
    index.trim_start_matches('_').chars().next().unwrap()
}

/// It takes `x` and `ids` of `M` by `N`, and the scalar `s`, and writes `y`.
pub fn formula(source: &mut Rng, kind: Kind) -> Declaration {
    let x = Tensor {
        name: "x".into(),
        dimensions: vec!['m', 'n'],
    };
    let mut generator = Generator {
        source,
        kind,
        tensors: vec![x],
        recurring: None,
        indices: Vec::new(),
        names: 0,
    };
    generator.formula()
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.source.usize(..choices.len())].clone()
    }

    /// One of `choices` that the element type has.
    fn function(&mut self, choices: &[Function]) -> Function {
        let element = self.kind.element;
        let is_known = |function: &Function| match function {
            Add | Sub | Mul | Max | Min => true,
            SaturatingNeg | SaturatingAbs => element.is_integer() && !element.is_unsigned(),
            _ => element.is_integer(),
        };
        self.pick(&Vec::from_iter(choices.iter().copied().filter(is_known)))
    }

    fn cast(&self, value: impl Into<Expression>) -> Expression {
        value.into().cast(self.kind.element.name())
    }

    /// Whether `dimension` has a position wherever the next expression is computed.
    fn is_inhabited(&self, dimension: char) -> bool {
        !self.kind.may_be_empty
            || matches!(dimension, 'k' | 'l')
            || self
                .indices
                .iter()
                .any(|index| dimension_of(index) == dimension)
    }

    fn formula(&mut self) -> Declaration {
        let element = self.kind.element.name();
        let shapes = [
            "m", "n", "l", "mn", "mn", "mn", "nm", "mm", "ln", "ml", "mnk", "kmn",
        ];
        let mut shape = self.pick(&shapes);
        let y = Tensor {
            name: "y".into(),
            dimensions: shape.chars().collect(),
        };
        let mut declaration = Declaration::new("generated")
            .input("x", element, ["M", "N"])
            .input("ids", "i64", ["M", "N"])
            .operand("s", Role::Scalar, Some("i64"), Vec::new())
            .output("y", element, shape.chars().map(size));
        for number in (0..self.source.usize(1..4)).rev() {
            let mut target = y.clone();
            if number > 0 {
                if self.source.bool() {
                    shape = self.pick(&shapes);
                }
                target = Tensor {
                    name: format!("t{number}"),
                    dimensions: shape.chars().collect(),
                };
                declaration = declaration.temporary(&target.name, element, shape.chars().map(size));
            }
            for _ in 0..self.pick(&[1, 1, 1, 2]) {
                declaration = declaration.statement(self.assignment(&target));
            }
            self.tensors.push(target.clone());
            if number > 0 && self.source.u8(..4) == 0 {
                declaration = declaration.statement(self.sort(target));
            }
        }
        declaration
    }

    fn sort(&mut self, tensor: Tensor) -> Statement {
        let mut sorted = Tensor {
            name: format!("sorted_{}", tensor.name),
            ..tensor.clone()
        };
        let (axis, is_top) = (
            self.source.usize(..tensor.dimensions.len()),
            self.source.bool(),
        );
        if is_top && tensor.dimensions[axis] == 'l' {
            sorted.dimensions[axis] = self.pick(&['m', 'n']);
        }
        let sorting = Sorting {
            tensor: name(&tensor.name),
            dimension: axis as i128,
            descending: is_top || self.source.bool(),
            count: is_top.then(|| size(sorted.dimensions[axis])),
        };
        let field = Syntax::Field(Syntax::Sort(sorting).into(), self.source.usize(..2));
        self.tensors.push(sorted.clone());
        Statement::Let(sorted.name.into(), field.into())
    }

    fn new_index(&mut self, prefix: &str, dimension: char) -> String {
        self.names += 1;
        self.indices
            .push(format!("{prefix}{dimension}{}", self.names));
        self.indices[self.indices.len() - 1].clone()
    }

    /// An index in scope that stays inside `dimension`. Inner ones are likelier.
    fn index(&mut self, dimension: char) -> Option<Expression> {
        let mut fitting = self.indices.clone();
        fitting.retain(|index| dimension_of(index) == dimension);
        fitting.extend(fitting.last().cloned());
        self.source.choice(fitting).map(|index| name(&index))
    }

    fn assignment(&mut self, target: &Tensor) -> Statement {
        (self.indices, self.recurring) = (Vec::new(), None);
        let is_scatter = self.source.u8(..3) == 0;
        let subscript = |&dimension: &char| match is_scatter {
            true => self.scattered(dimension),
            false => name(&self.new_index("", dimension)),
        };
        let indices = Vec::from_iter(target.dimensions.iter().map(subscript));
        let mut value = match is_scatter {
            true => self.ranging_read(),
            false => self.cast(1),
        };
        if !is_scatter && self.source.u8(..4) > 0 {
            self.recurring = Some((target.clone(), self.indices.clone()));
            value = self.earlier(2) * 3;
        }
        let latest = self.tensors[self.tensors.len() - 1].clone();
        value = value + self.read(&latest, 1) + self.value(3);
        let operator = match self.source.u8(..8) {
            0..3 => None,
            3 | 4 => is_scatter.then_some(Add),
            _ => Some(self.function(&[Add, Sub, Sub, Mul, Div, And, Or, Xor, Xor, Max, Max, Min])),
        };
        if operator == Some(Div) {
            value = apply(And, [value, 3.into()]) + 1;
        }
        Statement::Assign {
            target: target.name.as_str().into(),
            indices,
            operator,
            value,
        }
    }

    /// A read of `x`, which gives the indices of a scatter their ranges.
    fn ranging_read(&mut self) -> Expression {
        let (outer, mut summed) = (self.indices.len(), Vec::new());
        let at = ['m', 'n'].map(|dimension| {
            if !self.is_inhabited(dimension) {
                summed.push(self.new_index("_", dimension));
            }
            self.index(dimension).unwrap_or(0.into())
        });
        self.indices.truncate(outer);
        summed
            .into_iter()
            .fold(Expression::read("x", at), |body, index| {
                let range = (0.into(), size(dimension_of(&index)));
                reduce(Reducer::With(Add), range, index, body)
            })
    }

    /// A subscript on the left of a scatter.
    fn scattered(&mut self, dimension: char) -> Expression {
        let choice = self.source.u8(..if dimension == 'l' { 12 } else { 6 });
        let (is_full, has_column) = (self.is_inhabited(dimension), self.is_inhabited('n'));
        let mut own = |dimension| {
            self.index(dimension)
                .unwrap_or_else(|| name(&self.new_index("", dimension)))
        };
        match choice {
            0 | 1 => own(dimension),
            3 | 11 if !has_column => own(dimension),
            4 | 5 if !is_full => own(dimension),
            2 => Expression::read("ids", [own('m'), own('n')]),
            3 => Expression::read("ids", [own('m'), 0.into()]),
            4 => name("s"),
            5 => 0.into(),
            6 => own('m') * 2 + 1,
            7 => own('m') + own('n'),
            8 => own('n') + own('m') * 2,
            9 => name("M") - own('m') + own('n'),
            10 => own('n') + "s",
            _ => own('n') + Expression::read("ids", [own('m'), 0.into()]),
        }
    }
}
