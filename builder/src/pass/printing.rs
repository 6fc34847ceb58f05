//! Prints the IR around a Rust pass, which MLIR's pass manager does not see, as that does for its own.

use crate::ir::IrPrinting;
use crate::{Module, Result};
use std::io::{self, Write};

impl IrPrinting {
    /// Runs the pass `name`, and prints what is asked for.
    pub(super) fn around<'c>(
        &self,
        name: &str,
        module: &mut Module<'c>,
        pass: impl FnOnce(&mut Module<'c>) -> Result<()>,
    ) -> Result<()> {
        if self.before.includes(name) {
            self.print(&format!("Before {name} ({name})"), module);
        }
        if !self.after.includes(name) {
            return pass(module);
        }
        let original = self
            .only_on_change
            .then(|| module.to_string_with_locations());
        let outcome = pass(module);
        if outcome.is_err() {
            self.print(&format!("After {name} Failed ({name})"), module);
        } else if original.is_none_or(|text| text != module.to_string_with_locations()) {
            self.after_success(name, module);
        }
        outcome
    }

    pub(super) fn after_success(&self, name: &str, module: &Module) {
        if self.after.includes(name) && !self.only_on_failure {
            self.print(&format!("After {name} ({name})"), module);
        }
    }

    /// Nobody can be told that standard error has failed.
    fn print(&self, heading: &str, module: &Module) {
        let stream = &mut io::stderr();
        writeln!(stream, "// -----// IR Dump {heading} //----- //").ok();
        module.write(stream, self.style).ok();
        writeln!(stream, "\n").ok();
    }
}
