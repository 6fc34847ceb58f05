use opsmith::prelude::*;

fn main() -> Result<()> {
    let owner = opsmith::melior::Context::new();
    let context = Context::borrow(&owner);
    drop(owner);
    Module::new(&context).verify()
}
