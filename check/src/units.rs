//! Each nested module is compiled alone and has its own names, so this takes them apart.

use opsmith_builder::ir::Block;
use opsmith_builder::{Module, Op, Result};

/// `module` and each module in it, all without the modules that they hold.
pub fn of<'c>(module: &Module<'c>) -> Result<Vec<Module<'c>>> {
    let count = module.read(|body| bodies(body).len());
    (0..count).map(|position| unit(module, position)).collect()
}

fn unit<'c>(module: &Module<'c>, position: usize) -> Result<Module<'c>> {
    let mut unit = module.clone();
    unit.edit(|builder| -> Result<()> {
        let top = builder.block()?;
        let own = bodies(top)[position];
        let mut others = Vec::from_iter(top.ops());
        if own == top {
            others.retain(is_module);
        } else {
            for op in Vec::from_iter(own.ops().filter(|op| !is_module(op))) {
                builder.move_here(op)?;
            }
        }
        for op in others.into_iter().rev() {
            builder.erase(op)?;
        }
        Ok(())
    })?;
    Ok(unit)
}

fn is_module(op: &Op) -> bool {
    op.name() == "builtin.module"
}

fn bodies(top: Block<'_>) -> Vec<Block<'_>> {
    let (mut bodies, mut next) = (vec![top], 0);
    while let Some(&body) = bodies.get(next) {
        bodies.extend(body.ops().filter(is_module).filter_map(|op| op.body(0)));
        next += 1;
    }
    bodies
}
