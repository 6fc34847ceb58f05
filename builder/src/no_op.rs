//! A formula that calls something other than an op should give one error, so a stand-in takes the callee's place.

use crate::{Callee, Declared, Error, ErrorKind, Result};
use opsmith_model::Definition;
use opsmith_model::interface::Interface;

/// What a formula calls if the name that it gives is not that of an op. The facade does not export it.
#[derive(Debug)]
pub enum NoOp {}

impl Callee for NoOp {
    const INTERFACE: Option<Interface> = None;
    const CALLEES: () = ();
    const IS_OP: bool = false;
}

impl Declared for NoOp {
    fn definition() -> Result<Definition> {
        Err(Error::new(
            ErrorKind::Declaration,
            "the callee is not an op",
        ))
    }
}
