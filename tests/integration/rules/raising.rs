//! Seeded properties of lowering and raising.

use super::tool::{context, described};
use super::{all_ops, count_prefixed, plain_loops};
use crate::demo_opt::demo;
use opsmith::dialect::lower_to_linalg;
use opsmith::model::Element;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::rewrite::raise_from_linalg;
use opsmith::{Argument, Output};
use proptest::prelude::{Strategy, any};
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const OPS: [&str; 9] = [
    "matmul",
    "dense",
    "dense_relu",
    "relu",
    "softmax",
    "rms_norm",
    "conv_1d",
    "pool",
    "embed",
];

#[derive(Debug)]
struct Case {
    op: &'static str,
    float: Element,
    number: Element,
    sizes: [usize; 3],
    dynamic: [bool; 3],
    rank: usize,
    steps: [usize; 2],
    eps: f64,
    choice: Index,
}

/// `each` cases of every op. With `is_runnable`, they are on `f32` and have no dimension of one.
fn cases(each: u64, is_runnable: bool) -> impl Iterator<Item = Case> {
    use Element::*;
    let (floats, numbers, least) = match is_runnable {
        true => (vec![F32], vec![F32], 2usize),
        false => (vec![F16, BF16, F32, F64], vec![I8, I32, I64, F32, F64], 1),
    };
    let strategy = (
        (select(floats), select(numbers)),
        (
            [least..5, least..5, least..5],
            any::<[bool; 3]>(),
            0..3usize,
        ),
        (
            [least..4, 1..4usize],
            select(vec![0.5, 0.25, 0.0, 2.0]),
            any::<proptest::sample::Index>(),
        ),
    );
    (0..each * OPS.len() as u64).map(move |seed| {
        let mut runner = TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(seed),
            ..Config::default()
        });
        let ((float, number), (sizes, dynamic, rank), (steps, eps, choice)) =
            strategy.new_tree(&mut runner).unwrap().current();
        Case {
            op: OPS[seed as usize % OPS.len()],
            float,
            number,
            sizes,
            dynamic,
            rank,
            steps,
            eps,
            choice,
        }
    })
}

impl Case {
    /// The types of its inputs, with every size static if `is_actual`.
    fn inputs(&self, is_actual: bool) -> Vec<Type> {
        let size = |axis: usize, more| {
            if self.dynamic[axis] && !is_actual {
                DYNAMIC
            } else {
                self.sizes[axis] + more
            }
        };
        let [m, n, k] = [0, 1, 2].map(|axis| size(axis, 0));
        let of = |element, shape: &[usize]| Type {
            element,
            ..tensor::<f32>(shape.to_vec())
        };
        let (float, number) = (self.float, self.number);
        match self.op {
            "matmul" => vec![of(number, &[m, k]), of(number, &[k, n]), of(float, &[m, n])],
            "dense" | "dense_relu" => vec![of(float, &[m, k]), of(float, &[k, n]), of(float, &[n])],
            "relu" => vec![of(float, &[m, n, k][..self.rank])],
            "softmax" => vec![of(float, &[m, n, k][..=self.rank])],
            "rms_norm" => vec![of(float, &[m, n])],
            "conv_1d" => vec![of(number, &[size(0, 16)]), of(number, &[k])],
            "pool" => vec![of(number, &[size(0, 8)])],
            _ => vec![of(float, &[m, n]), of(Element::I64, &[k])],
        }
    }

