use opsmith::prelude::*;

#[pass]
async fn wait(module: &mut Module) {}

fn main() {}
