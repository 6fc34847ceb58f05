//! Emits a formula as the stock op that it is attached to.
//!
//! A named op prints without its body and gets MLIR's own when it is parsed again. So the first
//! emission of each plan makes that round trip, and refuses if the op would change its meaning.

mod spelling;

use super::{Emitter, mistake};
use crate::Result;
use crate::ir::{Module, NewOp, Op, Value};
use opsmith_model::ScalarOp;
use opsmith_model::plan::{Generic, Plan, PlannedOp};
use spelling::Spelling;

impl<'a, 'f> Emitter<'a, 'f> {
    pub(super) fn stock_op(&self, plan: &Plan) -> Result<&'a str> {
        let Some(name) = &self.declaration.stock else {
            return mistake(
                "it has no stock op to be named after; declare one with `#[op(stock = \"..\")]`",
            );
        };
        match plan
            .steps
            .iter()
            .filter(|step| matches!(step, PlannedOp::Generic(_)))
            .count()
        {
            0 | 1 => Ok(name),
            _ => mistake(format!(
                "its formula is more than one generic, so it cannot be `{name}`"
            )),
        }
    }

    pub(super) fn new_stock_op(
        &self,
        plan: &Plan,
        generic: &Generic,
        name: &'a str,
    ) -> Result<NewOp<'_, 'f>> {
        let mut op = self.builder.op(name);
        for (name, text) in Spelling::new(self.declaration, plan, generic, name)?.attributes {
            op = op.attribute(name, self.builder.parse_attribute(&text)?);
        }
        Ok(op)
    }

    pub(super) fn compare_with_stock(
        &self,
        plan: &Plan,
        generic: &Generic,
        op: Op<'f>,
    ) -> Result<()> {
        let compare = || {
            self.stock_difference(plan, generic, op)
                .unwrap_or_else(|error| Some(error.message().to_owned()))
        };
        let difference = match op.name() {
            // These verify only if the same sizes are static on both sides, which no plan records.
            "linalg.transpose" | "linalg.broadcast" => &compare(),
            _ => plan.stock_difference.get_or_init(compare),
        };
        match difference {
            Some(difference) => mistake(format!(
                "`{}` does not compute this formula at these types: {difference}; emit the generic form",
                op.name()
            )),
            None => Ok(()),
        }
    }

    fn stock_difference(
        &self,
        plan: &Plan,
        generic: &Generic,
        op: Op<'f>,
    ) -> Result<Option<String>> {
        let context = self.builder.context();
        let operands = op.operands();
        let names: Vec<_> = (0..operands.len())
            .map(|position| format!("%a{position}"))
            .collect();
        let types: Vec<_> = operands
            .iter()
            .map(|operand| operand.type_ref().to_string())
            .collect();
        let parameters: Vec<_> = names
            .iter()
            .zip(&types)
            .map(|(name, of)| format!("{name}: {of}"))
            .collect();
        let group = |range: std::ops::Range<usize>| {
            format!(
                "({} : {})",
                names[range.clone()].join(", "),
                types[range].join(", ")
            )
        };
        let stock = Spelling::new(self.declaration, plan, generic, op.name())?.text(
            &group(0..generic.inputs.len()),
            &group(generic.inputs.len()..operands.len()),
            op.results().next().map(Value::type_ref),
        );
        let parameters = parameters.join(", ");
        let text = match op.results().next().map(Value::type_ref) {
            Some(of) => {
                format!("func.func @f({parameters}) -> {of} {{ %r = {stock}\n return %r : {of} }}")
            }
            None => format!("func.func @f({parameters}) {{ {stock}\n return }}"),
        };
        let mut module = Module::parse(context, &text)?;
        module.run_passes("linalg-generalize-named-ops")?;
        let expected = [
            (
                "indexing maps",
                self.builder.parse_attribute(&generic.maps)?.to_string(),
            ),
            (
                "iterator types",
                self.builder
                    .parse_attribute(&generic.iterators)?
                    .to_string(),
            ),
            ("bodies", expression(op)),
        ];
        Ok(module.read(|body| {
            let stock = body
                .ops()
                .flat_map(Op::walk)
                .find(|op| op.name() == "linalg.generic");
            let found = stock.map(|stock| {
                let [maps, iterators] = ["indexing_maps", "iterator_types"].map(|name| {
                    stock
                        .attribute(name)
                        .map(|value| value.to_string())
                        .unwrap_or_default()
                });
                [maps, iterators, expression(stock)]
            });
            let differing = expected
                .into_iter()
                .zip(found.unwrap_or_default())
                .find(|((_, expected), found)| expected != found);
            differing
                .map(|((what, expected), found)| format!("the {what} are {found} and {expected}"))
        }))
    }
}

/// What the body of `op` yields, as text that does not depend on the order of its ops.
fn expression(op: Op) -> String {
    fn show(value: Value) -> String {
        let Some(op) = value.definition() else {
            return format!("%{}", value.position());
        };
        let mut operands: Vec<_> = op.operands().into_iter().map(show).collect();
        if op.scalar().is_some_and(ScalarOp::is_associative) {
            operands.sort();
        }
        operands.extend(
            ["value", "predicate", "dim"]
                .into_iter()
                .filter_map(|name| op.attribute(name))
                .map(|value| value.to_string()),
        );
        format!("{}({})", op.name(), operands.join(", "))
    }
    op.body(0)
        .and_then(|block| block.last())
        .into_iter()
        .flat_map(Op::operands)
        .map(show)
        .collect()
}
