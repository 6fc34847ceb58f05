//! Rust cannot call functions of any signature, so each public one gets an entry of a single form.
//!
//! An entry takes one frame. For each argument the frame holds a pointer, its sizes and its
//! strides. After those, the entry writes the sizes of each result, whose memory it gets from
//! [`Service::Result`].

use crate::abi::frame::{Frame, RawMemory, pointer_type};
use crate::abi::memory;
use crate::abi::services::Service;
use crate::abi::signature::{LAYOUT, Signature};
use opsmith_builder::ir::{Attribute, Block, Mapping, Strides, TypeRef};
use opsmith_builder::model::{Container, Shape, Type};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::aliases::Aliases;
use opsmith_transforms::stock::ops::{all_ops, function_type, is_defined_function};
use opsmith_transforms::stock::structured::assign;
use rustc_hash::FxHashMap;

pub fn entry_name(position: usize) -> String {
    format!("opsmith_entry_{position}")
}

fn public_functions(module: Block<'_>) -> Vec<Op<'_>> {
    module.ops().filter(|op| op.is_public_function()).collect()
}

fn arguments(function: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    function.body(0).into_iter().flat_map(Block::arguments)
}

fn make_private<'f>(builder: &Builder<'f>, op: Op<'f>, name: &str) -> Result<()> {
    builder.set_attribute(op, "sym_name", builder.string_attribute(name))?;
    builder.set_attribute(op, "sym_visibility", builder.string_attribute("private"))
}

pub fn signatures(builder: &Builder) -> Result<Vec<Signature>> {
    let aliases = Aliases::new(builder.block()?);
    let mut signatures = Vec::new();
    for function in public_functions(builder.block()?) {
        let mut signature = Signature::of(function)?;
        for (parameter, argument) in signature.arguments.iter_mut().zip(arguments(function)) {
            parameter.written = aliases.may_write_argument(argument);
            if argument.type_ref().is_tensor() {
                parameter.strides = tensor_layout(builder, function, argument);
            }
        }
        signatures.push(signature);
    }
    Ok(signatures)
}

/// The strides that `function` states for the memory of a tensor, so that a view need not be copied.
fn tensor_layout(builder: &Builder, function: Op, argument: Value) -> Option<Strides> {
    let marks = function.attribute("arg_attrs")?.as_list()?;
    let layout = marks.get(argument.position())?.entry(LAYOUT)?;
    let sizes = "?x".repeat(argument.shape().len());
    let of = builder
        .parse_type(&format!("memref<{sizes}i8, {layout}>"))
        .ok()?;
    of.strides().filter(|_| !of.is_row_major())
}

/// Copies each public function to its entry, which nothing calls and which may not write its
/// tensors. Every definition gets a name of ours, so that none can pass for `memcpy` or `expf`.
pub fn separate(builder: &Builder, signatures: &[Signature]) -> Result<()> {
    let public = public_functions(builder.block()?);
    let is_definition = |op: &Op| {
        is_defined_function(op)
            || op.name() == "memref.global" && op.attribute("initial_value").is_some()
    };
    let mut renamed = FxHashMap::default();
    for (position, op) in builder.block()?.ops().filter(is_definition).enumerate() {
        let name = format!("opsmith_symbol_{position}");
        let old = builder.symbol_attribute(&op.symbol().unwrap_or_default());
        renamed.insert(old, builder.symbol_attribute(&name));
        make_private(builder, op, &name)?;
    }
    redirect(builder, all_ops(builder)?, &renamed)?;
    for (position, function) in public.into_iter().enumerate() {
        let entry = builder.copy(function, &mut Mapping::default())?;
        let name = builder.string_attribute(&entry_name(position));
        builder.set_attribute(entry, "sym_name", name)?;
        builder.set_attribute(entry, "sym_visibility", None)?;
        let mut marks = Vec::new();
        for parameter in &signatures[position].arguments {
            let mut own = Vec::new();
            if parameter.r#type.container == Container::Tensor {
                own.push(("bufferization.writable", builder.parse_attribute("false")?));
                if let Some(strides) = &parameter.strides {
                    own.push((LAYOUT, builder.parse_attribute(&strides.to_string())?));
                }
            }
            marks.push(builder.dictionary_attribute(&own));
        }
        builder.set_attribute(entry, "arg_attrs", builder.list_attribute(&marks))?;
    }
    Ok(())
}

/// Makes `ops` refer to the new name of each symbol that is `renamed`.
pub fn redirect<'f>(
    builder: &Builder<'f>,
    ops: Vec<Op<'f>>,
    renamed: &FxHashMap<Attribute<'f>, Attribute<'f>>,
) -> Result<()> {
    for op in ops {
        for (name, value) in op.attributes() {
            if let Some(&new) = renamed.get(&value) {
                builder.set_attribute(op, name, new)?;
            }
        }
    }
    Ok(())
}

