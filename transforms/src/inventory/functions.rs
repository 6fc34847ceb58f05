//! Makes a function of each configuration.

use super::key::{self, Group};
use super::symbols::Linker;
use super::{Configuration, Counts, Focus, ValueSummary};
use crate::stock::ops::captures;
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// A value that an op uses, and the constant op that gives it.
type Input<'f> = (Value<'f>, Option<Op<'f>>);

/// Moves all that the module holds into one op, which can later be erased whatever the uses are.
pub fn set_aside<'f>(builder: &Builder<'f>) -> Result<Op<'f>> {
    let body = builder.block()?;
    let ops: Vec<_> = body.ops().collect();
    let holder = builder.op("builtin.module").regions(1).build()?;
    let inside = builder.at_end(builder.add_block(holder, 0, &[])?);
    for op in ops {
        inside.move_here(op)?;
    }
    if let Some(module) = body.parent() {
        for (name, _) in module.attributes() {
            builder.set_attribute(module, name, None)?;
        }
    }
    Ok(holder)
}

/// Appends the functions, sorted, and describes them.
pub fn build<'f>(
    builder: &Builder<'f>,
    mut groups: Vec<Group<'f>>,
    counts: &Counts,
) -> Result<Vec<Configuration>> {
    let (focus, prefix) = (counts.focus, counts.prefix());
    groups.sort_by_cached_key(|group| order(group.first, focus));
    let mut numbers = FxHashMap::<String, usize>::default();
    let mut name = |op: Op| {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric();
        let stem = op.name()[prefix.len()..].replace(|letter| !is_plain(letter), "_");
        let number = numbers.entry(stem.clone()).or_default();
        *number += 1;
        format!("{stem}_{}", *number - 1)
    };
    let names: Vec<_> = groups.iter().map(|group| name(group.first)).collect();
    // The functions go before this op, and the symbols that they need after it.
    let divider = builder.op("builtin.module").regions(1).build()?;
    let mut linker = Linker::new(builder, &names);
    let configuration = |(group, name): (&Group<'f>, String)| {
        let op = group.first;
        let inputs = [op.operands().to_vec(), captures(op)].concat();
        let inputs = Vec::from_iter(
            inputs
                .into_iter()
                .map(|value| (value, focus.constant(value))),
        );
        let function = function(&builder.before(divider), &name, op, &inputs, &mut linker)?;
        let problem = function.verify().err();
        if problem.is_some() {
            builder.erase(function)?;
        }
        let input = |&(value, constant): &Input| ValueSummary::new(value, constant.is_some());
        Ok(Configuration {
            op: op.name().to_owned(),
            function: name,
            problem: problem.map(|error| error.message().to_owned()),
            instances: group.instances,
            attributes: (key::attributes(op).into_iter())
                .map(|(name, value)| (name.to_owned(), value.to_string()))
                .collect(),
            operands: inputs.iter().map(input).collect(),
            results: (op.results().map(|value| ValueSummary::new(value, false))).collect(),
        })
    };
    let configurations: Result<_> = groups.iter().zip(names).map(configuration).collect();
    builder.erase(divider).and(configurations)
}

/// Configurations are sorted by name, by generic form, and by each operand's origin.
fn order(op: Op<'_>, focus: Focus) -> (&str, String, Vec<String>) {
    let origin = |value| match focus.constant(value) {
        Some(op) => format!("const:\"{}\"(){}", op.name(), form(op)),
        None => "dyn".to_owned(),
    };
    let origins = op.operands().into_iter().map(origin);
    (op.name(), form(op), origins.collect())
}

fn form(op: Op) -> String {
    let list = |values: &[Value]| {
        let types = values.iter().map(|value| value.type_ref().to_string());
        types.collect::<Vec<_>>().join(", ")
    };
    let properties = op.properties().map(|all| format!(" <{all}>"));
    format!(
        "{} : ({}) -> {}",
        properties.unwrap_or_default(),
        list(&op.operands()),
        list(&Vec::from_iter(op.results()))
    )
}

/// Each of `inputs` becomes an argument or a constant of its own, even if it is there twice.
fn function<'f>(
    builder: &Builder<'f>,
    name: &str,
    op: Op<'f>,
    inputs: &[Input<'f>],
    linker: &mut Linker<'f>,
) -> Result<Op<'f>> {
    let passed = inputs.iter().filter(|(_, constant)| constant.is_none());
    let arguments: Vec<_> = passed.map(|(value, _)| value.type_ref()).collect();
    let results: Vec<_> = op.results().map(Value::type_ref).collect();
    let (function, block) = builder.define_function(name, &arguments, &results)?;
    let inside = builder.at_end(block);
    let (mut arguments, mut constants, mut locals) = (block.arguments(), 0, Vec::new());
    for &(_, constant) in inputs {
        let Some(constant) = constant else {
            locals.extend(arguments.next());
            continue;
        };
        let copy = linker.copy(&inside, constant, &mut Mapping::default())?;
        inside.set_name(copy, Some(&format!("c{constants}")))?;
        constants += 1;
        locals.push(copy.result()?);
    }
    let pairs = inputs.iter().map(|input| input.0).zip(locals.clone());
    let copy = linker.copy(&inside, op, &mut pairs.skip(op.operand_count()).collect())?;
    for (position, &local) in locals[..op.operand_count()].iter().enumerate() {
        inside.set_operand(copy, position, local)?;
    }
    let results: Vec<_> = copy.results().collect();
    inside.op("func.return").operands(&results).build()?;
    Ok(function)
}
