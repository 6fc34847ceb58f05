//! The command line.

mod array;
mod bench;
mod input;
mod npy;
mod output;
mod report;
mod run;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use report::Failure;
use std::process::ExitCode;

/// A program with opsmith's command line.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     opsmith::Tool::new("my-tool").main()
/// }
/// ```
#[derive(Debug)]
pub struct Tool {
    name: &'static str,
}

/// Compiles and runs MLIR
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
}

impl Tool {
    /// A tool that calls itself `name` in its help.
    pub fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// Does what the arguments of this process ask, and reports any error on standard error.
    ///
    /// The status is 0 for success, 1 for an error, and 2 for a wrong call.
    #[must_use = "return it from `main`"]
    pub fn main(self) -> ExitCode {
        self.execute()
            .map_or_else(Failure::report, |()| ExitCode::SUCCESS)
    }

    fn execute(self) -> Result<(), Failure> {
        let parsed = CommandLine::command()
            .name(self.name)
            .try_get_matches()
            .and_then(|matches| CommandLine::from_arg_matches(&matches));
        match parsed.map(|line| line.command) {
            Ok(Command::Run(run)) => run.execute(),
            Err(error) if error.use_stderr() => Err(Failure::usage(&error)),
            Err(help) => output::print(|stream| write!(stream, "{help}")),
        }
    }
}
