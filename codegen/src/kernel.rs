use opsmith_builder::*;
pub fn generate(_: &Builder, _: &crate::Target) -> Result<()> {
    Ok(())
}
