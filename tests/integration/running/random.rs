//! Random generics give the same on the default path as in plain loops.
//!
//! The data are small integers, so that a sum is exact in any order.

use super::vector_targets;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Native};
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::fmt::Debug;

const CASES: u64 = 14;
const MOST_POINTS: usize = 400_000;

#[derive(Clone, Copy, Debug)]
enum Subscript {
    Plain,
    Absent,
    Strided,
    Quotient,
    Remainder,
    /// This loop plus the next, as in a convolution.
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reduction {
    Sum,
    Max,
    UnsignedMax,
    Argmax,
}

/// A read inside the body.
#[derive(Clone, Copy, Debug)]
enum Lookup {
    None,
    Gather,
    Padded,
}

#[derive(Clone, Debug)]
struct Loop {
    extent: usize,
    dynamic: bool,
    reduces: bool,
    /// How each of the two inputs uses it.
    subscripts: [Subscript; 2],
    /// Sorting by these orders the dimensions of the inputs and of the output.
    ranks: [u8; 3],
}

#[derive(Clone, Debug)]
struct Case {
    loops: Vec<Loop>,
    reduction: Reduction,
    lookup: Lookup,
    /// Whether the first input comes from an elementwise op.
    chained: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    use Subscript::*;
    let extent = prop_oneof![1 => Just(0), 40 => select(&[1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 130, 301][..])];
    let subscript = || prop_oneof![5 => Just(Plain), 3 => Just(Absent), 3 => select(&[Strided, Quotient, Remainder, Window][..])];
    let one_loop = (
        extent,
        any::<(bool, bool, [u8; 3])>(),
        [subscript(), subscript()],
    )
        .prop_map(|(extent, (dynamic, reduces, ranks), subscripts)| Loop {
            extent,
            dynamic,
            reduces,
            subscripts,
            ranks,
        });
    let reduction = select(
        &[
            Reduction::Sum,
            Reduction::Sum,
            Reduction::Max,
            Reduction::UnsignedMax,
            Reduction::Argmax,
        ][..],
    );
    let lookup = select(&[Lookup::None, Lookup::None, Lookup::Gather, Lookup::Padded][..]);
    (vec(one_loop, 1..5), reduction, lookup, any::<bool>())
        .prop_map(|(mut loops, reduction, lookup, chained)| {
            // Something must give a reduction its extent.
            for each in loops
                .iter_mut()
                .filter(|each| each.reduces && !matches!(each.subscripts[0], Plain))
            {
                each.subscripts[1] = Plain;
            }
            Case {
                loops,
                reduction,
                lookup,
                chained,
            }
        })
        .prop_filter("too many points", |case| {
            case.loops
                .iter()
                .map(|each| each.extent.max(1))
                .product::<usize>()
                <= MOST_POINTS
        })
}

impl Case {
    /// The subscript, size and dynamism of each dimension of an operand. The third is the output.
    fn dimensions(&self, operand: usize) -> Vec<(String, usize, bool)> {
        let mut order: Vec<_> = self.loops.iter().enumerate().collect();
        order.sort_by_key(|(_, each)| each.ranks[operand]);
        let dimension = |(index, each): (usize, &Loop)| {
            let (extent, next) = (each.extent, (index + 1) % self.loops.len());
            let in_output = if each.reduces {
                Subscript::Absent
            } else {
                Subscript::Plain
            };
            let (text, size) = match each.subscripts.get(operand).unwrap_or(&in_output) {
                Subscript::Absent => return None,
                Subscript::Plain => (format!("d{index}"), extent),
                // MLIR's verifier takes the last index of an empty static loop to be -1.
                _ if self
                    .loops
                    .iter()
                    .any(|each| each.extent == 0 && !each.dynamic) =>
                {
                    return None;
                }
                Subscript::Strided => (format!("2 * d{index} + 1"), 2 * extent),
                Subscript::Quotient => (format!("d{index} floordiv 3"), extent.div_ceil(3)),
                Subscript::Remainder => (format!("d{index} mod 5"), 5),
                Subscript::Window => (
                    format!("d{index} + d{next}"),
                    extent + self.loops[next].extent,
                ),
            };
            Some((text, size, each.dynamic))
        };
        order.into_iter().filter_map(dimension).collect()
    }

