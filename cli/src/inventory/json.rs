//! Inventories as JSON.

use opsmith_transforms::inventory::{Configuration, Cost, Counts, Inventory, ValueSummary};
use serde_json::{Map, Value, json};

pub fn file(source: &str, inventory: &Inventory) -> Value {
    let pairs = inventory.configurations.iter().zip(inventory.costs());
    json!({
        "source": source,
        "instances": inventory.counts.instances(),
        "ops": ops(&inventory.counts),
        "configurations": Value::from_iter(pairs.map(configuration)),
    })
}

pub fn directory(name: &str, all: &Counts, files: Vec<Value>, failed: &[String]) -> Value {
    json!({
        "directory": name,
        "instances": all.instances(),
        "ops": ops(all),
        "files": Value::Array(files),
        "failed": failed,
    })
}

fn ops(counts: &Counts) -> Value {
    let row = |(op, instances)| json!({ "op": op, "instances": instances });
    counts.descending().into_iter().map(row).collect()
}

fn configuration((each, cost): (&Configuration, Cost)) -> Value {
    let attributes = each.attributes.iter().cloned();
    let operand = |operand: &ValueSummary| {
        let mut fields = summary(operand);
        fields["constant"] = operand.is_constant.into();
        fields
    };
    json!({
        "op": each.op,
        "function": each.problem.is_none().then_some(&each.function),
        "instances": each.instances,
        "attributes": Map::from_iter(attributes.map(|(name, text)| (name, text.into()))),
        "operands": Value::from_iter(each.operands.iter().map(operand)),
        "results": Value::from_iter(each.results.iter().map(summary)),
        "operations": cost.operations,
        "bytes": cost.bytes,
    })
}

fn summary(value: &ValueSummary) -> Value {
    json!({ "type": value.r#type, "element": value.element, "shape": value.shape })
}
