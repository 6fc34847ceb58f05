//! The command line of opsmith, as a library, so that a tool with dialects and passes of its own
//! has all of it. Depend on `opsmith`, which re-exports [`Tool`].

mod arguments;
mod bench;
mod builtin;
mod compile;
mod describe;
mod expectations;
mod graph;
mod input;
mod inventory;
mod model;
mod npy;
mod optimize;
mod output;
mod printing;
mod progress;
mod prove;
mod report;
mod run;
mod temporary;
mod watch;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use opsmith_builder::Context;
use opsmith_builder::dialect::Dialect;
use opsmith_builder::pass::{IntoPass, Pass, stock_passes};
use opsmith_builder::rewrite::RuleSet;
use report::Failure;
use std::ffi::OsString;
use std::process::ExitCode;

/// A program with opsmith's command line, and dialects and passes of its own.
#[derive(Debug)]
pub struct Tool {
    name: &'static str,
    dialects: Vec<&'static Dialect>,
    passes: Vec<Pass>,
    /// The rule sets that only `prove` knows.
    rules: Vec<RuleSet>,
    /// Whether its arguments are those of the process, so that a copy of that does the same.
    is_process: bool,
}

/// Runs passes on MLIR as mlir-opt does, and compiles and runs it
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true
)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    optimize: optimize::Optimize,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Compile(compile::Compile),
    Inventory(inventory::InventoryCommand),
    Describe(describe::Describe),
    Graph(graph::Graph),
    Prove(prove::Prove),
    /// Print the script that completes this command line in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Tool {
    /// A tool that calls itself `name` in its help. It has the built-in and the stock passes.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            dialects: Vec::new(),
            passes: builtin::passes(),
            rules: Vec::new(),
            is_process: false,
        }
    }

    /// Adds a dialect.
    #[must_use]
    pub fn dialect(mut self, dialect: &'static Dialect) -> Self {
        self.dialects.push(dialect);
        self
    }

    /// Adds a pass or a rule set, as a flag of its name. It hides any other pass of that name.
    #[must_use]
    pub fn pass(mut self, pass: impl IntoPass) -> Self {
        let pass = pass.into_pass();
        self.passes.retain(|other| other.name() != pass.name());
        self.passes.push(pass);
        self
    }

    /// Lets the command `prove` know a rule set that is no pass, such as one that a pass applies.
    #[must_use]
    pub fn proving(mut self, rules: RuleSet) -> Self {
        self.rules.push(rules);
        self
    }

    /// Does what the arguments of this process ask, and reports any error on standard error.
    ///
    /// The status is 0 for success, 1 for an error, and 2 for a wrong call. For the inventory of a
    /// directory it starts this program again, so that a crash on one file spares the others.
    #[must_use = "return it from `main`"]
    pub fn main(mut self) -> ExitCode {
        self.is_process = true;
        opsmith_builder::ir::survive_file_size_limit();
        self.main_with(std::env::args_os().skip(1))
    }

    /// [`main`](Self::main), with `arguments` in place of those after the program's name.
    ///
    /// It leaves the IR for the end of the process to free.
    #[must_use = "return it from `main`"]
    pub fn main_with(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> ExitCode {
        let execute = || self.execute(arguments.into_iter().map(Into::into));
        let crash = "the command crashed, or ran out of memory";
        match report::exit_on_crash(self.name, crash, execute) {
            Ok(()) => ExitCode::SUCCESS,
            Err(failure) => failure.report(),
        }
    }

    fn execute(&self, arguments: impl Iterator<Item = OsString>) -> Result<(), Failure> {
        let command = CommandLine::command().name(self.name);
        let (arguments, pipeline) = arguments::separate(self, &command, arguments)?;
        let parsed = arguments::with_passes(command.clone(), self)
            .try_get_matches_from(arguments)
            .and_then(|matches| CommandLine::from_arg_matches(&matches));
        let line = match parsed {
            Ok(line) => line,
            Err(error) if error.use_stderr() => return Err(Failure::usage(&error)),
            Err(help) => return output::print(|stream| write!(stream, "{help}")),
        };
        match line.command {
            None => line.optimize.execute(self, pipeline),
            Some(Command::Run(run)) => run.execute(&self.context()?),
            Some(Command::Compile(compile)) => compile.execute(self),
            Some(Command::Inventory(inventory)) => inventory.execute(self),
            Some(Command::Describe(describe)) => describe.execute(self),
            Some(Command::Graph(graph)) => graph.execute(&self.context()?),
            Some(Command::Prove(prove)) => prove.execute(self),
            Some(Command::Completions { shell }) => {
                let mut command =
                    arguments::with_stock_passes(arguments::with_passes(command, self));
                // The generator panics if its stream fails.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command, self.name, &mut script);
                output::print(|stream| stream.write_all(&script))
            }
        }
    }

    /// A new context with its dialects.
    fn context(&self) -> Result<Context, Failure> {
        let context = Context::new();
        for dialect in &self.dialects {
            let registered = context.register(dialect);
            registered.map_err(|error| Failure::new(self.name, error))?;
        }
        Ok(context)
    }

    /// The names of its own passes, and then those of the stock ones.
    fn pass_names(&self) -> impl Iterator<Item = &str> {
        // Listing the stock passes takes a while, so it waits until they are reached.
        let stock = std::iter::once_with(stock_passes).flatten();
        let own = self.passes.iter().map(Pass::name);
        own.chain(stock.map(|pass| -> &str { pass.name }))
    }

    fn wrong_call(&self, problem: impl std::fmt::Display) -> Failure {
        Failure::new(self.name, problem).wrong_call()
    }
}
