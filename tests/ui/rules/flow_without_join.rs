use opsmith::ir::{Fact, Flow};
use opsmith::prelude::*;

#[derive(Clone)]
struct Even(bool);

impl Fact for Even {
    const FLOW: Flow<Self> = Flow::<Self>::FORWARD;

    fn of(_: Value, operands: &[Self]) -> Self {
        Self(operands.iter().all(|operand| operand.0))
    }
}

fn main() {}
