use opsmith::prelude::*;

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let mut other = Module::new(&context);
    module.func("outer", [tensor::<f32>([4])], |_, [x]| {
        other.func("inner", [], |_, []| Ok([x]))?;
        Ok([])
    })
}

// Two errors: rustc faults two lifetimes that must be equal once in each direction.
