//! Makes formulas of scatters, recurrences, dependent ranges, borders, tables, tuples and sorts, in
//! which no access is out of range. An index's first letter names the dimension that it stays inside.

use fastrand::Rng;
use opsmith::model::Declaration;
use opsmith::model::Function::{self, *};
use opsmith::model::declaration::{
    Border, Expression, Reducer, Reduction, Role, Sorting, Statement, Syntax,
};

#[derive(Clone)]
struct Tensor {
    name: String,
    dimensions: Vec<char>,
}

struct Generator<'a> {
    source: &'a mut Rng,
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

/// A subscript as an `i64`. Outside brackets, indices and data mix only after a cast.
fn as_number(subscript: Expression) -> Expression {
    match *subscript.syntax {
        Syntax::Apply(function, None, parts) => {
            Expression::apply(function, parts.into_iter().map(as_number))
        }
        _ => subscript.cast("i64"),
    }
}

/// The dimension that `index` stays inside.
pub fn dimension_of(index: &str) -> char {
    index.trim_start_matches('_').chars().next().unwrap()
}

/// It takes `x` and `ids` of `M` by `N`, and the scalar `s`, and writes `y`.
pub fn formula(source: &mut Rng) -> Declaration {
    let x = Tensor {
        name: "x".into(),
        dimensions: vec!['m', 'n'],
    };
    let mut generator = Generator {
        source,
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

    fn formula(&mut self) -> Declaration {
        let shapes = [
            "m", "n", "l", "mn", "mn", "mn", "nm", "mm", "ln", "ml", "mnk", "kmn",
        ];
        let mut shape = self.pick(&shapes);
        let y = Tensor {
            name: "y".into(),
            dimensions: shape.chars().collect(),
        };
        let mut declaration = Declaration::new("generated")
            .input("x", "i64", ["M", "N"])
            .input("ids", "i64", ["M", "N"])
            .operand("s", Role::Scalar, Some("i64"), Vec::new())
            .output("y", "i64", shape.chars().map(size));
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
                declaration = declaration.temporary(&target.name, "i64", shape.chars().map(size));
            }
            for _ in 0..self.pick(&[1, 1, 1, 2]) {
                declaration = declaration.statement(self.assignment(&target));
            }
            self.tensors.push(target.clone());
            if number > 0 && self.source.u8(..8) == 0 {
                declaration = declaration.statement(self.sort(target));
            }
        }
        declaration
    }

    fn sort(&mut self, tensor: Tensor) -> Statement {
        let sorted = Tensor {
            name: format!("sorted_{}", tensor.name),
            ..tensor.clone()
        };
        let sorting = Sorting {
            tensor: name(&tensor.name),
            dimension: self.source.usize(..tensor.dimensions.len()) as i128,
            descending: self.source.bool(),
            count: None,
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
            // This read gives the indices their ranges.
            true => Expression::read(
                "x",
                ['m', 'n'].map(|each| self.index(each).unwrap_or(0.into())),
            ),
            false => Expression::from(1).cast("i64"),
        };
        if !is_scatter && self.source.u8(..4) > 0 {
            self.recurring = Some((target.clone(), self.indices.clone()));
            value = self.earlier(2) * 3;
        }
        let latest = self.tensors[self.tensors.len() - 1].clone();
        value = value + self.read(&latest, 1) + self.value(3);
        let plain = if is_scatter { Some(Add) } else { None };
        let operator = self.pick(&[
            None,
            None,
            None,
            plain,
            plain,
            Some(Sub),
            Some(Xor),
            Some(Max),
        ]);
        Statement::Assign {
            target: target.name.as_str().into(),
            indices,
            operator,
            value,
        }
    }

    /// A subscript on the left of a scatter.
    fn scattered(&mut self, dimension: char) -> Expression {
        let choice = self.source.u8(..if dimension == 'l' { 12 } else { 6 });
        let mut own = |dimension| {
            self.index(dimension)
                .unwrap_or_else(|| name(&self.new_index("", dimension)))
        };
        match choice {
            0 | 1 => own(dimension),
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

    /// A position inside `dimension`.
    fn inside(&mut self, dimension: char, depth: usize) -> Expression {
        match (self.source.u8(..10), self.index(dimension)) {
            (0, _) if depth > 0 => {
                Expression::read("ids", ['m', 'n'].map(|each| self.inside(each, depth - 1)))
            }
            (1, _) => name("s"),
            (2, Some(index)) => size(dimension) - 1 - index,
            (_, Some(index)) => index,
            (_, None) => 0.into(),
        }
    }

    /// A position that may be outside `dimension`.
    fn stray(&mut self, dimension: char, depth: usize) -> Expression {
        let position = self.inside(dimension, depth);
        match self.source.u8(..6) {
            0 => position * 3 - 4,
            1 => position - self.inside('n', depth),
            2 | 3 => position + self.source.i64(-3..4),
            _ => position,
        }
    }

    fn read(&mut self, tensor: &Tensor, depth: usize) -> Expression {
        let (choice, base, dimensions) =
            (self.source.u8(..8), name(&tensor.name), &tensor.dimensions);
        let mut position = |&each: &char| {
            if choice < 3 {
                self.stray(each, depth)
            } else {
                self.inside(each, depth)
            }
        };
        let at = Vec::from_iter(dimensions.iter().map(&mut position));
        let read = match choice {
            0 => Syntax::Beyond(
                self.pick(&[Border::Clamped, Border::Mirrored, Border::Wrapped]),
                base,
                at,
            ),
            1 if !tensor.name.starts_with("sorted") => Syntax::Get(base, at, Some(self.value(0))),
            1 | 2 => {
                let mut value = Expression::from(Syntax::Get(base, at.clone(), None)).cast("i64");
                if depth > 1 {
                    value = self.reduction(depth - 1, &mut |generator| {
                        value.clone() + generator.value(0)
                    });
                }
                for (position, &dimension) in at.into_iter().zip(dimensions) {
                    let position = as_number(position);
                    let tests = [
                        apply(Ge, [position.clone(), 0.into()]),
                        apply(Lt, [position, size(dimension).cast("i64")]),
                    ];
                    value = Syntax::If(apply(And, tests), value, 5.into()).into();
                }
                return value;
            }
            _ => Syntax::Read(base, at),
        };
        Expression::from(read).cast("i64")
    }

    /// A read of the target at other elements than the one that is written.
    fn earlier(&mut self, depth: usize) -> Expression {
        let Some((target, indices)) = self.recurring.clone() else {
            return self.value(0);
        };
        let axis = self.source.usize(..indices.len());
        let (mut at, choice) = (
            Vec::from_iter(indices.iter().map(|index| name(index))),
            self.source.u8(..8),
        );
        let (own, dimension, outer) = (
            at[axis].clone(),
            target.dimensions[axis],
            self.indices.len(),
        );
        let range = match choice {
            0 => Some((0.into(), own.clone())),
            1 => Some((own.clone() + 1, size(dimension))),
            _ => None,
        };
        let index = range.as_ref().map(|_| self.new_index("_", dimension));
        for (other, position) in at.iter_mut().enumerate() {
            match &index {
                Some(index) if other == axis => *position = name(index),
                None if other == axis => {
                    *position = own.clone() - self.pick(&[1, 1, 1, 1, 2, 3, -1, -2])
                }
                _ if self.source.u8(..4) == 0 => {
                    *position = self.stray(target.dimensions[other], 1)
                }
                _ => {}
            }
        }
        let padding = if self.source.bool() {
            2.into()
        } else {
            self.value(0)
        };
        let read = Syntax::Get(name(&target.name), at, Some(padding)).into();
        let Some((range, index)) = range.zip(index) else {
            return read;
        };
        let body = read * self.value(depth.saturating_sub(1));
        self.indices.truncate(outer);
        let reducer = Reducer::With(self.pick(&[Add, Max]));
        Syntax::Reduce(Reduction {
            reducer,
            ranges: vec![range],
            indices: vec![index.into()],
            body,
        })
        .into()
    }

    fn reduction(
        &mut self,
        depth: usize,
        body: &mut dyn FnMut(&mut Self) -> Expression,
    ) -> Expression {
        let (dimension, outer) = (self.pick(&['m', 'm', 'n', 'n', 'k']), self.indices.len());
        let [first, second] = [(); 2].map(|()| self.inside(dimension, depth));
        let choice = self.source.u8(..6);
        let range = match choice {
            0 => (0.into(), size(dimension)),
            1 => (0.into(), first + 1),
            2 => (first, size(dimension)),
            3 => (0.into(), first),
            4 => (first + 1, size(dimension)),
            _ => (first, second),
        };
        let start = Syntax::Tuple(vec![self.value(0), self.value(0)]);
        let (index, mut body) = (self.new_index("_", dimension), body(self));
        let (field, kind) = (
            |position| Expression::from(Syntax::Field(name("pair"), position)),
            self.source.u8(..6),
        );
        let reducer = match kind {
            0 => {
                body = Syntax::Tuple(vec![
                    field(1) * 2 + body,
                    field(0) - field(1) + self.value(0),
                ])
                .into();
                Reducer::Fold(start.into(), "pair".into())
            }
            1 if choice < 3 => Reducer::ArgMax,
            2 => Reducer::With(Min),
            _ => Reducer::With(Add),
        };
        self.indices.truncate(outer);
        let reduced = Syntax::Reduce(Reduction {
            reducer,
            ranges: vec![range],
            indices: vec![index.into()],
            body,
        });
        match kind {
            0 => Syntax::Field(reduced.into(), self.source.usize(..2)).into(),
            _ => reduced.into(),
        }
    }

    fn value(&mut self, depth: usize) -> Expression {
        let (inner, dimension) = (depth.saturating_sub(1), self.pick(&['m', 'n']));
        match self.source.u8(..if depth == 0 { 3 } else { 14 }) {
            0 => self.inside(dimension, 0).cast("i64"),
            1 | 2 => Expression::read("x", ['m', 'n'].map(|each| self.inside(each, 0))),
            3 | 4 => {
                let tensor = self.pick(&self.tensors.clone());
                self.read(&tensor, depth)
            }
            5 => {
                let items = (0..3).map(|_| self.source.i64(-9..10).into()).collect();
                Expression::from(Syntax::Lookup(
                    Syntax::List(items).into(),
                    vec![self.inside('k', 1)],
                ))
                .cast("i64")
            }
            6 | 7 => self.earlier(inner),
            8 | 9 => apply(
                self.pick(&[Add, Sub, Mul, Max, SaturatingAdd, SaturatingMul]),
                [self.value(inner), self.value(inner)],
            ),
            10 => Syntax::If(
                apply(Lt, [self.value(inner), self.value(0)]),
                self.value(inner),
                self.value(inner),
            )
            .into(),
            _ => self.reduction(inner, &mut |generator| generator.value(inner)),
        }
    }
}
