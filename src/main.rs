//! The `opsmith` command.

use opsmith::Tool;
use opsmith::dialects::{autodiff, nn, tm_tensor, ttir};

fn main() -> std::process::ExitCode {
    let dialects = [nn::dialect(), tm_tensor::dialect(), autodiff::dialect()]
        .into_iter()
        .chain(ttir::dialects());
    let tool = dialects.fold(Tool::new("opsmith"), Tool::dialect);
    let tool = opsmith::prove::own_rule_sets()
        .into_iter()
        .fold(tool, Tool::proving);
    ttir::passes().into_iter().fold(tool, Tool::pass).main()
}
