//! Makes a random program from a seed.
//!
//! Each statement runs as soon as it is made, so the generator knows the sizes behind dynamic types
//! and can pick operands that fit. A step that turns out to have no right answer is taken back.

mod control;
mod movement;
mod named;
mod operands;
mod scalars;
mod structured;

use super::interpret::{Machine, interpret};
use super::tree::{Block, Data, Element, Op, Program, Statement, Type, Value};
use fastrand::Rng;
use std::mem::{replace, take};

/// Adds a construct that works on an array.
type Step = fn(&mut Generator, &Value) -> Option<()>;

/// Each step, with how often it is taken for a tensor and for a memref.
const STEPS: &[(Step, [usize; 2])] = &[
    (Generator::generic, [12, 12]),
    (Generator::named, [5, 6]),
    (Generator::arithmetic, [3, 0]),
    (Generator::convert_twice, [2, 0]),
    (Generator::extract_slice, [8, 8]),
    (Generator::insert_slice, [5, 4]),
    (Generator::pad, [4, 0]),
    (Generator::concat, [3, 0]),
    (Generator::collapse, [3, 2]),
    (Generator::expand, [3, 2]),
    (Generator::reshape, [2, 0]),
    (Generator::recast, [2, 1]),
    (Generator::read, [2, 2]),
    (Generator::write, [2, 3]),
    (Generator::call, [3, 3]),
    (Generator::repeat, [5, 3]),
    (Generator::branch, [3, 2]),
];

const ELEMENTS: [Element; 10] = {
    use Element::*;
    [I1, I8, I16, I32, I32, I64, Index, F32, F32, F32]
};

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    loop {
        let program = Generator::new(random.fork()).program(seed);
        if let Some(program) = program.filter(|program| interpret(program).is_some()) {
            return program;
        }
    }
}

/// What the block under construction may hold.
#[derive(Clone, Copy)]
struct Place {
    /// A callee cannot ask for more arguments.
    is_main: bool,
    /// Only the body of a function may have several blocks.
    allows_branches: bool,
    /// The body of an op on elements runs only with that op.
    runs: bool,
    depth: usize,
}

struct Generator {
    random: Rng,
    machine: Machine,
    /// Out of 100, how many numbers are dynamic and how many sizes are zero.
    dynamic_share: u8,
    empty_share: u8,
    usual_element: Element,
    steps_left: usize,
    values: usize,
    arguments: Vec<(Value, Data)>,
    place: Place,
    statements: Vec<Statement>,
    /// The values that later steps may use, from the oldest to the newest.
    visible: Vec<Value>,
}

impl Generator {
    fn new(mut random: Rng) -> Self {
        Self {
            machine: Machine::default(),
            dynamic_share: random.choice([0, 25, 50, 90]).unwrap(),
            empty_share: random.choice([0, 0, 0, 0, 20]).unwrap(),
            usual_element: random.choice(ELEMENTS).unwrap(),
            steps_left: random.choice([2, 2, 3, 3, 3, 4, 4, 6]).unwrap(),
            values: 0,
            arguments: Vec::new(),
            place: Place {
                is_main: true,
                allows_branches: true,
                runs: true,
                depth: 0,
            },
            statements: Vec::new(),
            visible: Vec::new(),
            random,
        }
    }

