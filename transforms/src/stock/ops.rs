//! Finds and builds the plain ops that several passes need.

use opsmith_builder::ir::{Attribute, Block, Mapping, OpName, TypeRef};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Module, Op, Result, Value};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// Every op in the module that `builder` appends to.
pub fn all_ops<'f>(builder: &Builder<'f>) -> Result<Vec<Op<'f>>> {
    Ok(builder.block()?.ops().flat_map(Op::walk).collect())
}

/// Those of [`all_ops`] that are called `name`.
pub fn ops_named<'f>(builder: &Builder<'f>, name: &str) -> Result<Vec<Op<'f>>> {
    let mut ops = all_ops(builder)?;
    ops.retain(|op| op.name() == name);
    Ok(ops)
}

/// The items of the attribute `name`, if `op` has such a list of integers.
pub fn integer_list(op: Op, name: &str) -> Vec<i64> {
    let list = op.attribute(name).and_then(Attribute::as_integers);
    list.unwrap_or_default()
}

/// The function that `op` is in.
pub fn function_of(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|op| op.name() == "func.func")
}

/// Whether `op` is a function that has a body.
pub fn is_defined_function(op: &Op) -> bool {
    op.name() == "func.func" && op.body(0).is_some()
}

/// The name of the function that `op` calls.
pub fn callee(op: Op<'_>) -> Option<Cow<'_, str>> {
    op.attribute("callee")?.as_text()
}

/// Whether `value` has one of opsmith's types, with no encoding or memory space.
pub fn is_plain(value: Value) -> bool {
    value.type_ref().to_type().is_some() && !value.type_ref().is_annotated()
}

/// The value of a constant or a splat, unless it is a NaN, whose bits a `Constant` may lose.
pub fn literal(value: Value) -> Option<Constant> {
    match value.as_constant()? {
        Constant::Float(float) if float.is_nan() => None,
        constant => Some(constant),
    }
}

/// A value that must not matter.
pub fn poison<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
    let poison = builder.parse_attribute("#ub.poison")?;
    builder.op("ub.poison").attribute("value", poison).value(of)
}

/// A value that must not matter, but may be tested or passed on. It is poison only if its type has no simple value.
pub fn placeholder<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
    if of.is_tensor() {
        let open = of.shape().iter().filter(|size| size.is_none()).count();
        let sizes = vec![builder.index(0)?; open];
        builder.op("tensor.empty").operands(&sizes).value(of)
    } else if of.element_type() == of && (of.element().is_some() || of.integer_bits().is_some()) {
        integer(builder, 0, of)
    } else {
        poison(builder, of)
    }
}

/// Calls the intrinsic `name` of LLVM.
pub fn intrinsic<'f>(
    builder: &Builder<'f>,
    name: &str,
    operands: &[Value<'f>],
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    builder
        .op("llvm.call_intrinsic")
        .attribute("intrin", builder.string_attribute(name))
        .attribute("op_bundle_sizes", builder.i32_array_attribute(&[]))
        .operands(operands)
        .segments(&[operands.len(), 0])
        .value(of)
}

/// Replaces `op` with a copy for each use of its result, which `finish` may build on.
///
/// Exports share one `tensor.empty` among many ops, which costs bufferization quadratic time, and copies.
pub fn copy_for_each_use<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    finish: impl Fn(&Builder<'f>, Value<'f>, (Op<'f>, usize)) -> Result<Value<'f>>,
) -> Result<()> {
    for (user, position) in op.result()?.uses() {
        // A use inside a linalg body keeps the tensor outside it.
        let anchor = user
            .ancestors()
            .take_while(|holder| holder.block() != op.block())
            .filter_map(Op::parent)
            .filter(|holder| holder.name().starts_with("linalg."))
            .last();
        let builder = builder.at(anchor.unwrap_or(user));
        let own = builder.copy(op, &mut Mapping::default())?.result()?;
        builder.set_operand(user, position, finish(&builder, own, (user, position))?)?;
    }
    builder.erase(op)
}

/// A constant of any integer type, or a vector of it. It wraps.
pub fn integer<'f>(builder: &Builder<'f>, value: i128, of: TypeRef<'f>) -> Result<Value<'f>> {
    if of.element().is_some() {
        return builder.constant(Constant::Integer(value), of);
    }
    let value = integer_attribute(builder, value, of)?;
    let constant = builder.op(ScalarOp::Constant);
    constant.attribute("value", value).value(of)
}

/// The attribute for an [`integer`]. Only MLIR's parser makes one of over 64 bits.
pub fn integer_attribute<'f>(
    builder: &Builder<'f>,
    value: i128,
    of: TypeRef<'f>,
) -> Result<Attribute<'f>> {
    if of.is_vector() {
        builder.parse_attribute(&format!("dense<{value}> : {of}"))
    } else {
        builder.parse_attribute(&format!("{value} : {of}"))
    }
}

