use opsmith::prelude::*;

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let mut kept = None;
    module.func("main", [tensor::<f32>([4])], |_, [x]| {
        kept = Some(x);
        Ok([])
    })
}
