use opsmith::prelude::*;

#[pass]
fn split(func: &mut Func) -> Result<()> {
    func.outline_each("kernel", |op| op.name() == "linalg.generic")?;
    Ok(())
}

fn main() {}