    fn named<'c>(&self, context: &'c Context) -> Result<Module<'c>> {
        let (mut module, [stride, dilation]) = (Module::new(context), self.steps);
        module.variadic_func("f", &self.inputs(false), |f, x| {
            Ok(vec![match self.op {
                "matmul" => f.emit(demo::matmul(x[0], x[1]).into(x[2]))?,
                "dense" => f.emit(demo::dense(x[0], x[1], x[2]))?,
                "dense_relu" => f.emit(demo::dense_relu(x[0], x[1], x[2]))?,
                "relu" => f.emit(demo::relu(x[0]))?,
                "softmax" => f.emit(demo::softmax(x[0]))?,
                "rms_norm" => f.emit(demo::rms_norm(x[0]).eps(self.eps))?,
                "conv_1d" => f.emit(demo::conv_1d(x[0], x[1]).stride(stride).dilation(dilation))?,
                "pool" => return Ok(f.emit(demo::pool(x[0], stride))?.to_vec()),
                _ => f.emit(demo::embed(x[0], x[1]))?,
            }])
        })?;
        Ok(module)
    }

    fn raise(&self, module: &mut Module) -> Result<usize> {
        raise_from_linalg(module, &[described(&format!("demo.{}", self.op))])
    }

    /// What `module` gives for fixed data, as text, so that NaNs compare. Nothing if MLIR leaves
    /// it undefined, as when the sizes of a generic disagree.
    fn run(&self, module: &Module) -> Option<String> {
        let data = |(position, of): (usize, &Type)| {
            let (shape, mut next): (Vec<_>, _) = (
                of.shape.iter().flatten().copied().collect(),
                position as i64,
            );
            ArrayD::from_shape_simple_fn(shape, || {
                next = (next * 5 + 3) % 11;
                next - 4
            })
        };
        let inputs = self.inputs(true);
        let whole: Vec<_> = inputs.iter().enumerate().map(data).collect();
        let floats: Vec<_> = whole
            .iter()
            .map(|array| array.mapv(|item| item as f32))
            .collect();
        let ids: Vec<_> = whole
            .iter()
            .map(|array| array.mapv(|item| item % 2))
            .collect();
        let argument = |(position, of): (usize, &Type)| match of.element {
            Element::F32 => Argument::from(&floats[position]),
            _ => Argument::from(&ids[position]),
        };
        let text = |output: Output| match output.element() {
            Element::F32 => format!(
                "{:?}",
                output.into_array::<f32, opsmith::ndarray::IxDyn>().unwrap()
            ),
            _ => format!(
                "{:?}",
                output.into_array::<i64, opsmith::ndarray::IxDyn>().unwrap()
            ),
        };
        let arguments: Vec<_> = inputs.iter().enumerate().map(argument).collect();
        let outputs = plain_loops(module).call::<Vec<Output>>("f", arguments);
        match outputs {
            Ok(outputs) => Some(outputs.into_iter().map(text).collect()),
            Err(error) => assertions(module)
                .into_iter()
                .find(|message| error.message().contains(message))
                .map(|_| "a failed check".into()),
        }
    }
}

fn assertions(module: &Module) -> Vec<String> {
    module.read(|block| {
        all_ops(block)
            .filter_map(|op| Some(op.attribute("msg")?.as_text()?.into_owned()))
            .collect()
    })
}

/// Each op of `demo` with its operands, attributes and types.
fn named_ops(module: &Module) -> Vec<String> {
    let text = module.to_string();
    let ops = text.lines().filter_map(|line| line.split_once("= \"demo."));
    ops.map(|(_, op)| op.to_owned()).collect()
}

#[test]
fn lowering_then_raising_gives_back_the_op() -> Result<()> {
    let context = context();
    for case in cases(60, false) {
        let named = case.named(&context)?;
        let mut module = named.clone();
        lower_to_linalg(&mut module)?;
        case.raise(&mut module)?;
        module.verify()?;
        assert_eq!(
            (named_ops(&module), count_prefixed(&module, "linalg.")),
            (named_ops(&named), 0),
            "{case:?}\n{module}"
        );
    }
    Ok(())
}

