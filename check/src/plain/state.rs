//! A global that changes, such as a model's random seed, would tie trials together. Each call gets its
//! own copy.

use super::lanes::{fold, generate, read, sizes, write};
use opsmith_builder::ir::{Attribute, Mapping, TypeRef};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
use opsmith_transforms::stock::ops::{function_type, is_defined_function};
use rustc_hash::FxHashMap;

fn is_state(op: Op) -> bool {
    op.name() == "ml_program.global"
        || op.name() == "memref.global" && op.attribute("constant").is_none()
}

/// The memref that stands for each global, by the symbol that names it.
type Cells<'f> = Vec<(Attribute<'f>, Value<'f>)>;

/// A public function makes the memrefs. Whatever is called takes them as more arguments.
pub fn make_local(module: &mut Module) -> Result<()> {
    if !module.has_any(is_state) {
        return Ok(());
    }
    module.edit(|builder| {
        let ops = Vec::from_iter(builder.block()?.ops());
        let globals = Vec::from_iter(ops.iter().copied().filter(|&op| is_state(op)));
        let private = builder.string_attribute("private");
        let mut callees = FxHashMap::default();
        let mut bodies = Vec::new();
        for function in ops.into_iter().filter(is_defined_function) {
            // Only the callers in the module can pass more arguments, so they get a copy.
            let callee = builder.copy(function, &mut Mapping::default())?;
            let name = function.symbol().unwrap_or_default();
            let new_name = format!("{name}.with_state");
            builder.set_attribute(callee, "sym_name", builder.string_attribute(&new_name))?;
            builder.set_attribute(callee, "sym_visibility", private)?;
            let new_symbol = builder.symbol_attribute(&new_name);
            callees.insert(builder.symbol_attribute(&name), new_symbol);
            bodies.push((callee, take_cells(builder, callee, &globals)?));
            if function.is_public_function() {
                bodies.push((function, make_cells(builder, function, &globals)?));
            } else {
                builder.erase(function)?;
            }
        }
        for (function, cells) in bodies {
            for op in function.walk() {
                restate(&builder.at(op), op, &cells, &callees)?;
            }
        }
        for global in globals {
            builder.erase(global)?;
        }
        Ok(())
    })
}

/// The symbol of `global`, and the type of its cell.
fn describe<'f>(builder: &Builder<'f>, global: Op<'f>) -> Result<(Attribute<'f>, TypeRef<'f>)> {
    let of = global.attribute("type").and_then(Attribute::as_type);
    let Some(of) = of.filter(|of| of.sizes().is_some()) else {
        let problem = "needs a static shape for its values to be checked";
        return Err(global.error(ErrorKind::Unsupported, problem));
    };
    let symbol = builder.symbol_attribute(&global.symbol().unwrap_or_default());
    let cell = builder.memref_type(of.shape(), of.element_type(), None)?;
    Ok((symbol, cell))
}

fn take_cells<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    globals: &[Op<'f>],
) -> Result<Cells<'f>> {
    let (mut inputs, results) = function_type(function);
    let mut cells = Cells::new();
    for (entry, &global) in function.body(0).into_iter().cycle().zip(globals) {
        let (symbol, of) = describe(builder, global)?;
        cells.push((symbol, builder.add_argument(entry, of)?));
        inputs.push(of);
    }
    let signature = builder.type_attribute(builder.function_type(&inputs, &results));
    builder.set_attribute(function, "function_type", signature)?;
    builder.set_attribute(function, "arg_attrs", None)?;
    Ok(cells)
}

fn make_cells<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    globals: &[Op<'f>],
) -> Result<Cells<'f>> {
    let first = function.body(0).and_then(|entry| entry.first());
    let builder = builder.at(first.unwrap_or(function));
    let mut cells = Cells::new();
    for &global in globals {
        let (symbol, of) = describe(&builder, global)?;
        let cell = builder.op("memref.alloc").segments(&[0, 0]).value(of)?;
        let initial = global.attribute("initial_value");
        // One with no contents starts as zeros, as all new memory does.
        if let Some(contents) = global.attribute("value").or(initial)
            && (contents.is_dense() || contents.as_constant().is_some())
        {
            let of = contents.tensor_type().unwrap_or(of.element_type());
            let constant = builder.op(ScalarOp::Constant).attribute("value", contents);
            store(&builder, constant.value(of)?, cell)?;
        }
        cells.push((symbol, cell));
    }
    Ok(cells)
}

fn store<'f>(builder: &Builder<'f>, value: Value<'f>, cell: Value<'f>) -> Result<Value<'f>> {
    fold(builder, &sizes(cell), cell, &|builder, at, cell| {
        write(builder, read(builder, value, at)?, cell, at)
    })
}

fn restate<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    cells: &Cells<'f>,
    callees: &FxHashMap<Attribute<'f>, Attribute<'f>>,
) -> Result<()> {
    let names = ["global", "name", "callee"];
    let Some(symbol) = names.into_iter().find_map(|name| op.attribute(name)) else {
        return Ok(());
    };
    let cell = cells.iter().find(|(name, _)| *name == symbol);
    let new = match (op.name(), cell, callees.get(&symbol)) {
        ("memref.get_global", Some(&(_, cell)), _) => vec![cell],
        ("ml_program.global_load" | "ml_program.global_load_const", Some(&(_, cell)), _) => {
            let of = op.result()?.type_ref();
            let loaded = generate(builder, of, |builder, at| read(builder, cell, at))?;
            vec![loaded]
        }
        ("ml_program.global_store", Some(&(_, cell)), _) => {
            store(builder, op.operands()[0], cell)?;
            Vec::new()
        }
        ("func.call", _, Some(&callee)) => {
            let mut operands = op.operands();
            operands.extend(cells.iter().map(|(_, cell)| *cell));
            let types = Vec::from_iter(op.results().map(Value::type_ref));
            let call = builder.op("func.call").attribute("callee", callee);
            let call = call.operands(&operands).results(&types).build()?;
            call.results().collect()
        }
        _ => return Ok(()),
    };
    builder.replace(op, &new)
}
