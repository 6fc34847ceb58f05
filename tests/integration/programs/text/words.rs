//! How MLIR spells types, numbers, subscripts and arithmetic.

use crate::programs::tree::{Binary, Container, Element, Sign, Static, Subscript, Type, Value};
use std::fmt::{Display, Formatter, Result};

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub fn types(values: &[Value]) -> String {
    list(values.iter().map(|value| &value.of))
}

/// As in `%a, %b : i32, f32`, or nothing.
pub fn typed(values: &[Value]) -> String {
    match values {
        [] => String::new(),
        _ => format!("{} : {}", list(values), types(values)),
    }
}

/// As in `%a: i32, %b: f32`.
pub fn parameters(values: &[Value]) -> String {
    list(values.iter().map(|value| format!("{value}: {}", value.of)))
}

/// The numbers, with the next of `dynamic` for each that is missing.
pub fn mixed<'a>(numbers: &[Static], dynamic: &mut impl Iterator<Item = &'a Value>) -> String {
    let item = |number: &Static| match number {
        Some(number) => number.to_string(),
        None => dynamic.next().unwrap().to_string(),
    };
    format!("[{}]", list(numbers.iter().map(item)))
}

fn or_unknown(number: &Static) -> String {
    number.map_or("?".into(), |number| number.to_string())
}

pub fn literal(element: Element, sizes: &[Static], numbers: &[i64]) -> String {
    match (sizes, element) {
        ([_, ..], _) if numbers.is_empty() => String::new(),
        ([size, inner @ ..], _) => {
            let rows = numbers.chunks(numbers.len() / size.unwrap() as usize);
            format!("[{}]", list(rows.map(|row| literal(element, inner, row))))
        }
        ([], Element::I1) => (numbers[0] != 0).to_string(),
        ([], Element::F32) => format!("{}.0", numbers[0]),
        ([], _) => numbers[0].to_string(),
    }
}

pub fn binary(binary: Binary, element: Element) -> &'static str {
    let (integer, float) = match binary {
        Binary::Add => ("addi", "addf"),
        Binary::Subtract => ("subi", "subf"),
        Binary::Multiply => ("muli", "mulf"),
        Binary::Maximum => ("maxsi", "maximumf"),
        Binary::Minimum => ("minsi", "minimumf"),
        Binary::Equal => ("cmpi eq,", "cmpf oeq,"),
        Binary::Less => ("cmpi slt,", "cmpf olt,"),
        Binary::UnsignedMaximum => return "maxui",
        Binary::UnsignedMinimum => return "minui",
        Binary::UnsignedRemainder => return "remui",
        Binary::UnsignedLess => return "cmpi ult,",
        Binary::Quotient => return "divsi",
        Binary::FloorQuotient => return "floordivsi",
        Binary::CeilingQuotient => return "ceildivsi",
        Binary::Remainder => return "remsi",
        Binary::UnsignedQuotient => return "divui",
        Binary::ShiftLeft => return "shli",
        Binary::ShiftRight => return "shrsi",
        Binary::UnsignedShiftRight => return "shrui",
        Binary::And => return "andi",
        Binary::Or => return "ori",
        Binary::Xor => return "xori",
    };
    match element {
        Element::F32 => float,
        _ => integer,
    }
}

pub fn conversion(sign: Sign, from: Element, to: Element) -> &'static str {
    let (signed, unsigned) = match (from, to) {
        (Element::F32, _) => return "fptosi",
        (_, Element::F32) => ("sitofp", "uitofp"),
        (Element::Index, _) | (_, Element::Index) => ("index_cast", "index_castui"),
        _ if from.bits() < to.bits() => ("extsi", "extui"),
        _ => return "trunci",
    };
    match sign {
        Sign::Signed => signed,
        Sign::Unsigned => unsigned,
    }
}

impl Display for Element {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Type {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        let sizes = String::from_iter(self.shape.iter().map(|size| or_unknown(size) + "x"));
        let element = self.element;
        match &self.container {
            Container::Scalar => write!(formatter, "{element}"),
            Container::Tensor => write!(formatter, "tensor<{sizes}{element}>"),
            Container::Memref(None) => write!(formatter, "memref<{sizes}{element}>"),
            Container::Memref(Some(layout)) => write!(
                formatter,
                "memref<{sizes}{element}, strided<[{}], offset: {}>>",
                list(layout.strides.iter().map(or_unknown)),
                or_unknown(&layout.offset)
            ),
        }
    }
}

impl Display for Value {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        write!(formatter, "%v{}", self.id)
    }
}

impl Display for Subscript {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        match self {
            Self::Loop(index) => write!(formatter, "d{index}"),
            Self::Sum(terms, constant) => {
                for (index, factor) in terms {
                    write!(formatter, "d{index} * {factor} + ")?;
                }
                write!(formatter, "{constant}")
            }
            Self::Quotient(index, divisor) => write!(formatter, "d{index} floordiv {divisor}"),
            Self::Remainder(index, divisor) => write!(formatter, "d{index} mod {divisor}"),
        }
    }
}
