//! Gives each public function an entry that Rust can call.
//!
//! An entry takes one frame. For each argument the frame holds a pointer, its sizes and its
//! strides. After those, the entry writes the sizes of each result, whose memory it gets from
//! [`Service::Result`].

use crate::Signature;
use crate::abi::frame::{Frame, RawMemory};
use crate::abi::memory;
use crate::abi::services::Service;
use opsmith_builder::ir::{Block, Mapping, TypeRef};
use opsmith_builder::model::{Container, Type};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::aliases::Aliases;
use opsmith_transforms::stock::ops::function_type;
use opsmith_transforms::stock::ops::{all_ops, is_defined_function};
use opsmith_transforms::stock::structured::assign;
use rustc_hash::FxHashMap;

pub fn entry_name(position: usize) -> String {
    format!("opsmith_entry_{position}")
}

fn public_functions(module: Block<'_>) -> Vec<Op<'_>> {
    module.ops().filter(|op| op.is_public_function()).collect()
}

pub fn signatures(builder: &Builder) -> Result<Vec<Signature>> {
    let aliases = Aliases::new(builder.block()?);
    let signature = |function| {
        let mut signature = Signature::of(function)?;
        for (parameter, argument) in signature
            .arguments
            .iter_mut()
            .zip(function.body(0).into_iter().flat_map(Block::arguments))
        {
            parameter.written = aliases.may_write_argument(argument);
        }
        Ok(signature)
    };
    public_functions(builder.block()?)
        .into_iter()
        .map(signature)
        .collect()
}

/// Copies each public function to its entry, which nothing calls and which may not write its
/// tensors. Every definition gets a name of ours, so that none can pass for `memcpy` or `expf`.
pub fn separate(builder: &Builder) -> Result<()> {
    let public = public_functions(builder.block()?);
    let is_definition = |op: &Op| {
        is_defined_function(op)
            || op.name() == "memref.global" && op.attribute("initial_value").is_some()
    };
    let mut renamed = FxHashMap::default();
    for (position, op) in builder.block()?.ops().filter(is_definition).enumerate() {
        let name = format!("opsmith_symbol_{position}");
        renamed.insert(
            builder.symbol_attribute(&op.symbol().unwrap_or_default()),
            builder.symbol_attribute(&name),
        );
        builder.set_attribute(op, "sym_name", builder.string_attribute(&name))?;
        builder.set_attribute(op, "sym_visibility", builder.string_attribute("private"))?;
    }
    for op in all_ops(builder)? {
        for (name, value) in op.attributes() {
            renamed
                .get(&value)
                .map_or(Ok(()), |&new| builder.set_attribute(op, name, new))?;
        }
    }
    for (position, function) in public.into_iter().enumerate() {
        let entry = builder.copy(function, &mut Mapping::default())?;
        builder.set_attribute(
            entry,
            "sym_name",
            builder.string_attribute(&entry_name(position)),
        )?;
        builder.set_attribute(entry, "sym_visibility", None)?;
        let mark = |argument: Value| {
            if argument.type_ref().is_tensor() {
                "{bufferization.writable = false}"
            } else {
                "{}"
            }
        };
        let marks: Vec<_> = entry
            .body(0)
            .into_iter()
            .flat_map(Block::arguments)
            .map(mark)
            .collect();
        builder.set_attribute(
            entry,
            "arg_attrs",
            builder.parse_attribute(&format!("[{}]", marks.join(", ")))?,
        )?;
    }
    Ok(())
}

/// Makes the bufferized entries take a frame, and declares the runtime.
pub fn wrap(builder: &Builder, signatures: &[Signature]) -> Result<()> {
    let functions: FxHashMap<_, _> = builder
        .block()?
        .ops()
        .filter_map(|op| Some((op.symbol()?, op)))
        .collect();
    (0..signatures.len())
        .filter_map(|position| functions.get(entry_name(position).as_str()))
        .try_for_each(|&entry| wrap_entry(&builder.at(entry), entry))?;
    Service::declare_all(builder)
}

fn wrap_entry<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let Some(body) = function.body(0) else {
        return Ok(());
    };
    let pointer_type = builder.parse_type("!llvm.ptr")?;
    let (entry, block) =
        builder.define_function(&function.symbol().unwrap_or_default(), &[], &[])?;
    builder.set_attribute(
        entry,
        "function_type",
        builder.type_attribute(builder.function_type(&[pointer_type], &[])),
    )?;
    let (inside, mut frame) = (
        builder.at_end(block),
        Frame::new(builder.add_argument(block, pointer_type)?),
    );
    let read = |argument: Value<'f>| read_argument(&inside, argument.type_ref(), &mut frame);
    let arguments = body.arguments().map(read).collect::<Result<Vec<_>>>()?;
    let results = match body.last().filter(|_| body.next().is_none()) {
        // With one block, the body moves here, so that a result can be computed in its own memory.
        Some(terminator) if terminator.name() == "func.return" => {
            body.arguments()
                .zip(arguments)
                .try_for_each(|(old, new)| builder.replace_uses(old, new))?;
            body.ops()
                .filter(|&op| op != terminator)
                .try_for_each(|op| inside.move_here(op))?;
            let results = terminator.operands().to_vec();
            builder.erase(function).map(|()| results)?
        }
        _ => {
            let name = format!("{}_body", function.symbol().unwrap_or_default());
            builder.set_attribute(function, "sym_name", builder.string_attribute(&name))?;
            builder.set_attribute(
                function,
                "sym_visibility",
                builder.string_attribute("private"),
            )?;
            inside
                .call(&name, &arguments, &function_type(function).1)?
                .results()
                .collect()
        }
    };
    // The terminator keeps the results up to date while their allocations are replaced.
    let holder = inside.op("func.return").operands(&results).build()?;
    for position in 0..results.len() {
        deliver(
            &inside.before(holder),
            &mut frame,
            position,
            holder.operands()[position],
        )?;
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
    let (pointer, word) = (
        words.take(builder, builder.parse_type("!llvm.ptr")?)?,
        builder.index_type(),
    );
    if !of.is_memref() {
        let cell = builder.parse_type(&format!("memref<{of}>"))?;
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
    let steps = sizes
        .iter()
        .map(|_| words.take(builder, word))
        .collect::<Result<Vec<_>>>()?;
    builder.memref_at(of, pointer, &sizes, Some(&steps))
}

fn deliver<'f>(
    builder: &Builder<'f>,
    frame: &mut Frame<'f>,
    position: usize,
    result: Value<'f>,
) -> Result<()> {
    let sizes = builder.dimensions(result)?;
    sizes
        .iter()
        .try_for_each(|&size| frame.put(builder, builder.size(size)?))?;
    if let Some(allocation) =
        whole_allocation(result).filter(|op| op.block() == builder.block().ok())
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
    assign(
        builder,
        result,
        memory::request(builder, of, &sizes, Service::Result, &[position])?,
    )
    .map(drop)
}

/// The allocation that `memref` is all of, in the same order.
fn whole_allocation(memref: Value<'_>) -> Option<Op<'_>> {
    let op = memref
        .definition()
        .filter(|_| memref.type_ref().is_row_major())?;
    match op.name() {
        "memref.alloc" => Some(op),
        "memref.cast" | "memref.expand_shape" | "memref.collapse_shape" => {
            whole_allocation(op.operands()[0])
        }
        _ => None,
    }
}
