use opsmith::prelude::*;

#[pass]
fn grow(func: &mut Func) -> Result<()> {
    func.func("helper", [scalar::<f32>()], |_, [x]| Ok([x]))
}

fn main() {}