/// Makes the bufferized entries take a frame, and declares the runtime.
pub fn wrap(builder: &Builder, signatures: &[Signature]) -> Result<()> {
    let ops = builder.block()?.ops();
    let functions = FxHashMap::from_iter(ops.filter_map(|op| Some((op.symbol()?, op))));
    for position in 0..signatures.len() {
        if let Some(&entry) = functions.get(entry_name(position).as_str()) {
            wrap_entry(&builder.at(entry), entry)?;
        }
    }
    Service::declare_all(builder)
}

fn wrap_entry<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let Some(body) = function.body(0) else {
        return Ok(());
    };
    let name = function.symbol().unwrap_or_default();
    let pointer = pointer_type(builder)?;
    let (entry, block) = builder.define_function(&name, &[], &[])?;
    let signature = builder.type_attribute(builder.function_type(&[pointer], &[]));
    builder.set_attribute(entry, "function_type", signature)?;
    let inside = builder.at_end(block);
    let mut frame = Frame::new(builder.add_argument(block, pointer)?);
    let read = |argument: Value<'f>| read_argument(&inside, argument.type_ref(), &mut frame);
    let arguments = body.arguments().map(read).collect::<Result<Vec<_>>>()?;
    let results = match body.last() {
        // With one block, the body moves here, so that a result can be computed in its own memory.
        Some(terminator) if body.next().is_none() && terminator.name() == "func.return" => {
            for (old, new) in body.arguments().zip(arguments) {
                builder.replace_uses(old, new)?;
            }
            for op in body.ops().filter(|&op| op != terminator) {
                inside.move_here(op)?;
            }
            let results = terminator.operands().to_vec();
            builder.erase(function)?;
            results
        }
        _ => {
            let name = format!("{name}_body");
            make_private(builder, function, &name)?;
            let call = inside.call(&name, &arguments, &function_type(function).1)?;
            call.results().collect()
        }
    };
    // The terminator keeps the results up to date while their allocations are replaced.
    let holder = inside.op("func.return").operands(&results).build()?;
    for position in 0..results.len() {
        let result = holder.operands()[position];
        deliver(&inside.before(holder), &mut frame, position, result)?;
    }
    inside.op("func.return").build()?;
    builder.erase(holder)
}

/// Reads a pointer, then each size, and then each stride.
fn read_argument<'f>(
    builder: &Builder<'f>,
    of: TypeRef<'f>,
    words: &mut Frame<'f>,
) -> Result<Value<'f>> {
    let pointer = words.take(builder, pointer_type(builder)?)?;
    let word = builder.index_type();
    if !of.is_memref() {
        let cell = builder.memref_type(Shape::new(), of, None)?;
        return builder.load(builder.memref_at(cell, pointer, &[], None)?, &[]);
    }
    let mut sizes = Vec::new();
    for size in of.shape() {
        sizes.push(match size {
            Some(size) => {
                words.skip();
                Size::Static(size)
            }
            None => Size::Dynamic(words.take(builder, word)?),
        });
    }
    let steps = sizes.iter().map(|_| words.take(builder, word));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    builder.memref_at(of, pointer, &sizes, Some(&steps))
}

fn deliver<'f>(
    builder: &Builder<'f>,
    frame: &mut Frame<'f>,
    position: usize,
    result: Value<'f>,
) -> Result<()> {
    let sizes = builder.dimensions(result)?;
    for &size in &sizes {
        frame.put(builder, builder.size(size)?)?;
    }
    if let Some(allocation) = whole_allocation(result)
        && allocation.block() == builder.block().ok()
    {
        let builder = builder.at(allocation);
        let position = builder.index(position as i128)?;
        return memory::replace_allocation(&builder, allocation, Service::Result, &[position]);
    }
    let Some(plain) = result.type_ref().to_type() else {
        return Ok(());
    };
    let of = builder.type_ref(&Type {
        container: Container::MemRef,
        ..plain
    })?;
    let position = builder.index(position as i128)?;
    let target = memory::request(builder, of, &sizes, Service::Result, &[position])?;
    assign(builder, result, target)?;
    Ok(())
}

/// The allocation that `memref` is all of, in the same order.
fn whole_allocation(memref: Value<'_>) -> Option<Op<'_>> {
    if !memref.type_ref().is_row_major() {
        return None;
    }
    let op = memref.definition()?;
    match op.name() {
        "memref.alloc" => Some(op),
        "memref.cast" | "memref.expand_shape" | "memref.collapse_shape" => {
            whole_allocation(op.operands()[0])
        }
        _ => None,
    }
}
