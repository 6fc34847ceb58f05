//! The command line.

mod array;
mod bench;
mod builtin;
mod input;
mod npy;
mod output;
mod report;
mod run;

use crate::Context;
use crate::dialect::Dialect;
use crate::pass::{IntoPass, Pass, Pipeline};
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
    dialects: Vec<&'static Dialect>,
    passes: Vec<Pass>,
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
        Self {
            name,
            dialects: Vec::new(),
            passes: builtin::passes(),
        }
    }

    /// Adds a dialect.
    #[must_use]
    pub fn dialect(mut self, dialect: &'static Dialect) -> Self {
        self.dialects.push(dialect);
        self
    }

    /// Adds a pass or a rule set, as a flag of its name.
    #[must_use]
    pub fn pass(mut self, pass: impl IntoPass) -> Self {
        self.passes.push(pass.into_pass());
        self
    }

    fn context(&self) -> Result<Context, Failure> {
        let context = Context::new();
        for dialect in &self.dialects {
            context
                .register(dialect)
                .map_err(|error| Failure::new(self.name, error))?;
        }
        Ok(context)
    }

    fn optimize(&self) -> Result<(), Failure> {
        let (mut file, mut destination, mut pipeline) =
            ("-".to_owned(), "-".to_owned(), Pipeline::new());
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            let flag = argument.trim_start_matches('-');
            let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
            if argument == "-o" {
                destination = arguments.next().unwrap_or(destination);
            } else if flag == argument || flag.is_empty() {
                file = argument;
            } else if let Some(pass) = self.passes.iter().find(|pass| pass.name() == name) {
                let set = |pass: Pass, option: &str| {
                    let (name, value) = option.split_once('=').unwrap_or((option, ""));
                    pass.option(name, value)
                };
                let pass = options.split_whitespace().try_fold(pass.clone(), set);
                pipeline = pipeline
                    .pass(pass.map_err(|error| Failure::new(self.name, error).wrong_call())?);
            } else {
                pipeline = pipeline.stock(&format!("{name}{{{options}}}"));
            }
        }
        let (source, context) = (input::Source::read(file.as_ref())?, self.context()?);
        let mut module = source.parse(&context)?;
        pipeline
            .run(&mut module)
            .map_err(|error| Failure::in_source(&source, &error))?;
        let mut outputs = output::Outputs::default();
        outputs.write(destination.as_ref(), |stream| writeln!(stream, "{module}"))?;
        outputs.commit()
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
        if !matches!(
            std::env::args().nth(1).as_deref(),
            Some("run" | "--help" | "--version")
        ) {
            return self.optimize();
        }
        let parsed = CommandLine::command()
            .name(self.name)
            .try_get_matches()
            .and_then(|matches| CommandLine::from_arg_matches(&matches));
        match parsed.map(|line| line.command) {
            Ok(Command::Run(run)) => run.execute(&self.context()?),
            Err(error) if error.use_stderr() => Err(Failure::usage(&error)),
            Err(help) => output::print(|stream| write!(stream, "{help}")),
        }
    }
}
