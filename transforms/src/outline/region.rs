//! Makes a region the body of a function. Each op that leaves the region becomes a return.

use opsmith_builder::ir::Block;
use opsmith_builder::outline::function::{Captures, check_contents, module_around, types};
use opsmith_builder::outline::{Outlining, Symbols, refusal};
use opsmith_builder::{Builder, Op, Result};

pub fn outline<'f>(
    builder: &Builder<'f>,
    holder: Op<'f>,
    region: usize,
    options: &Outlining,
    symbols: &mut Symbols,
) -> Result<Op<'f>> {
    let blocks: Vec<_> = std::iter::successors(holder.body(region), |block| block.next()).collect();
    let ops: Vec<_> = blocks.iter().copied().flat_map(Block::ops).collect();
    let is_exit = |op: &Op| op.is_terminator() && op.successors().next().is_none();
    let exits: Vec<_> = ops.iter().copied().filter(is_exit).collect();
    let (Some(&entry), Some(&exit)) = (blocks.first(), exits.first()) else {
        let reason = format_args!("it has no region {region} with a terminator that leaves it");
        return Err(refusal(holder, reason));
    };
    let (module, results) = (module_around(builder, exit)?, types(&exit.operands()));
    for &other in &exits {
        if other.region_count() > 0 || other.results().len() > 0 {
            let reason = "it does more than pass values on; outline its block";
            return Err(refusal(other, reason));
        }
        let form = |op: Op<'f>| (op.name(), op.attributes(), types(&op.operands()));
        if form(other) != form(exit) {
            return Err(refusal(other, "its region is also left in another way"));
        }
    }
    check_contents(&ops, &exit.operands())?;

    let builder = builder.located(holder.location());
    let captures = Captures::new(&ops, &blocks, options);
    let own = types(&Vec::from_iter(entry.arguments()));
    let inputs = [own.clone(), types(&captures.arguments)].concat();
    let function = builder
        .at_end(module)
        .declare_function("", &inputs, &results)?;
    builder.move_blocks((holder, region), (function, 0))?;
    captures.bind(&builder, entry)?;

    let block = builder.add_block(holder, region, &own)?;
    let arguments: Vec<_> = block.arguments().chain(captures.arguments).collect();
    let call = builder.at_end(block).call("", &arguments, &results)?;
    for &old in &exits {
        let place = builder.at(old);
        place.op("func.return").operands(&old.operands()).build()?;
    }
    builder.at_end(block).move_here(exit)?;
    for (position, result) in call.results().enumerate() {
        builder.set_operand(exit, position, result)?;
    }
    for &old in &exits[1..] {
        builder.erase(old)?;
    }
    let name = symbols.name(&builder, module, function, options)?;
    builder.set_attribute(call, "callee", builder.symbol_attribute(&name))?;
    Ok(call)
}
