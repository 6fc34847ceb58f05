//! The text of types and scalar bodies.
//!
//! Bodies compute in `i32`, which wraps, and floats hold small whole numbers, so any order is exact.

use opsmith::half::{bf16, f16};

pub const ELEMENTS: [&str; 9] = ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];

/// A size, and whether the type leaves it dynamic.
pub type Dimension = (usize, bool);

#[derive(Clone)]
pub struct Tensor {
    pub name: String,
    pub shape: Vec<Dimension>,
    pub element: &'static str,
}

impl Tensor {
    pub fn r#type(&self) -> String {
        type_of(&self.shape, self.element)
    }
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

pub fn type_of(shape: &[Dimension], element: &str) -> String {
    let size = |&(size, is_dynamic): &Dimension| {
        if is_dynamic {
            "?x".into()
        } else {
            format!("{size}x")
        }
    };
    format!(
        "tensor<{}{element}>",
        shape.iter().map(size).collect::<String>()
    )
}

pub fn subscripts(loops: &[usize]) -> Vec<String> {
    loops.iter().map(|index| format!("d{index}")).collect()
}

/// The reassociation that makes two dimensions of `axis`.
pub fn groups(rank: usize, axis: usize) -> Vec<Vec<usize>> {
    let group = |index: usize| {
        Vec::from_iter(index + usize::from(index > axis)..=index + usize::from(index >= axis))
    };
    (0..rank).map(group).collect()
}

pub fn is_float(element: &str) -> bool {
    element.contains('f')
}

/// The bytes of one element of a constant, in hexadecimal.
pub fn digits(element: &str, bits: u64) -> String {
    let small = (bits % 8) as f32;
    let bytes = match element {
        "f16" => f16::from_f32(small).to_le_bytes().to_vec(),
        "bf16" => bf16::from_f32(small).to_le_bytes().to_vec(),
        "f32" => small.to_le_bytes().to_vec(),
        "f64" => f64::from(small).to_le_bytes().to_vec(),
        _ => bits.to_le_bytes()[..element[1..].parse::<usize>().unwrap() / 8].to_vec(),
    };
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Defines the `i32` called `word` from `value`.
pub fn to_word(word: &str, value: &str, element: &str) -> String {
    let op = match element {
        "i32" => "bitcast",
        "i64" => "trunci",
        _ if is_float(element) => "fptosi",
        _ => "extsi",
    };
    format!("{word} = arith.{op} {value} : {element} to i32 ")
}

/// Defines `value` from the `i32` called `word`.
pub fn from_word(value: &str, word: &str, element: &str) -> String {
    let op = match element {
        "i32" => "bitcast",
        "i64" => "extsi",
        _ if is_float(element) => {
            return format!(
                "{value}_low = arith.andi {word}, %seven : i32 {value} = arith.sitofp {value}_low : i32 to {element} "
            );
        }
        _ => "trunci",
    };
    format!("{value} = arith.{op} {word} : i32 to {element} ")
}

/// How an output takes in `%term`.
#[derive(Clone, Copy)]
pub enum Fold {
    Store,
    Sum,
    /// Of its products with `%x1`.
    Dot,
    Max,
    /// Its order matters.
    Alternate,
}

impl Fold {
    /// Defines `%new{output}` from `%old{output}`.
    pub fn text(self, output: usize, element: &str) -> String {
        let [old, new, term, factor, product] =
            ["old", "new", "term", "factor", "product"].map(|name| format!("%{name}{output}"));
        let [add, multiply, max, subtract] = match element {
            // Their sums would round.
            "f16" | "bf16" => ["maximumf", "mulf", "maxnumf", "subf"],
            "f32" | "f64" => ["addf", "mulf", "maximumf", "subf"],
            _ => ["addi", "muli", "maxsi", "subi"],
        };
        let apply = |result: &str, op: &str, left: &str, right: &str| {
            format!("{result} = arith.{op} {left}, {right} : {element} ")
        };
        let rest = match self {
            Self::Store => return from_word(&new, "%term", element),
            Self::Sum => apply(&new, add, &old, &term),
            Self::Dot => {
                from_word(&factor, "%x1", element)
                    + &apply(&product, multiply, &term, &factor)
                    + &apply(&new, add, &old, &product)
            }
            Self::Max => apply(&new, max, &old, &term),
            Self::Alternate => apply(&new, subtract, &term, &old),
        };
        from_word(&term, "%term", element) + &rest
    }
}
