//! Calls, loops and branches that carry arrays.

use super::{Generator, Place};
use crate::programs::tree::{Element, IfForm, LoopForm, Op, Type, Value};

const MOST_DEPTH: usize = 2;

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.of.clone()).collect()
}

impl Generator {
    /// The place of a block inside this one, unless that is too deep.
    fn inside(&self, allows_branches: bool) -> Option<Place> {
        (self.place.depth < MOST_DEPTH).then_some(Place {
            allows_branches,
            depth: self.place.depth + 1,
            ..self.place
        })
    }

    /// Arguments for a block, which hold `values` while the block is made.
    fn arguments_for(&mut self, values: &[Value]) -> Option<Vec<Value>> {
        let argument = |value: &Value| {
            let argument = self.value(value.of.clone());
            self.machine.alias(&argument, value).map(|()| argument)
        };
        values.iter().map(argument).collect()
    }

    fn loosen(&mut self, value: Value) -> Option<Value> {
        let of = self.loosened(&value.of);
        self.cast(value, &of)
    }

    fn steps(&mut self, least: usize) -> Option<()> {
        let count = self
            .random
            .usize(least..=least + 1)
            .min(self.steps_left)
            .max(least);
        (0..count).try_for_each(|_| self.step())
    }

    /// What a block gives: its newest value, and at times another.
    fn block_results(&mut self) -> Option<Vec<Value>> {
        let mut results = vec![self.visible.last()?.clone()];
        if self.chance(30) {
            results.extend(self.any(|_| true));
        }
        Some(results)
    }

    pub(super) fn call(&mut self, array: &Value) -> Option<()> {
        let place = Place {
            is_main: false,
            ..self.inside(true)?
        };
        let mut operands = Vec::from_iter(self.any(|_| true).filter(|_| self.chance(50)));
        operands.push(array.clone());
        let is_called_twice = self.chance(30);
        if is_called_twice {
            operands = operands
                .into_iter()
                .map(|operand| self.loosen(operand))
                .collect::<Option<_>>()?;
        }
        let (arguments, number) = (self.arguments_for(&operands)?, self.values);
        let callee = self.block(place, arguments, |generator, arguments| {
            generator.visible = arguments.to_vec();
            generator.steps(1)?;
            generator.block_results()
        })?;
        let call = |generator: &mut Self, operands| {
            let (blocks, results) = (vec![callee.clone()], types(&callee.results));
            let results = generator.emit_all(Op::Call(number), operands, blocks, results)?;
            generator.show(results)
        };
        call(self, operands.clone())?;
        if is_called_twice {
            self.attempt(|generator| {
                let others = operands.iter().map(|operand| generator.like(operand));
                let others = others.collect::<Option<_>>()?;
                call(generator, others)
            });
        }
        Some(())
    }

    pub(super) fn repeat(&mut self, array: &Value) -> Option<()> {
        use LoopForm::*;
        let form = self.pick(&[For, For, For, While, DoWhile, Branches]);
        let form = form.filter(|&form| form != Branches || self.place.allows_branches)?;
        let place = self.inside(form == Branches)?;
        let (start, step) = (self.pick(&[0, 0, 1])?, self.pick(&[1, 1, 2])?);
        let end = start + self.pick(&[0, 1, 2, 2, 3, 3, 4])?;
        let mut operands = Vec::new();
        for bound in [start, end, step] {
            operands.push(match self.maybe_static(bound) {
                Some(bound) => self.constant(Element::Index, bound)?,
                None => self.index(bound)?,
            });
        }
        let grows = !array.of.is_memref() && self.chance(25);
        let mut carried = Vec::new();
        if grows {
            let of = array.of.with_shape(vec![None; array.of.shape.len()]);
            carried.push(self.cast(array.clone(), &of)?);
        } else if !array.of.is_memref() || self.chance(50) {
            carried.push(self.loosen(array.clone())?);
        }
        match (self.random.u8(..5), carried.first().cloned()) {
            (0..=1, Some(first)) => carried.push(self.like(&first)?),
            (2, _) => {
                let other = self.any(|_| true)?;
                carried.push(self.loosen(other)?);
            }
            _ => {}
        }
        let arguments = self.arguments_for(&[&operands[..1], &carried].concat())?;
        let body = self.block(place, arguments, |generator, arguments| {
            let carried = &arguments[1..];
            generator.show(arguments.iter().cloned())?;
            match grows {
                true if generator.chance(50) => generator.pad(&carried[0]),
                true => generator.concat(&carried[0]),
                false => generator.steps(1),
            }?;
            let next = carried.iter().map(|model| generator.like(model));
            let mut next: Vec<_> = next.collect::<Option<_>>()?;
            if let [first, second] = carried
                && first.of == second.of
                && generator.chance(50)
            {
                next[1] = first.clone();
            }
            Some(next)
        })?;
        let results = types(&carried);
        let results = self.emit_all(
            Op::Loop(form),
            [operands, carried].concat(),
            vec![body],
            results,
        )?;
        self.show(results)
    }

    pub(super) fn branch(&mut self, _: &Value) -> Option<()> {
        let form = self.pick(&[IfForm::If, IfForm::If, IfForm::Switch, IfForm::Branches]);
        let form = form.filter(|&form| form != IfForm::Branches || self.place.allows_branches)?;
        let place = self.inside(form == IfForm::Branches)?;
        let condition = match form {
            IfForm::Switch => self.index_up_to(1)?,
            _ => self.scalar(Element::I1)?,
        };
        let first = self.block(place, Vec::new(), |generator, _| {
            generator.steps(1)?;
            let results = generator.block_results()?.into_iter();
            results.map(|result| generator.loosen(result)).collect()
        })?;
        let second = self.block(place, Vec::new(), |generator, _| {
            generator.steps(0)?;
            first
                .results
                .iter()
                .map(|model| generator.like(model))
                .collect()
        })?;
        let (results, mut arms) = (types(&first.results), vec![first, second]);
        self.random.shuffle(&mut arms);
        let results = self.emit_all(Op::If(form), vec![condition], arms, results)?;
        self.show(results)
    }
}
