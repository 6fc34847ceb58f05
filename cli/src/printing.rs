//! The flags of `mlir-opt` that say how IR is printed, and around which passes.

use crate::Tool;
use crate::report::Failure;
use opsmith_builder::ir::{IrPrinting, Selection, Style};
use opsmith_builder::pass::suggestion;

#[derive(clap::Args)]
pub struct Printing {
    /// Print ops in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print the location of each op
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print maps and locations in place, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out the values of each constant that has more elements
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<u32>,
    /// Leave out each resource whose text has more characters
    #[arg(long, value_name = "N")]
    mlir_elide_resource_strings_if_larger: Option<u32>,
    /// Print the IR before these passes, to standard error
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    mlir_print_ir_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    mlir_print_ir_after: Vec<String>,
    /// Print the IR before each pass
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Print the IR after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print nothing after a pass that changed nothing
    #[arg(long)]
    mlir_print_ir_after_change: bool,
    /// Print the IR after a pass that fails, and after no other
    #[arg(long)]
    mlir_print_ir_after_failure: bool,
    /// Print the whole module around a nested pass, too. Stock passes then run on one thread
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
}

impl Printing {
    /// Refuses a name that no pass of `tool` has.
    pub fn check(&self, tool: &Tool) -> Result<(), Failure> {
        for name in self
            .mlir_print_ir_before
            .iter()
            .chain(&self.mlir_print_ir_after)
        {
            if tool.pass_names().all(|known| known != name) {
                let hint = suggestion(name, tool.pass_names());
                return Err(tool.wrong_call(format!("there is no pass `{name}`{hint}")));
            }
        }
        Ok(())
    }

    pub fn style(&self) -> Style {
        Style {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
            most_elements: self.mlir_elide_elementsattrs_if_larger,
            longest_resource: self.mlir_elide_resource_strings_if_larger,
        }
    }

    /// What is printed around passes.
    pub fn around_passes(&self) -> IrPrinting {
        let after_all = self.mlir_print_ir_after_all || self.mlir_print_ir_after_failure;
        IrPrinting {
            before: select(self.mlir_print_ir_before_all, &self.mlir_print_ir_before),
            after: select(after_all, &self.mlir_print_ir_after),
            only_on_change: self.mlir_print_ir_after_change,
            only_on_failure: self.mlir_print_ir_after_failure,
            whole_module: self.mlir_print_ir_module_scope,
            style: self.style(),
        }
    }
}

fn select(all: bool, names: &[String]) -> Selection {
    if all {
        Selection::All
    } else {
        Selection::Named(names.to_vec())
    }
}
