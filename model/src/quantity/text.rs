//! Quantities as text, for messages and for MLIR's affine maps.

use super::{Operator, Quantity, Step, Variable};

impl Quantity {
    /// Writes it as Rust, with `name` for each unknown.
    pub(crate) fn to_rust(&self, name: impl Fn(Variable) -> String) -> String {
        self.write(name, ["/", "%"])
    }

    /// Writes an `affine_map` over `loops` dimensions. Its results must hold only indices, and sizes,
    /// which become its symbols.
    pub fn affine_map(loops: usize, results: &[Self]) -> String {
        let name = |variable| match variable {
            Variable::Index(index) => format!("d{index}"),
            Variable::Size(size) => format!("s{size}"),
            other => format!("{other:?}"),
        };
        let list = |count, variable: fn(usize) -> Variable| {
            Vec::from_iter((0..count).map(variable).map(name)).join(", ")
        };
        let sizes =
            results
                .iter()
                .flat_map(Self::variables)
                .filter_map(|variable| match variable {
                    Variable::Size(size) => Some(size),
                    _ => None,
                });
        let symbols = sizes
            .max()
            .map(|last| format!("[{}]", list(last + 1, Variable::Size)));
        let results: Vec<_> = results
            .iter()
            .map(|result| result.write(name, ["floordiv", "mod"]))
            .collect();
        format!(
            "affine_map<({}){} -> ({})>",
            list(loops, Variable::Index),
            symbols.unwrap_or_default(),
            results.join(", ")
        )
    }

    fn write(&self, name: impl Fn(Variable) -> String, [divide, remainder]: [&str; 2]) -> String {
        // The number says how tightly the text binds: 0 for a sum, 1 for a product, 2 for a leaf.
        let wrap = |(text, binds): (String, u8), least| {
            if binds < least {
                format!("({text})")
            } else {
                text
            }
        };
        let product =
            |left, symbol, right| (format!("{} {symbol} {}", wrap(left, 1), wrap(right, 2)), 1);
        let written = self.fold(&mut |step: Step<(String, u8)>| match step {
            Step::Constant(value) => (value.to_string(), 2),
            Step::Variable(variable) => (name(variable), 2),
            Step::Apply(Operator::Add, (left, _), (right, _)) => match right.strip_prefix('-') {
                Some(negated) => (format!("{left} - {negated}"), 0),
                None => (format!("{left} + {right}"), 0),
            },
            Step::Apply(Operator::Mul, left, right) if right.0 == "-1" => {
                (format!("-{}", wrap(left, 2)), 0)
            }
            Step::Apply(Operator::Mul, left, right) => product(left, "*", right),
            Step::Apply(Operator::FloorDiv, left, right) => product(left, divide, right),
            Step::Apply(Operator::Mod, left, right) => product(left, remainder, right),
            Step::Apply(Operator::Min, left, right) => (format!("min({}, {})", left.0, right.0), 2),
            Step::Apply(Operator::Max, left, right) => (format!("max({}, {})", left.0, right.0), 2),
        });
        written.0
    }
}
