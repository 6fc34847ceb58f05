//! Gives each call its own copy of the globals that can change, such as a model's random seed.

use super::lanes::{fold, generate, read, sizes, write};
use opsmith_builder::ir::{Attribute, Mapping};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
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
        let is_function = |op: &&Op| op.name() == "func.func" && op.body(0).is_some();
        let (mut callees, mut bodies) = (FxHashMap::default(), Vec::new());
        for &function in ops.iter().filter(is_function) {
            // Only the callers in the module can pass more arguments, so they get a copy.
            let callee = builder.copy(function, &mut Mapping::default())?;
            let name = function.symbol().unwrap_or_default();
            let new_name = format!("{name}.with_state");
            builder.set_attribute(callee, "sym_name", builder.string_attribute(&new_name))?;
            builder.set_attribute(
                callee,
                "sym_visibility",
                builder.string_attribute("private"),
            )?;
            callees.insert(
                builder.symbol_attribute(&name),
                builder.symbol_attribute(&new_name),
            );
            bodies.push((callee, take_cells(builder, callee, &globals)?));
            match function.is_public_function() {
                true => bodies.push((function, make_cells(builder, function, &globals)?)),
                false => builder.erase(function)?,
            }
        }
        for (function, cells) in bodies {
            for op in function.walk() {
                restate(&builder.at(op), op, &cells, &callees)?;
            }
        }
        globals
            .into_iter()
            .try_for_each(|global| builder.erase(global))
    })
}

/// The symbol of `global`, and the type of its cell.
fn describe<'f>(
    builder: &Builder<'f>,
    global: Op<'f>,
) -> Result<(Attribute<'f>, opsmith_builder::ir::TypeRef<'f>)> {
    let of = global.attribute("type").and_then(Attribute::as_type);
    let (of, sizes) = of.and_then(|of| Some((of, of.sizes()?))).ok_or_else(|| {
        global.error(
            ErrorKind::Unsupported,
            "needs a static shape for its values to be checked",
        )
    })?;
    let shape: String = sizes.iter().map(|size| format!("{size}x")).collect();
    let cell = builder.parse_type(&format!("memref<{shape}{}>", of.element_type()))?;
    Ok((
        builder.symbol_attribute(&global.symbol().unwrap_or_default()),
        cell,
    ))
}

fn take_cells<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    globals: &[Op<'f>],
) -> Result<Cells<'f>> {
    let signature = function
        .attribute("function_type")
        .and_then(|of| of.as_type()?.signature());
    let ((mut inputs, results), mut cells) = (signature.unwrap_or_default(), Cells::new());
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
    let cell = |&global: &Op<'f>| {
        let (symbol, of) = describe(&builder, global)?;
        let cell = builder.op("memref.alloc").segments(&[0, 0]).value(of)?;
        let contents = global
            .attribute("value")
            .or(global.attribute("initial_value"));
        // One with no contents starts as zeros, as all new memory does.
        if let Some(contents) =
            contents.filter(|each| each.is_dense() || each.as_constant().is_some())
        {
            let of = contents.tensor_type().unwrap_or(of.element_type());
            store(
                &builder,
                builder
                    .op(ScalarOp::Constant)
                    .attribute("value", contents)
                    .value(of)?,
                cell,
            )?;
        }
        Ok((symbol, cell))
    };
    globals.iter().map(cell).collect()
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
    let symbol = ["global", "name", "callee"]
        .into_iter()
        .find_map(|name| op.attribute(name));
    let cell = cells
        .iter()
        .find(|(name, _)| Some(*name) == symbol)
        .map(|(_, cell)| *cell);
    let new = match (
        op.name(),
        cell,
        symbol.and_then(|symbol| callees.get(&symbol)),
    ) {
        ("memref.get_global", Some(cell), _) => vec![cell],
        ("ml_program.global_load" | "ml_program.global_load_const", Some(cell), _) => {
            let of = op.result()?.type_ref();
            vec![generate(builder, of, |builder, at| {
                read(builder, cell, at)
            })?]
        }
        ("ml_program.global_store", Some(cell), _) => {
            store(builder, op.operands()[0], cell).map(|_| Vec::new())?
        }
        ("func.call", _, Some(&callee)) => {
            let operands = op
                .operands()
                .into_iter()
                .chain(cells.iter().map(|(_, cell)| *cell));
            let call = builder
                .op("func.call")
                .attribute("callee", callee)
                .operands(&Vec::from_iter(operands));
            let types = Vec::from_iter(op.results().map(Value::type_ref));
            call.results(&types).build()?.results().collect()
        }
        _ => return Ok(()),
    };
    builder.replace(op, &new)
}
