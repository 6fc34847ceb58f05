//! The `opsmith` command.

use opsmith::dialects::{nn, tm_tensor};

fn main() -> std::process::ExitCode {
    opsmith::Tool::new("opsmith")
        .dialect(nn::dialect())
        .dialect(tm_tensor::dialect())
        .main()
}
