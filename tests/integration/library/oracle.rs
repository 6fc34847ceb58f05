//! Compares each op of the table with stock MLIR: its maps, its numbers and what it matches.

use super::table::{Case, Family, cases, size};
use crate::support::stock;
use opsmith::model::{Container, Element};
use opsmith::ndarray::{ArrayD, IxDyn};
use opsmith::prelude::*;
use opsmith::{Argument, Generic, Native};
use std::fmt::Debug;

/// The types of the operands, if the op takes these element types.
fn types(case: &Case, from: Element, to: Element, container: Container) -> Option<Vec<Type>> {
    let is_taken = match case.family {
        Family::Float => from == to && to.is_float(),
        Family::Integer => from == to && to.is_integer(),
        Family::Same => from == to && !to.is_complex(),
        Family::Converting => {
            let is_ordered =
                ["_max", "_min", "_q", "quantized"].map(|part| case.name.contains(part));
            !(to.is_complex() && is_ordered.contains(&true))
        }
        Family::ConvertingIntegers => to.is_integer(),
    };
    let words: Vec<_> = case.operands.split(' ').collect();
    let operand = |(position, word): (usize, &&str)| {
        let (container, element, letters) = match word.split_at(1) {
            ("$", name) => (
                Container::Scalar,
                Element::from_name(name).unwrap_or(from),
                "",
            ),
            ("?", letters) => (container, Element::Bool, letters),
            _ if position + 1 == words.len() => (container, to, *word),
            _ => (container, from, *word),
        };
        let shape = letters
            .trim_matches('-')
            .chars()
            .map(|letter| Some(size(letter)))
            .collect();
        Type {
            container,
            element,
            shape,
        }
    };
    is_taken.then(|| words.iter().enumerate().map(operand).collect())
}

/// A function of the stock op, as a user would write it.
fn text(name: &str, case: &Case, types: &[Type]) -> String {
    let names: Vec<_> = (0..types.len())
        .map(|position| format!("%x{position}"))
        .collect();
    let spelt: Vec<_> = types
        .iter()
        .map(|of| {
            of.to_string()
                .replace(of.element.name(), of.element.mlir_name())
        })
        .collect();
    let parameters: Vec<_> = names
        .iter()
        .zip(&spelt)
        .map(|(name, of)| format!("{name}: {of}"))
        .collect();
    let last = types.len() - 1;
    let operands = format!(
        "ins({} : {}) outs({} : {})",
        names[..last].join(", "),
        spelt[..last].join(", "),
        names[last],
        spelt[last]
    );
    let (parameters, result) = (parameters.join(", "), &spelt[last]);
    let op = format!(
        "linalg.{} {}",
        case.name,
        case.syntax.replace('@', &operands)
    );
    match types[last].container {
        Container::MemRef => format!(
            "func.func @{name}({parameters}) {{\n{}\nreturn }}\n",
            op.replace("-> !", "")
        ),
        _ => format!(
            "func.func @{name}({parameters}) -> {result} {{\n%r = {}\nreturn %r : {result} }}\n",
            op.replace('!', result)
        ),
    }
}

/// One function for each op, in each form.
struct Forms<'c> {
    rows: Vec<(String, Case, Vec<Type>)>,
    written: Module<'c>,
    generalised: Module<'c>,
    generic: Module<'c>,
    named: Module<'c>,
}

impl<'c> Forms<'c> {
    fn new(context: &'c Context, types: impl Fn(&Case) -> Option<Vec<Type>>) -> Self {
        let row = |(number, case): (usize, Case)| {
            let types = types(&case)?;
            Some((format!("{}_{number}", case.name), case, types))
        };
        let rows: Vec<_> = cases().into_iter().enumerate().filter_map(row).collect();
        let source: String = rows
            .iter()
            .map(|(name, case, types)| text(name, case, types))
            .collect();
        let [generic, named] = [false, true].map(|is_named| {
            let mut module = Module::new(context);
            for (name, case, types) in &rows {
                module
                    .variadic_func(name, types, |f, operands| {
                        let result = (case.emit)(f, operands, is_named)?;
                        Ok(result
                            .type_ref()
                            .is_tensor()
                            .then_some(result)
                            .into_iter()
                            .collect())
                    })
                    .unwrap();
            }
            module
        });
        // Stock MLIR reads the named form back, which gives each op MLIR's own body.
        let parse = |arguments, text: &str| {
            Module::parse(context, &stock("mlir-opt", arguments, text)).unwrap()
        };
        Self {
            written: Module::parse(context, &source).unwrap(),
            generalised: parse(&["--linalg-generalize-named-ops"], &source),
            named: parse(&[], &named.to_string()),
            generic,
            rows,
        }
    }

