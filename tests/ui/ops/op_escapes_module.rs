use opsmith::prelude::*;

fn main() -> Result<()> {
    let context = Context::new();
    let module = Module::new(&context);
    let _first = module.read(|block| block.first());
    Ok(())
}