    fn program(mut self, seed: u64) -> Option<Program> {
        let is_memref = self.chance(25);
        let rank = self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3])?;
        let sizes: Vec<_> = (0..rank).map(|_| self.size()).collect();
        let of = self.array_type(is_memref, self.usual_element, &sizes);
        let first = self.argument(of, &sizes);
        self.visible.push(first);
        while self.steps_left > 0 {
            self.step()?;
        }
        let mut results = self.unused();
        if self.chance(30) {
            results.extend(self.any(|_| true));
        }
        let (arguments, inputs) = self.arguments.into_iter().unzip();
        let body = Block {
            arguments,
            statements: self.statements,
            results,
        };
        Some(Program { seed, body, inputs })
    }

    /// The visible results of this block's statements that none of them takes as an operand.
    fn unused(&self) -> Vec<Value> {
        let is_used = |value| {
            self.statements
                .iter()
                .any(|user| user.operands.contains(value))
        };
        let results = self.statements.iter().flat_map(|each| &each.results);
        let unused = results.filter(|value| self.visible.contains(value) && !is_used(value));
        unused.cloned().collect()
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(1);
        (0..20).find_map(|_| {
            let array = self.any(|value| !value.of.is_scalar())?;
            let column = usize::from(array.of.is_memref());
            let repeated = |&(step, weights): &(Step, [usize; 2])| vec![step; weights[column]];
            let step = self.pick(&Vec::from_iter(STEPS.iter().flat_map(repeated)))?;
            self.attempt(|generator| step(generator, &array))
        })
    }

    /// Takes back what `make` added if it fails. What it wrote to memory only misleads later guesses.
    fn attempt<T>(&mut self, make: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (statements, visible) = (self.statements.len(), self.visible.len());
        let (arguments, steps_left) = (self.arguments.len(), self.steps_left);
        let made = make(self);
        if made.is_none() {
            self.statements.truncate(statements);
            self.visible.truncate(visible);
            self.arguments.truncate(arguments);
            self.steps_left = steps_left;
        }
        made
    }

    fn value(&mut self, of: Type) -> Value {
        self.values += 1;
        Value {
            id: self.values,
            of,
        }
    }

    fn argument(&mut self, of: Type, sizes: &[i64]) -> Value {
        let numbers = self.numbers(of.element, sizes);
        self.argument_with(of, sizes, numbers)
    }

    fn argument_with(&mut self, of: Type, sizes: &[i64], numbers: Vec<i64>) -> Value {
        let (value, sizes) = (self.value(of), sizes.to_vec());
        let data = Data { sizes, numbers };
        self.machine.define(&value, &data);
        self.arguments.push((value.clone(), data));
        value
    }

    fn emit_all(
        &mut self,
        op: Op,
        operands: Vec<Value>,
        blocks: Vec<Block>,
        results: Vec<Type>,
    ) -> Option<Vec<Value>> {
        let results: Vec<_> = results.into_iter().map(|of| self.value(of)).collect();
        let statement = Statement {
            results: results.clone(),
            op,
            operands,
            blocks,
        };
        if self.place.runs {
            self.machine.execute(&statement)?;
        }
        self.statements.push(statement);
        Some(results)
    }

    fn emit(&mut self, op: Op, operands: Vec<Value>, result: Type) -> Option<Value> {
        self.emit_all(op, operands, Vec::new(), vec![result])?.pop()
    }

    /// Lets later steps use `values`.
    fn show(&mut self, values: impl IntoIterator<Item = Value>) -> Option<()> {
        self.visible.extend(values);
        Some(())
    }

    /// A block whose results `fill` gives.
    fn block(
        &mut self,
        place: Place,
        arguments: Vec<Value>,
        fill: impl FnOnce(&mut Self, &[Value]) -> Option<Vec<Value>>,
    ) -> Option<Block> {
        let (outer, visible) = (take(&mut self.statements), self.visible.clone());
        let place = replace(&mut self.place, place);
        let results = fill(self, &arguments);
        (self.place, self.visible) = (place, visible);
        Some(Block {
            arguments,
            statements: replace(&mut self.statements, outer),
            results: results?,
        })
    }

    /// The body of an op that runs it for each element.
    fn element_block(
        &mut self,
        elements: &[Element],
        fill: impl FnOnce(&mut Self, &[Value]) -> Option<Vec<Value>>,
    ) -> Option<Block> {
        let arguments = elements
            .iter()
            .map(|&element| self.value(Type::scalar(element)));
        let arguments = arguments.collect();
        let place = Place {
            runs: false,
            ..self.place
        };
        self.block(place, arguments, fill)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.random.choice(items).cloned()
    }

    /// A visible value that suits, and most often the newest.
    fn any(&mut self, suits: impl Fn(&Value) -> bool) -> Option<Value> {
        let suitable = Vec::from_iter(self.visible.iter().filter(|value| suits(value)).cloned());
        match self.chance(55) {
            true => suitable.last().cloned(),
            false => self.pick(&suitable),
        }
    }

    fn element(&mut self) -> Element {
        match self.chance(75) {
            true => self.usual_element,
            false => ELEMENTS[self.random.usize(..ELEMENTS.len())],
        }
    }

    fn size(&mut self) -> i64 {
        const SIZES: [i64; 16] = [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 9, 17];
        match self.chance(self.empty_share) {
            true => 0,
            false => SIZES[self.random.usize(..SIZES.len())],
        }
    }

    fn numbers(&mut self, element: Element, sizes: &[i64]) -> Vec<i64> {
        let is_wide = element != Element::F32 && self.chance(40);
        let number = |_| match is_wide {
            true => element.wrap(self.random.i64(..) >> self.random.u32(..56)),
            false => element.wrap(self.random.i64(-9..=9)),
        };
        (0..sizes.iter().product()).map(number).collect()
    }

    fn shuffled(&mut self, items: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut items = Vec::from_iter(items);
        if self.chance(40) {
            self.random.shuffle(&mut items);
        }
        items
    }
}