    /// What `look` says of the structured op of each function.
    fn each<T>(&self, module: &Module, look: impl for<'f> Fn(&Case, Generic<'f>) -> T) -> Vec<T> {
        module.read(|body| {
            let ops: Vec<_> = body
                .ops()
                .flat_map(Op::walk)
                .filter_map(Generic::read)
                .collect();
            assert_eq!(ops.len(), self.rows.len());
            self.rows
                .iter()
                .zip(ops)
                .map(|((_, case, _), op)| look(case, op))
                .collect()
        })
    }

    fn assert_all(&self, what: &str, holds: impl IntoIterator<Item = bool>) {
        let failed = self.rows.iter().zip(holds).filter(|(_, holds)| !holds);
        let failed: Vec<_> = failed.map(|((name, ..), _)| name).collect();
        assert!(failed.is_empty(), "{what}: {failed:?}");
    }

    fn check_structure(&self) {
        let [expected, found] = [&self.generalised, &self.generic].map(|module| {
            self.each(module, |_, generic| {
                ["indexing_maps", "iterator_types"]
                    .map(|name| generic.op.attribute(name).unwrap().to_string())
            })
        });
        self.assert_all(
            "maps",
            expected
                .iter()
                .zip(&found)
                .map(|(expected, found)| expected == found),
        );
        let names = self.each(&self.named, |case, generic| {
            generic.op.name() == format!("linalg.{}", case.name)
        });
        self.assert_all("names", names);
        for (form, module) in [
            ("written", &self.written),
            ("generalised", &self.generalised),
            ("generic", &self.generic),
            ("named", &self.named),
        ] {
            let matches = self.each(module, |case, generic| (case.matches)(generic.op));
            self.assert_all(&format!("matching the {form} form"), matches);
        }
    }

    fn check_numbers<T: Native + Debug>(&self) {
        let target = Target::host().plain_loops();
        let programs =
            [&self.written, &self.generic].map(|module| Program::compile(module, &target).unwrap());
        let agrees = |(name, _, types): &(String, Case, Vec<Type>)| {
            let data: Vec<_> = types.iter().enumerate().map(data).collect();
            let [expected, found] = programs.each_ref().map(|program| {
                let arguments: Vec<_> = data.iter().map(|each| each.argument()).collect();
                let result: ArrayD<T> = program.call(name, arguments).unwrap();
                // As text, NaN equals itself and the two zeros differ.
                format!("{:?}", result.iter().collect::<Vec<_>>())
            });
            expected == found
        };
        self.assert_all("numbers", self.rows.iter().map(agrees));
    }
}

trait Data {
    fn argument(&self) -> Argument<'_>;
}

impl<T: Native> Data for ArrayD<T> {
    fn argument(&self) -> Argument<'_> {
        self.into()
    }
}

/// Numbers of both signs, none of them zero, that differ from one operand to the next.
fn data((operand, of): (usize, &Type)) -> Box<dyn Data> {
    let shape: Vec<_> = of.shape.iter().flatten().copied().collect();
    let mut state = 7 + 1000 * operand as u32;
    let whole = ArrayD::from_shape_simple_fn(IxDyn(&shape), || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((state >> 24) as i8 / 4) | 1
    });
    let real = whole.mapv(|whole| f32::from(whole) / 8.0);
    match of.element {
        Element::Bool => Box::new(whole.mapv(|whole| whole > 0)),
        Element::I8 => Box::new(whole),
        Element::I32 => Box::new(whole.mapv(i32::from)),
        Element::F16 => Box::new(real.mapv(f16::from_f32)),
        Element::F32 => Box::new(real),
        Element::F64 => Box::new(real.mapv(f64::from)),
        Element::Complex32 => Box::new(real.mapv(|real| Complex32::new(real, 1.0 - real))),
        other => panic!("no data for {other}"),
    }
}

fn check<From: Native, To: Native + Debug>() {
    let context = Context::new();
    let forms = Forms::new(&context, |case| {
        types(case, From::ELEMENT, To::ELEMENT, Container::Tensor)
    });
    forms.check_structure();
    forms.check_numbers::<To>();
}

#[test]
fn the_table_has_every_op() {
    let names: std::collections::BTreeSet<_> = cases().iter().map(|case| case.name).collect();
    assert_eq!(names.len(), 81 + 7);
}

#[test]
fn on_f32() {
    check::<f32, f32>();
}

#[test]
fn on_i8() {
    check::<i8, i8>();
}

#[test]
fn from_i8_to_i32() {
    check::<i8, i32>();
}

#[test]
fn from_f16_to_f64() {
    check::<f16, f64>();
}

#[test]
fn from_i8_to_f32() {
    check::<i8, f32>();
}

#[test]
fn on_complex_numbers() {
    check::<Complex32, Complex32>();
}

#[test]
fn on_memrefs() {
    let context = Context::new();
    Forms::new(&context, |case| {
        types(case, Element::F64, Element::F64, Container::MemRef)
    })
    .check_structure();
}

#[test]
fn with_dynamic_sizes() {
    let context = Context::new();
    let forms = Forms::new(&context, |case| {
        let mut types = types(case, Element::F32, Element::F32, Container::Tensor)?;
        types.iter_mut().for_each(|of| of.shape.fill(None));
        Some(types)
    });
    forms.check_structure();
}
