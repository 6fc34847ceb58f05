//! Replaces each `linalg.generic` on memrefs with a tiled, vectorised function.
//!
//! The schedule comes from strides, iterator kinds, the body and the target's registers. An op that
//! has no vector form, such as one on complex numbers, is left for plain loops.

mod body;
mod lanes;
mod loops;
mod math;
mod nest;
mod schedule;
mod tile;

use crate::Target;
use crate::lower::frame::{Frame, RawMemory};
use crate::lower::runtime::Service;
use crate::structured::{Generic, all_ops};
use crate::symbols::{Symbols, product};
use nest::Nest;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::quantity::Operator;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Result, Size, Value};
use rustc_hash::FxHashMap;
use schedule::Schedule;

pub fn generate(module: &Builder, target: &Target) -> Result<()> {
    // The layers of a model repeat the same few kernels.
    let mut kernels = FxHashMap::<String, String>::default();
    for op in all_ops(module)? {
        let builder = module.at(op);
        let Some(generic) = Generic::read(op).filter(|_| !module.is_erased(op)) else {
            continue;
        };
        let Some(nest) = Nest::new(&builder, generic)? else {
            continue;
        };
        let Some(schedule) = Schedule::new(&nest, target) else {
            continue;
        };
        let next = format!("opsmith_kernel_{}", kernels.len());
        let name = kernels.entry(nest.key()).or_insert_with(|| next.clone());
        if *name == next {
            define(
                &module.located(op.location()),
                name,
                &nest,
                &schedule,
                target,
            )?;
        }
        launch(&builder, name, &nest, &schedule)?;
        builder.erase(op)?;
    }
    Ok(())
}

/// What a kernel has of the op that it stands for.
struct Kernel<'a, 'f> {
    nest: &'a Nest<'f>,
    schedule: &'a Schedule,
    target: &'a Target,
    symbols: Symbols<'f>,
    /// The pointer of each buffer, and the value of each scalar from outside the body.
    captures: Mapping<'f>,
    scratch: Value<'f>,
}

fn define<'f>(
    module: &Builder<'f>,
    name: &str,
    nest: &Nest<'f>,
    schedule: &Schedule,
    target: &Target,
) -> Result<()> {
    let (_, block) =
        module.define_function(name, &[module.element_type(Element::Index); 4], &[])?;
    let (builder, arguments): (_, Vec<_>) = (module.at_end(block), block.arguments().collect());
    let mut frame = Frame::new(builder.pointer_to(arguments[0])?);
    let mut captures = Mapping::default();
    for buffer in &nest.buffers {
        captures.insert(
            buffer.memref,
            frame.take(&builder, builder.parse_type("!llvm.ptr")?)?,
        );
    }
    for &scalar in &nest.scalars {
        let value = match scalar.as_constant() {
            Some(constant) => builder.constant(constant, scalar.type_ref())?,
            None => frame.take(&builder, scalar.type_ref())?,
        };
        captures.insert(scalar, value);
    }
    let values = nest
        .symbols
        .values
        .iter()
        .map(|symbol| frame.take(&builder, symbol.type_ref()))
        .collect::<Result<_>>()?;
    let kernel = Kernel {
        nest,
        schedule,
        target,
        symbols: Symbols { values },
        captures,
        scratch: builder.pointer_to(arguments[1])?,
    };
    kernel.emit(&builder, [arguments[2], arguments[3]])?;
    builder.op("func.return").build().map(drop)
}

fn launch<'f>(
    builder: &Builder<'f>,
    name: &str,
    nest: &Nest<'f>,
    schedule: &Schedule,
) -> Result<()> {
    let variables = nest
        .scalars
        .iter()
        .filter(|scalar| scalar.as_constant().is_none());
    let words: Vec<_> = nest
        .buffers
        .iter()
        .map(|buffer| &buffer.pointer)
        .chain(variables)
        .chain(&nest.symbols.values)
        .collect();
    // At the start of the function, the frame takes no more stack for being used in a loop.
    let start = nest
        .generic
        .op
        .ancestors()
        .find(|op| op.name() == "func.func")
        .and_then(|function| function.body(0));
    let start = start.map_or(*builder, |block| builder.at_start(block));
    let (word, pointer_type) = (
        builder.element_type(Element::I64),
        builder.parse_type("!llvm.ptr")?,
    );
    let count = start.constant(Constant::Integer(words.len() as i128), word)?;
    let pointer = start
        .op("llvm.alloca")
        .operands(&[count])
        .attribute("elem_type", builder.type_attribute(word))
        .value(pointer_type)?;
    let mut frame = Frame::new(pointer);
    words
        .into_iter()
        .try_for_each(|&value| frame.put(builder, value))?;

    let signature = builder.function_type(&[builder.element_type(Element::Index); 4], &[]);
    let function = builder
        .op("func.constant")
        .attribute("value", builder.symbol_attribute(name))
        .value(signature)?;
    let function = builder
        .op("builtin.unrealized_conversion_cast")
        .operands(&[function])
        .value(pointer_type)?;
    let extents = || nest.loops.iter().map(|each| each.extent.clone());
    // With any loop empty the op may read nothing, so not even packing may run.
    let tiles = schedule.tiles(nest)
        * product(extents().map(|extent| extent.apply(Operator::Min, 1.into())));
    let work = (product(extents()) * (nest.cost() as i128).into())
        .apply(Operator::FloorDiv, (schedule.lanes as i128).into());
    let compute = |quantity| nest.symbols.compute(builder, quantity);
    let panel = schedule.panel_sizes(nest);
    let panel = panel
        .iter()
        .map(|size| compute(size).map(Size::Dynamic))
        .collect::<Result<Vec<_>>>()?;
    let scratch = crate::lower::memory::bytes(
        builder,
        schedule.packed.len() * schedule.panel_row_bytes(nest),
        &panel,
    )?;
    let arguments = [
        builder.address_of(function)?,
        builder.address_of(pointer)?,
        compute(&tiles)?,
        scratch,
        compute(&work)?,
    ];
    Service::Launch
        .require(
            builder,
            &arguments,
            "there is not enough memory to pack an operand",
        )
        .map(drop)
}
