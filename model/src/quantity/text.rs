//! Quantities as text, for messages.

use super::{Operator, Quantity, Step, Variable};

impl Quantity {
    /// Writes it as Rust, with `name` for each unknown.
    pub fn to_rust(&self, name: impl Fn(Variable) -> String) -> String {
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
            Step::Apply(Operator::FloorDiv, left, right) => product(left, "/", right),
            Step::Apply(Operator::Mod, left, right) => product(left, "%", right),
            Step::Apply(Operator::Min, left, right) => (format!("min({}, {})", left.0, right.0), 2),
            Step::Apply(Operator::Max, left, right) => (format!("max({}, {})", left.0, right.0), 2),
        });
        written.0
    }
}
