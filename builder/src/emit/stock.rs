//! Emits a formula as the stock op that it is attached to.
//!
//! A named op prints without its body and gets MLIR's own when it is parsed again. So the first
//! emission of each plan makes that round trip, and refuses if the op would change its meaning.

mod spelling;

use super::{Emitter, mistake};
use crate::Result;
use crate::generic::STRUCTURE;
use crate::ir::{Module, NewOp, Op, Value};
use itertools::{Itertools, izip};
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
        let is_generic = |step: &&PlannedOp| matches!(step, PlannedOp::Generic(_));
        if plan.steps.iter().filter(is_generic).count() > 1 || !plan.is_structured() {
            return mistake(format!(
                "its formula is more than one generic, so it cannot be `{name}`"
            ));
        }
        Ok(name)
    }

    pub(super) fn new_stock_op(
        &self,
        plan: &Plan,
        generic: &Generic,
        name: &'a str,
    ) -> Result<NewOp<'_, 'f>> {
        let mut op = self.builder.op(name);
        for (name, value) in Spelling::new(self, plan, generic, name)?.attributes {
            op = op.attribute(name, value);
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
        let operands = op.operands();
        let name = |position| format!("%a{position}");
        let of = |position: usize| operands[position].type_ref();
        let group = |range: std::ops::Range<usize>| {
            let names = range.clone().map(name).join(", ");
            format!("({names} : {})", range.map(of).join(", "))
        };
        let (inputs, result) = (
            generic.inputs.len(),
            op.results().next().map(Value::type_ref),
        );
        let spelling = Spelling::new(self, plan, generic, op.name())?;
        let stock = spelling.text(&group(0..inputs), &group(inputs..operands.len()), result);
        let parameter = |position| format!("{}: {}", name(position), of(position));
        let parameters = (0..operands.len()).map(parameter).join(", ");
        let text = match result {
            Some(of) => {
                format!("func.func @f({parameters}) -> {of} {{ %r = {stock}\n return %r : {of} }}")
            }
            None => format!("func.func @f({parameters}) {{ {stock}\n return }}"),
        };
        let mut module = Module::parse(self.builder.context(), &text)?;
        module.run_passes("linalg-generalize-named-ops")?;
        let found = module.read(|body| {
            let mut ops = body.ops().flat_map(Op::walk);
            let stock = ops.find(|op| op.name() == "linalg.generic")?;
            let [maps, iterators, _] = STRUCTURE.map(|name| stock.attribute(name));
            Some([maps?.to_string(), iterators?.to_string(), expression(stock)])
        });
        let [maps, iterators, _] = self.structure(generic)?;
        let expected = [maps.to_string(), iterators.to_string(), expression(op)];
        let parts = ["indexing maps", "iterator types", "bodies"];
        for (what, found, expected) in izip!(parts, found.unwrap_or_default(), expected) {
            if found != expected {
                return Ok(Some(format!("the {what} are {found} and {expected}")));
            }
        }
        Ok(None)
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
        let attributes = ["value", "predicate", "dim"].map(|name| op.attribute(name));
        operands.extend(attributes.iter().flatten().map(ToString::to_string));
        format!("{}({})", op.name(), operands.join(", "))
    }
    let last = op.body(0).and_then(|block| block.last());
    last.into_iter().flat_map(Op::operands).map(show).collect()
}
