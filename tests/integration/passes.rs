//! Passes, outlining and tiling.

mod corpus;
mod declared;
mod outlining;
mod random_ttir;
mod rules;
mod tiling;
mod vectors;
mod verifying;

use crate::support::count;
use opsmith::prelude::*;

/// Each function as `name: type`.
fn functions(module: &Module) -> Vec<String> {
    let describe = |op: Op| {
        Some(format!(
            "{}: {}",
            op.symbol()?,
            op.attribute("function_type")?
        ))
    };
    module.read(|body| body.ops().flat_map(Op::walk).filter_map(describe).collect())
}

fn compile(module: &Module) -> Program {
    Program::compile(module, &Target::host().plain_loops()).unwrap()
}