#[test]
fn an_op_is_still_raised_after_stock_clean_ups() -> Result<()> {
    let (context, mut missed) = (context(), Vec::new());
    // With a size of one, constants fold into the formula.
    for case in cases(20, false).filter(|case| !case.sizes.contains(&1) && case.eps != 0.0) {
        let mut module = case.named(&context)?;
        lower_to_linalg(&mut module)?;
        module.run_passes("canonicalize,cse")?;
        case.raise(&mut module)?;
        missed.extend(
            (count_prefixed(&module, "linalg.") > 0).then(|| format!("{case:?}\n{module}")),
        );
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    Ok(())
}

/// Each valid module that differs from `text` by one of `changes`, at one place.
fn perturbed<'c>(context: &'c Context, text: &str, changes: &[(&str, &str)]) -> Vec<Module<'c>> {
    let places = changes.iter().flat_map(|&(from, to)| {
        text.match_indices(from)
            .map(move |(place, _)| (place, from, to))
    });
    let change = |(place, from, to): (usize, &str, &str)| {
        Module::parse(
            context,
            &[&text[..place], to, &text[place + from.len()..]].concat(),
        )
        .ok()
    };
    places.filter_map(change).collect()
}

/// Changes that no attribute or operand can make up for.
const FAULTS: [(&str, &str); 12] = [
    ("arith.addf", "arith.subf"),
    ("arith.addi %out", "arith.subi %out"),
    ("arith.mulf", "arith.divf"),
    ("arith.divf", "arith.mulf"),
    ("arith.maximumf", "arith.maxnumf"),
    ("arith.maxsi", "arith.maxui"),
    ("arith.sitofp %in", "arith.uitofp %in"),
    ("math.exp", "math.exp2"),
    ("math.rsqrt", "math.sqrt"),
    ("0xFF800000", "0xFF7FFFFF"),
    ("\"reduction\"", "\"parallel\""),
    ("\"parallel\"", "\"reduction\""),
];

#[test]
fn a_perturbed_generic_is_not_raised() -> Result<()> {
    let (context, mut tried) = (context(), 0);
    for case in cases(10, false).filter(|case| !case.sizes.contains(&1) && case.steps[0] > 1) {
        let mut lowered = case.named(&context)?;
        lower_to_linalg(&mut lowered)?;
        let whole = case.raise(&mut lowered.clone())?;
        for mut module in perturbed(&context, &lowered.to_string(), &FAULTS) {
            let text = module.to_string();
            assert!(case.raise(&mut module)? < whole, "{case:?}\n{text}");
            tried += 1;
        }
    }
    assert!(tried > 30, "{tried}");
    Ok(())
}

#[test]
fn whatever_is_raised_gives_the_same_numbers() -> Result<()> {
    // Some of these give the same op on other operands or attributes, and some give another.
    let changes = [
        ("-> (d0, d1)", "-> (d1, d0)"),
        ("-> (d0, d2)", "-> (d2, d0)"),
        ("-> (d1)", "-> (d0)"),
        ("-> (d0)", "-> (d1)"),
        ("d0 * 2", "d0"),
        ("d0 * 3", "d0 * 2"),
        ("d1 * 2", "d1"),
        ("d1 * 3", "d1 * 2"),
        (" + d1", " + d1 + 1"),
        ("0.000000e+00", "1.000000e+00"),
        ("e-01", "e-02"),
        ("%out, %", "%in, %"),
        ("%arg0", "%arg1"),
        ("cmpi slt", "cmpi sle"),
        ("cmpi ult", "cmpi ule"),
        ("cmpf ogt", "cmpf oge"),
    ];
    let (context, mut compared) = (context(), 0);
    for case in cases(4, true) {
        let mut lowered = case.named(&context)?;
        lower_to_linalg(&mut lowered)?;
        let mut pairs = Vec::new();
        for module in perturbed(&context, &lowered.to_string(), &changes) {
            let mut raised = module.clone();
            if case.raise(&mut raised)? > 0 {
                pairs.push((module, raised));
            }
        }
        // Compiling is slow, so each case runs two of them at most.
        let first = case.choice.index(pairs.len().max(1));
        for (module, raised) in pairs.iter().cycle().skip(first).take(pairs.len().min(2)) {
            let Some(expected) = case.run(module) else {
                continue;
            };
            let mut raised = raised.clone();
            lower_to_linalg(&mut raised)?;
            assert_eq!(
                case.run(&raised),
                Some(expected),
                "{case:?}\n{module}\n{raised}"
            );
            compared += 1;
        }
    }
    assert!(compared >= 4, "{compared}");
    Ok(())
}
