//! Reads flags as `mlir-opt` does: each has one dash or two, and passes keep their order.

use crate::report::Failure;
use crate::{Tool, describe};
use clap::{Arg, ArgAction, Command};
use opsmith_builder::pass::{Pass, Pipeline, stock_passes, suggestion};
use std::ffi::OsString;

const PIPELINE: &str = "pass-pipeline";

/// The flags that clap adds by itself.
const AUTOMATIC: [&str; 4] = ["help", "version", "h", "V"];

/// Takes the passes out of `arguments`, and leaves the rest in the form that `command` reads.
pub fn separate(
    tool: &Tool,
    command: &Command,
    arguments: impl Iterator<Item = OsString>,
) -> Result<(Vec<OsString>, Pipeline), Failure> {
    if let Some(pass) = tool
        .passes
        .iter()
        .find(|pass| is_taken(command, pass.name()))
    {
        let problem = format!(
            "the pass `{}` has the name of an option of every tool; rename it",
            pass.name()
        );
        return Err(Failure::new(tool.name, problem));
    }
    let mut arguments = arguments.peekable();
    let (mut rest, mut pipeline) = (vec![tool.name.into()], Pipeline::new());
    if arguments
        .peek()
        .is_some_and(|first| first == "help" || command.find_subcommand(first).is_some())
    {
        rest.extend(&mut arguments);
    }
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let flag = text
            .strip_prefix("--")
            .or_else(|| text.strip_prefix('-'))
            .unwrap_or_default();
        let (name, value) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let passes = if flag.is_empty() {
            let is_last_flag = argument == "--";
            rest.push(argument);
            rest.extend(
                arguments
                    .by_ref()
                    .take(if is_last_flag { usize::MAX } else { 0 }),
            );
            continue;
        } else if name == PIPELINE || name == "p" {
            let given = value
                .map(str::to_owned)
                .or_else(|| arguments.next()?.into_string().ok());
            given.ok_or_else(|| tool.wrong_call(format!("--{PIPELINE} needs a pipeline")))?
        } else if is_taken(command, name) {
            let is_followed = value.is_none()
                && option(command, name).is_some_and(|option| {
                    option.get_action().takes_values() && !option.is_require_equals_set()
                });
            let mut normal = OsString::from(if name.len() > 1 && !text.starts_with("--") {
                "-"
            } else {
                ""
            });
            normal.push(&argument);
            rest.push(normal);
            rest.extend(arguments.by_ref().take(usize::from(is_followed)));
            continue;
        } else {
            check_pass(tool, command, name)?;
            format!("{name}{{{}}}", value.unwrap_or_default())
        };
        pipeline = pipeline
            .then(Pipeline::parse(&passes, &tool.passes).map_err(|error| tool.wrong_call(error))?);
    }
    Ok((rest, pipeline))
}

fn option<'c>(command: &'c Command, name: &str) -> Option<&'c Arg> {
    let is_named = |option: &&Arg| {
        option.get_long() == Some(name)
            || option
                .get_short()
                .is_some_and(|short| name.chars().eq([short]))
    };
    command.get_arguments().find(is_named)
}

fn is_taken(command: &Command, name: &str) -> bool {
    AUTOMATIC.contains(&name) || option(command, name).is_some()
}

fn check_pass(tool: &Tool, command: &Command, name: &str) -> Result<(), Failure> {
    let own = || tool.passes.iter().map(Pass::name);
    let stock = || stock_passes().map(|pass| pass.name);
    if own().any(|known| known == name) || stock().any(|known| known == name) {
        return Ok(());
    }
    let mut known: Vec<&str> = stock().collect();
    known.extend(
        own()
            .chain(AUTOMATIC)
            .chain(command.get_arguments().filter_map(Arg::get_long)),
    );
    Err(tool.wrong_call(format!(
        "there is no pass or option `{name}`{}",
        suggestion(name, known)
    )))
}

/// Adds the tool's passes, for help and completions. clap is never given one to parse.
pub fn with_passes(command: Command, tool: &Tool) -> Command {
    command.args(tool.passes.iter().map(|pass| {
        let summary = describe::summary(pass.doc());
        let full = format!("{}\n{}", pass.doc(), describe::options(pass));
        flag(pass.name())
            .help(summary)
            .long_help(full.trim().to_owned())
    }))
}

/// Adds the stock passes, for completions.
pub fn with_stock_passes(command: Command) -> Command {
    let free = stock_passes().filter(|pass| !is_taken(&command, pass.name));
    let flags: Vec<_> = free
        .map(|pass| flag(pass.name).help(describe::summary(pass.summary)))
        .collect();
    command.args(flags)
}

fn flag(name: &str) -> Arg {
    Arg::new(format!("pass {name}"))
        .long(name.to_owned())
        .action(ArgAction::SetTrue)
        .help_heading("Passes")
}
