//! Makes the right side of a statement.

use super::{Generator, Tensor, apply, name, reduce, size};
use opsmith::model::Function::*;
use opsmith::model::declaration::{Border, Expression, Reducer, Syntax};

/// A subscript as an `i64`. Outside brackets, indices and data mix only after a cast.
fn as_number(subscript: Expression) -> Expression {
    match *subscript.syntax {
        Syntax::Apply(function, None, parts) => {
            Expression::apply(function, parts.into_iter().map(as_number))
        }
        _ => subscript.cast("i64"),
    }
}

fn field(tuple: Expression, position: usize) -> Expression {
    Syntax::Field(tuple, position).into()
}

impl Generator<'_> {
    /// An element of `x` or `ids`, or else 0.
    fn input(&mut self, input: &str, depth: usize) -> Expression {
        let at = ['m', 'n'].map(|each| self.inside(each, depth));
        match self.is_inhabited('m') && self.is_inhabited('n') {
            true => Expression::read(input, at),
            false => Syntax::Get(name(input), at.into(), Some(0.into())).into(),
        }
    }

    /// A position inside `dimension`, if that has any.
    fn inside(&mut self, dimension: char, depth: usize) -> Expression {
        // A reduction that does not use an index is computed even if that index has no values.
        let needs_index = self.kind.may_be_empty
            && matches!(dimension, 'm' | 'n')
            && self.indices.iter().any(|index| index.starts_with('_'));
        let least = if needs_index { 2 } else { 0 };
        match (self.source.u8(least..10), self.index(dimension)) {
            (0, _) if depth > 0 => self.input("ids", depth - 1),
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

    pub(super) fn read(&mut self, tensor: &Tensor, depth: usize) -> Expression {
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
        let is_full = dimensions.iter().all(|&each| self.is_inhabited(each));
        let read = match choice {
            0 | 3.. if !is_full => Syntax::Get(base, at, Some(2.into())),
            0 => Syntax::Beyond(
                self.pick(&[Border::Clamped, Border::Mirrored, Border::Wrapped]),
                base,
                at,
            ),
            1 if !tensor.name.starts_with("sorted") => Syntax::Get(base, at, Some(self.value(0))),
            1 | 2 => {
                let mut value = self.cast(Syntax::Get(base, at.clone(), None));
                if depth > 1 {
                    value = self.reduction(depth - 1, &mut |generator| {
                        value.clone() + generator.value(0)
                    });
                }
                for (position, &dimension) in at.into_iter().zip(dimensions) {
                    let position = as_number(position);
                    let tests = [
                        apply(Ge, [position.clone(), 0.into()]),
                        apply(Gt, [size(dimension).cast("i64"), position]),
                    ];
                    value = Syntax::If(apply(And, tests), value, 5.into()).into();
                }
                return value;
            }
            _ => Syntax::Read(base, at),
        };
        self.cast(read)
    }

    /// A read of the target at other elements than the one that is written.
    pub(super) fn earlier(&mut self, depth: usize) -> Expression {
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
        reduce(reducer, range, index, body)
    }

    fn reduction(
        &mut self,
        depth: usize,
        body: &mut dyn FnMut(&mut Self) -> Expression,
    ) -> Expression {
        let (dimension, outer) = (self.pick(&['m', 'm', 'n', 'n', 'k']), self.indices.len());
        let [first, second] = [(); 2].map(|()| self.inside(dimension, depth));
        let is_full = self.is_inhabited(dimension);
        let choice = match is_full {
            true => self.source.u8(..6),
            false => self.pick(&[0, 2, 4]),
        };
        let is_never_empty = match choice {
            0 => !self.kind.may_be_empty || dimension == 'k',
            _ => choice < 3 && is_full,
        };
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
        let (part, kind) = (
            |position| field(name("pair"), position),
            self.source.u8(..6),
        );
        let reducer = match kind {
            0 => {
                body = Syntax::Tuple(vec![part(1) * 2 + body, part(0) - part(1) + self.value(0)])
                    .into();
                Reducer::Fold(start.into(), "pair".into())
            }
            1 if is_never_empty => self.pick(&[Reducer::ArgMax, Reducer::ArgMin]),
            2 => Reducer::With(Min),
            _ => Reducer::With(Add),
        };
        self.indices.truncate(outer);
        let reduced = reduce(reducer, range, index, body);
        match kind {
            0 => field(reduced, self.source.usize(..2)),
            _ => self.cast(reduced),
        }
    }

    /// A look-up in a table of one or two dimensions.
    fn table(&mut self) -> Expression {
        let rank = self.source.usize(1..3);
        let mut row = || Syntax::List((0..3).map(|_| self.source.i64(-9..10).into()).collect());
        let table = match rank {
            1 => row(),
            _ => Syntax::List((0..3).map(|_| row().into()).collect()),
        };
        let at = (0..rank).map(|_| self.inside('k', 1)).collect();
        self.cast(Syntax::Lookup(table.into(), at))
    }

    /// A block that names a tuple, and uses both fields.
    fn block(&mut self, depth: usize) -> Expression {
        let mut pair = || Expression::from(Syntax::Tuple(vec![self.value(depth), self.value(0)]));
        let (mut tuple, other) = (pair(), pair());
        if self.source.bool() {
            tuple = Syntax::If(apply(Lt, [self.value(0), self.value(0)]), tuple, other).into();
        }
        let [first, second] = [0, 1].map(|position| field(name("both"), position));
        Syntax::Let("both".into(), tuple, first * 2 - second).into()
    }

    pub(super) fn value(&mut self, depth: usize) -> Expression {
        let (inner, dimension) = (depth.saturating_sub(1), self.pick(&['m', 'n']));
        match self.source.u8(..if depth == 0 { 3 } else { 17 }) {
            0 => {
                let position = self.inside(dimension, 0);
                self.cast(position)
            }
            1 | 2 => self.input("x", 0),
            3 | 4 => {
                let tensor = self.pick(&self.tensors.clone());
                self.read(&tensor, depth)
            }
            5 => self.table(),
            6 | 7 => self.earlier(inner),
            8 | 9 => apply(
                self.function(&[
                    Add,
                    Sub,
                    Mul,
                    Max,
                    SaturatingAdd,
                    SaturatingSub,
                    SaturatingMul,
                ]),
                [self.value(inner), self.value(inner)],
            ),
            10 => Syntax::If(
                apply(Lt, [self.value(inner), self.value(0)]),
                self.value(inner),
                self.value(inner),
            )
            .into(),
            11 => self.block(inner),
            12 if self.kind.element.is_integer() => {
                let wide = (as_number(self.stray(dimension, 0)) - 1) * self.pick(&[100, 1 << 30]);
                let to = Some(self.kind.element.name().into());
                Syntax::Apply(SaturatingCast, to, vec![wide]).into()
            }
            13 => match self.function(&[Sub, SaturatingNeg, SaturatingAbs]) {
                // The slope is the true one, so that differences can check it.
                Sub if self.kind.element.is_float() => {
                    let value = self.value(inner);
                    apply(
                        WithDerivative,
                        [self.cast(0) - value.clone(), value, self.cast(-1)],
                    )
                }
                Sub => self.cast(0) - self.value(inner),
                function => apply(function, [self.value(inner)]),
            },
            _ => self.reduction(inner, &mut |generator| generator.value(inner)),
        }
    }
}
