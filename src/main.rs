//! The `opsmith` command.

use opsmith::dialects::{nn, tm_tensor, ttir};

fn main() -> std::process::ExitCode {
    let dialects = [nn::dialect(), tm_tensor::dialect()]
        .into_iter()
        .chain(ttir::dialects());
    dialects
        .fold(opsmith::Tool::new("opsmith"), opsmith::Tool::dialect)
        .main()
}