/// `value` as the type `of`, by the op `name` unless it has that type already.
pub fn cast<'a, 'f>(
    builder: &'a Builder<'f>,
    name: impl OpName<'a>,
    value: Value<'f>,
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    if value.type_ref() == of {
        return Ok(value);
    }
    builder.op(name).operands(&[value]).value(of)
}

/// The address of the buffer that `memref` is a view of.
pub fn base_address<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<Value<'f>> {
    let address = builder.op("memref.extract_aligned_pointer_as_index");
    address.operands(&[memref]).value(builder.index_type())
}

/// The same tensor in new memory. No folder sees through it.
pub fn tensor_copy<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let copy = builder.op("bufferization.alloc_tensor").operands(&[tensor]);
    copy.segments(&[0, 1, 0]).value(tensor.type_ref())
}

/// Whether `value` is defined in none of the regions of `op`.
pub fn is_outside<'f>(value: Value<'f>, op: Op<'f>) -> bool {
    let holder = value.block().and_then(Block::parent);
    holder.is_none_or(|holder| holder.ancestors().all(|each| each != op))
}

/// The values that none of `ops` defines and a counted one takes, each once.
pub fn free_values<'f>(ops: &[Op<'f>], is_counted: impl Fn(Op<'f>) -> bool) -> Vec<Value<'f>> {
    let mut seen: FxHashSet<_> = ops.iter().copied().flat_map(definitions).collect();
    let used = ops
        .iter()
        .filter(|&&op| is_counted(op))
        .flat_map(|op| op.operands());
    used.filter(|&value| seen.insert(value)).collect()
}

/// The values from outside that the regions of `op` use, each once.
pub fn captures(op: Op<'_>) -> Vec<Value<'_>> {
    match op.region_count() {
        0 => Vec::new(),
        _ => free_values(&op.walk(), |user| user != op),
    }
}

/// The results of `op` and the arguments of its blocks.
pub fn definitions(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.results().chain(op.blocks().flat_map(Block::arguments))
}

/// The argument and result types of a `func.func`.
pub fn function_type(function: Op<'_>) -> (Vec<TypeRef<'_>>, Vec<TypeRef<'_>>) {
    let of = function
        .attribute("function_type")
        .and_then(Attribute::as_type);
    of.and_then(TypeRef::signature).unwrap_or_default()
}

/// Runs `pass` if the name of some op has one of `starts`. It would take most of its time either way.
pub fn run_if_needed(module: &mut Module, pass: &str, starts: &[&str]) -> Result<()> {
    if module.has_any(|op| starts.iter().any(|start| op.name().starts_with(start))) {
        module.run_passes(pass)?;
    }
    Ok(())
}

/// Erases the ops of `body` that nothing comes of.
pub fn erase_dead<'f>(builder: &Builder<'f>, body: Block<'f>) -> Result<()> {
    for op in Vec::from_iter(body.ops().filter(|op| !op.is_terminator()))
        .into_iter()
        .rev()
    {
        if op.is_dead() {
            builder.erase(op)?;
        }
    }
    Ok(())
}

/// Drops the functions that the public function `entry` does not need, if there is such a one. They
/// would take time to compile, or might not compile at all.
pub fn keep_only(module: &mut Module, entry: &str) -> Result<()> {
    let has_others = module.edit(|builder| -> Result<_> {
        let public = builder.block()?.ops().filter(|op| op.is_public_function());
        let (chosen, others): (Vec<_>, Vec<_>) =
            public.partition(|op| op.symbol().as_deref() == Some(entry));
        if chosen.is_empty() {
            return Ok(false);
        }
        for &other in &others {
            builder.set_attribute(other, "sym_visibility", builder.string_attribute("private"))?;
        }
        Ok(!others.is_empty())
    })?;
    if has_others {
        module.run_passes("symbol-dce")?;
    }
    Ok(())
}
