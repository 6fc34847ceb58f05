//! Only a public `func.func` gets an entry, and a module that is already in the LLVM dialect has none.
//! So each of its functions that Rust can call gets one that calls it.

use crate::abi::signature::passable_type;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
use opsmith_transforms::stock::ops::all_ops;
use rustc_hash::FxHashMap;

/// A copy of `module` with those functions, unless it has a public `func.func` or no `llvm.func`.
pub fn with_callers<'c>(module: &Module<'c>) -> Result<Option<Module<'c>>> {
    let is_lowered =
        module.read(|body| body.ops().any(is_exported) && !body.ops().any(Op::is_public_function));
    if !is_lowered {
        return Ok(None);
    }
    module.verify()?;
    let mut copy = module.clone();
    copy.edit(add_callers)?;
    Ok(Some(copy))
}

fn is_exported(op: Op) -> bool {
    let says = |name, word: &str| {
        op.attribute(name)
            .is_some_and(|it| it.to_string().contains(word))
    };
    op.name() == "llvm.func"
        && op.body(0).is_some()
        && !says("linkage", "internal")
        && !says("linkage", "private")
        && !says("sym_visibility", "private")
}

fn add_callers(builder: &Builder) -> Result<()> {
    let (ops, mut renamed) = (all_ops(builder)?, FxHashMap::default());
    let is_hook = |op: &&Op| {
        matches!(
            op.name(),
            "llvm.mlir.global_ctors" | "llvm.mlir.global_dtors"
        )
    };
    if let Some(hook) = ops.iter().find(is_hook) {
        let problem = "lists functions that nothing would run; call them from the entry";
        return Err(hook.error(ErrorKind::Compilation, problem));
    }
    let exported = Vec::from_iter(builder.block()?.ops().filter(|&op| is_exported(op)));
    for (position, function) in exported.into_iter().enumerate() {
        let (name, hidden) = (
            function.symbol().unwrap_or_default(),
            format!("opsmith_lowered_{position}"),
        );
        if add_caller(&builder.at(function), function, &name, &hidden)? {
            renamed.insert(
                builder.symbol_attribute(&name),
                builder.symbol_attribute(&hidden),
            );
            builder.set_attribute(function, "sym_name", builder.string_attribute(&hidden))?;
        }
    }
    super::entry::redirect(builder, ops, &renamed)
}

/// Adds the function `name`, which calls `function` as `hidden`. Returns whether Rust can call it.
fn add_caller<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    name: &str,
    hidden: &str,
) -> Result<bool> {
    let arguments = function.body(0).into_iter().flat_map(Block::arguments);
    let inputs = Vec::from_iter(arguments.map(Value::type_ref));
    let mut exits = function.blocks().filter_map(Block::last);
    let exit = exits.find(|op| op.name() == "llvm.return");
    let returned = exit.and_then(|exit| exit.operand(0)).map(Value::type_ref);
    let fields = returned.and_then(|of| fields(builder, of));
    let results = fields.clone().unwrap_or(Vec::from_iter(returned));
    let signature = function
        .attribute("function_type")
        .map(|it| it.to_string())
        .unwrap_or_default();
    // A function that never returns does not show its result, so its type must say that it has none.
    let is_known = !signature.contains("...") && (exit.is_some() || signature.contains("<void "));
    if !is_known
        || !inputs
            .iter()
            .chain(&results)
            .all(|&of| passable_type(of).is_some())
    {
        return Ok(false);
    }
    let (_, block) = builder.define_function(name, &inputs, &results)?;
    let inside = builder.at_end(block);
    let call = inside
        .op("llvm.call")
        .operands(&Vec::from_iter(block.arguments()))
        .segments(&[inputs.len(), 0])
        .attribute("callee", builder.symbol_attribute(hidden))
        .attribute("op_bundle_sizes", builder.i32_array_attribute(&[]))
        .results(returned.as_slice())
        .build()?;
    if let Some(convention) = function.attribute("CConv") {
        builder.set_attribute(call, "CConv", convention)?;
    }
    let mut values = Vec::from_iter(call.results());
    if let Some(fields) = fields {
        let field = |(position, of): (usize, TypeRef<'f>)| {
            let position = builder.i64_array_attribute(&[position as i64]);
            let op = inside
                .op("llvm.extractvalue")
                .attribute("position", position);
            op.operands(&[call.result()?]).value(of)
        };
        values = fields
            .into_iter()
            .enumerate()
            .map(field)
            .collect::<Result<_>>()?;
    }
    inside.op("func.return").operands(&values).build()?;
    Ok(true)
}

/// The fields of a struct of builtin types, which is what several results are lowered to.
fn fields<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Option<Vec<TypeRef<'f>>> {
    let text = of.to_string();
    let listed = text.strip_prefix("!llvm.struct<(")?.strip_suffix(")>")?;
    listed
        .split(", ")
        .map(|field| builder.parse_type(field).ok())
        .collect()
}
