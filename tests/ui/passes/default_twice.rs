use opsmith::prelude::*;

#[pass]
fn tidy(_: &mut Module, #[default(1)] #[default(2)] level: u32) {}

fn main() {
    let _ = tidy();
}