    fn function(&self, name: &str, element: &str) -> String {
        let tensor = |operand, element: &str| {
            let size = |(_, size, dynamic): (_, usize, _)| {
                if dynamic {
                    "?x".into()
                } else {
                    format!("{size}x")
                }
            };
            format!(
                "tensor<{}{element}>",
                self.dimensions(operand)
                    .into_iter()
                    .map(size)
                    .collect::<String>()
            )
        };
        let ([a, b, c], places) = (
            [0, 1, 2].map(|operand| tensor(operand, element)),
            tensor(2, "i32"),
        );
        let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
        let indices = list(&mut (0..self.loops.len()).map(|index| format!("d{index}")));
        let map = |operand| {
            format!(
                "affine_map<({indices}) -> ({})>",
                list(&mut self.dimensions(operand).into_iter().map(|(text, ..)| text))
            )
        };
        let kinds = list(&mut self.loops.iter().map(|each| {
            if each.reduces {
                "\"reduction\""
            } else {
                "\"parallel\""
            }
            .into()
        }));
        let is_float = element.contains('f');
        let (add, multiply, greater) = if is_float {
            ("addf", "mulf", "cmpf ogt")
        } else {
            ("addi", "muli", "cmpi sgt")
        };
        let combine = match self.reduction {
            // Half-precision sums are not exact.
            Reduction::Sum if !element.ends_with("f16") => add,
            _ if is_float => "maximumf",
            Reduction::UnsignedMax => "maxui",
            _ => "maxsi",
        };
        let lookup = match self.lookup {
            Lookup::None => format!("%v = arith.{multiply} %x, %y : {element}"),
            Lookup::Gather => format!(
                "%at = affine.apply affine_map<(i, j) -> ((i * 7 + j) mod 11)>(%first, %last)
                 %w = tensor.extract %table[%at] : tensor<11x{element}>
                 %u = arith.{multiply} %x, %y : {element}
                 %v = arith.{add} %u, %w : {element}"
            ),
            Lookup::Padded => format!(
                "%at = affine.apply affine_map<(i, j) -> (i + j - 2)>(%first, %last)
                 %size = arith.constant 11 : index
                 %inside = arith.cmpi ult, %at, %size : index
                 %w = scf.if %inside -> {element} {{
                   %read = tensor.extract %table[%at] : tensor<11x{element}>
                   scf.yield %read : {element}
                 }} else {{
                   scf.yield %y : {element}
                 }}
                 %v = arith.{multiply} %x, %w : {element}"
            ),
        };
        let (last, input) = (
            self.loops.len() - 1,
            if self.chained { "%doubled" } else { "%a" },
        );
        let (maps, result) = (
            list(&mut [0, 1, 2, 2].into_iter().map(map)),
            if self.reduction == Reduction::Argmax {
                "%r#1"
            } else {
                "%places"
            },
        );
        let op = match self.reduction {
            Reduction::Argmax => format!(
                "%r:2 = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} ins({input}, %b : {a}, {b}) outs(%c, %places : {c}, {places}) {{
                 ^bb0(%x: {element}, %y: {element}, %old: {element}, %place: i32):"
            ),
            _ => format!(
                "%r:1 = linalg.generic {{indexing_maps = [{}], iterator_types = [{kinds}]}} ins({input}, %b : {a}, {b}) outs(%c : {c}) {{
                 ^bb0(%x: {element}, %y: {element}, %old: {element}):",
                list(&mut (0..3).map(map))
            ),
        };
        let end = match self.reduction {
            Reduction::Argmax => format!(
                "%better = arith.{greater}, %v, %old : {element}
                 %here = arith.index_cast %last : index to i32
                 %best = arith.select %better, %here, %place : i32
                 linalg.yield %new, %best : {element}, i32 }} -> ({c}, {places})"
            ),
            _ => format!("linalg.yield %new : {element} }} -> {c}"),
        };
        format!(
            "func.func @{name}(%a: {a}, %b: {b}, %c: {c}, %table: tensor<11x{element}>, %places: {places}) -> ({c}, {places}) {{
               %doubled = arith.{add} %a, %a : {a}
               {op}
                 %first = linalg.index 0 : index
                 %last = linalg.index {last} : index
                 {lookup}
                 %new = arith.{combine} %old, %v : {element}
               {end}
               return %r#0, {result} : {c}, {places}
             }}\n"
        )
    }
}

/// Puts all the cases in one module, since a compilation has a fixed cost.
fn agree<T: Native + PartialEq + Debug>(seed: u64, from: fn(i8) -> T) {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    });
    let cases: Vec<_> = (0..CASES)
        .map(|position| {
            (
                format!("f{position}"),
                cases().new_tree(&mut runner).unwrap().current(),
            )
        })
        .collect();
    let text = |(name, case): &(String, Case)| case.function(name, T::ELEMENT.mlir_name());
    let context = Context::new();
    let module = Module::parse(&context, &cases.iter().map(text).collect::<String>()).unwrap();
    let plain = Program::compile(&module, &Target::host().plain_loops()).unwrap();
    let programs = vector_targets().map(|target| Program::compile(&module, &target).unwrap());
    let mut state = seed;
    let mut data = |shape: Vec<usize>| {
        ArrayD::from_shape_simple_fn(shape, || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            from(((state >> 33) % 7) as i8 - 3)
        })
    };
    for named @ (name, case) in &cases {
        let shape = |operand| {
            case.dimensions(operand)
                .into_iter()
                .map(|(_, size, _)| size)
                .collect::<Vec<_>>()
        };
        let (arrays, places) = (
            [shape(0), shape(1), shape(2), vec![11]].map(&mut data),
            ArrayD::from_elem(shape(2), -1),
        );
        let call = |program: &Program| -> (ArrayD<T>, ArrayD<i32>) {
            let arguments: Vec<Argument> = arrays
                .iter()
                .map(Into::into)
                .chain([(&places).into()])
                .collect();
            program.call(name, arguments).unwrap()
        };
        let expected = call(&plain);
        for (position, program) in programs.iter().enumerate() {
            assert!(
                call(program) == expected,
                "target {position}: {case:?}\n{}",
                text(named)
            );
        }
    }
}

#[test]
fn floats() {
    agree(1, f32::from);
    agree(2, f32::from);
    agree(3, f64::from);
}

#[test]
fn half_floats() {
    agree(4, f16::from);
    agree(5, bf16::from);
}

#[test]
fn integers() {
    agree(6, |value| value);
    agree(7, i16::from);
    agree(8, i32::from);
    agree(9, i64::from);
}
