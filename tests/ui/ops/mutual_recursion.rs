use opsmith::prelude::*;

#[op]
fn ping(value: f32) -> f32 {
    pong(value)
}

#[op]
fn pong(value: f32) -> f32 {
    ping(value)
}

fn main() {}
