use opsmith::prelude::*;

fn main() -> Result<()> {
    let module = {
        let context = Context::new();
        Module::new(&context)
    };
    module.verify()
}
