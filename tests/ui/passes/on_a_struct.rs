use opsmith::prelude::*;

#[pass]
struct Tile;

fn main() {}
