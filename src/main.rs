//! The `opsmith` command.

fn main() -> std::process::ExitCode {
    opsmith::Tool::new("opsmith").main()
}
