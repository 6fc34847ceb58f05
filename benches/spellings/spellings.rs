//! Compiles the spellings of one op, checks that they agree, and prints each one's time over the best.

use opsmith::dialects::tm_tensor;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Native, Output};
use std::time::{Duration, Instant};

/// The spellings take turns this often, so that a busy moment of the machine hits them all.
const ROUNDS: usize = 5;
const TURN: Duration = Duration::from_millis(20);

/// The greatest difference between two spellings, as a share of the greatest element.
const TOLERANCE: f32 = 1e-4;

/// The element of a result.
pub trait Sample: Native {
    fn distance(self, other: Self) -> f32;
}

impl Sample for f32 {
    fn distance(self, other: Self) -> f32 {
        (self - other).abs()
    }
}

impl Sample for u8 {
    fn distance(self, other: Self) -> f32 {
        self.abs_diff(other).into()
    }
}

impl Sample for Complex32 {
    fn distance(self, other: Self) -> f32 {
        (self - other).norm()
    }
}

trait Elements {
    fn argument(&self) -> Argument<'_>;
}

impl<T: Native> Elements for ArrayD<T> {
    fn argument(&self) -> Argument<'_> {
        self.into()
    }
}

pub struct Input {
    /// With static sizes, and with dynamic ones.
    types: [Type; 2],
    make: Box<dyn Fn() -> Box<dyn Elements>>,
}

impl Input {
    /// The dimensions that are `fixed` stay static among dynamic sizes.
    pub fn new<T: Native>(shape: &[usize], fixed: &[usize], element: fn() -> T) -> Self {
        let size = |(axis, &size)| if fixed.contains(&axis) { size } else { DYNAMIC };
        let dynamic = tensor::<T>(shape.iter().enumerate().map(size));
        let shape = shape.to_vec();
        Self {
            types: [tensor::<T>(shape.clone()), dynamic],
            make: Box::new(move || Box::new(ArrayD::from_shape_simple_fn(&shape[..], element))),
        }
    }
}

pub fn signed() -> f32 {
    2.0 * fastrand::f32() - 1.0
}

pub fn floats(shape: &[usize]) -> Input {
    Input::new(shape, &[], signed)
}

type Body<const N: usize> = for<'f> fn(&Builder<'f>, [Value<'f>; N]) -> Result<Value<'f>>;

pub struct Spellings<const N: usize> {
    op: &'static str,
    inputs: [Input; N],
    bodies: Vec<(&'static str, Body<N>)>,
}

impl<const N: usize> Spellings<N> {
    pub fn of(op: &'static str, inputs: [Input; N]) -> Self {
        let bodies = Vec::new();
        Self { op, inputs, bodies }
    }

    pub fn with(mut self, name: &'static str, body: Body<N>) -> Self {
        self.bodies.push((name, body));
        self
    }

    /// Prints a row for each spelling, unless the command line asks for other ops.
    pub fn compare<T: Sample + Default>(self) {
        let (flags, wanted): (Vec<_>, Vec<_>) =
            (std::env::args().skip(1)).partition(|it| it.starts_with('-'));
        if !wanted.is_empty() && !wanted.iter().any(|only| only == self.op) {
            return;
        }
        let arrays = self.inputs.each_ref().map(|input| (input.make)());
        let call = |program: &Program| -> Output {
            let arguments = arrays.each_ref().map(|array| array.argument());
            program.call("f", arguments).expect("the spelling runs")
        };
        let compile = |&(name, body)| {
            [0, 1].map(|column| {
                let program = self.compile(column, body);
                program.unwrap_or_else(|error| panic!("{}, {name}: {error}", self.op))
            })
        };
        let mut programs = Vec::from_iter(self.bodies.iter().map(compile));
        let result = |program| call(program).into_array().expect("it has that element");
        let expected: ArrayD<T> = result(&programs[0][0]);
        for ((name, _), both) in self.bodies.iter().zip(&programs) {
            let agree = both.iter().all(|it| is_close(&result(it), &expected));
            assert!(agree, "{}, {name}: it gives other values", self.op);
        }

        let mut times = vec![[f64::INFINITY; 2]; programs.len()];
        for _ in 0..ROUNDS {
            for (least, program) in times.iter_mut().flatten().zip(programs.iter().flatten()) {
                *least = least.min(least_time(|| drop(call(program))));
            }
        }
        let best = [0, 1].map(|at| times.iter().map(|it| it[at]).fold(f64::INFINITY, f64::min));
        for (((name, _), times), both) in self.bodies.iter().zip(&times).zip(&mut programs) {
            let cell = |at: usize| format!("{:10.0}{:8.2}", times[at], times[at] / best[at]);
            println!("{:16}{name:28}{}{}", self.op, cell(0), cell(1));
            if flags.iter().any(|flag| flag == "--profile") {
                both.iter_mut().for_each(|it| print_profile(it, call));
            }
        }
    }

    fn compile(&self, column: usize, body: Body<N>) -> Result<Program> {
        let context = Context::new();
        context.register(tm_tensor::dialect())?;
        let mut module = Module::new(&context);
        let types = self.inputs.each_ref().map(|it| it.types[column].clone());
        module.func("f", types, |f, inputs| Ok([body(f, inputs)?]))?;
        Program::compile(&module, &Target::host().threads(1))
    }
}

fn is_close<T: Sample + Default>(found: &ArrayD<T>, expected: &ArrayD<T>) -> bool {
    let greatest = expected.fold(0f32, |most, it| most.max(it.distance(T::default())));
    let is_near = |(&left, &right): (&T, &T)| left.distance(right) <= TOLERANCE * greatest;
    found.shape() == expected.shape() && found.iter().zip(expected).all(is_near)
}

/// In microseconds, over one turn.
fn least_time(call: impl Fn()) -> f64 {
    let (deadline, mut least) = (Instant::now() + TURN, Duration::MAX);
    while let start = Instant::now()
        && start < deadline
    {
        call();
        least = least.min(start.elapsed());
    }
    least.as_secs_f64() * 1e6
}

fn print_profile(program: &mut Program, call: impl Fn(&Program) -> Output) {
    call(program);
    for kernel in program.profile(call).1 {
        println!(
            "{:20}{:>8} µs  {}",
            "",
            kernel.time.as_micros(),
            kernel.summary
        );
    }
    for remark in program.remarks() {
        println!("{:20}{}", "", remark.text);
    }
}
