//! Publishes the library of `examples/shipped`, which has been copied beside this crate, for one triple.

#[path = "../../published/ops.rs"]
mod ops;

fn main() -> opsmith::Result<()> {
    let triple = std::env::args().nth(1).expect("the triple");
    ops::library()?.publish("../published", &[&triple])
}
