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
    let mut names = tool.passes.iter().map(Pass::name);
    if let Some(name) = names.find(|name| is_taken(command, name)) {
        let problem =
            format!("the pass `{name}` has the name of an option of every tool; rename it");
        return Err(Failure::new(tool.name, problem));
    }
    let (mut rest, mut pipeline) = (vec![tool.name.into()], Pipeline::new());
    let mut arguments = arguments.peekable();
    let first = arguments.peek();
    let subcommand = first.and_then(|name| command.find_subcommand(name));
    if subcommand.is_some() || first.is_some_and(|name| name == "help") {
        rest.extend(&mut arguments);
    }
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let Some((name, value)) = split_flag(&text) else {
            let ends_flags = argument == "--";
            rest.push(argument);
            if ends_flags {
                rest.extend(&mut arguments);
            }
            continue;
        };
        let passes = if name == PIPELINE || name == "p" {
            let given = value.map(str::to_owned);
            let given = given.or_else(|| arguments.next()?.into_string().ok());
            given.ok_or_else(|| tool.wrong_call(format!("--{PIPELINE} needs a pipeline")))?
        } else if is_taken(command, name) {
            let lacks_dash = name.len() > 1 && !text.starts_with("--");
            let mut normal = OsString::from(if lacks_dash { "-" } else { "" });
            normal.push(&argument);
            rest.push(normal);
            if value.is_none() && option(command, name).is_some_and(takes_next_argument) {
                rest.extend(arguments.next());
            }
            continue;
        } else {
            check_pass(tool, command, name)?;
            format!("{name}{{{}}}", value.unwrap_or_default())
        };
        let parsed = Pipeline::parse(&passes, &tool.passes);
        pipeline = pipeline.then(parsed.map_err(|error| tool.wrong_call(error))?);
    }
    let rest = settle_switches(subcommand.unwrap_or(command), rest);
    Ok((rest.map_err(|problem| tool.wrong_call(problem))?, pipeline))
}

/// The name and the value of `--name=value`, `-name=value`, or either without a value.
fn split_flag(argument: &str) -> Option<(&str, Option<&str>)> {
    let flag = argument.strip_prefix("--").or(argument.strip_prefix('-'))?;
    match flag.split_once('=') {
        Some((name, value)) => Some((name, Some(value))),
        None if flag.is_empty() => None,
        None => Some((flag, None)),
    }
}

fn takes_next_argument(option: &Arg) -> bool {
    option.get_action().takes_values() && !option.is_require_equals_set()
}

/// A switch of clap takes no value. So `--x=true` becomes `--x`, and `--x=false` undoes that.
fn settle_switches(command: &Command, arguments: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let is_switch = |name| option(command, name).is_some_and(|it| !it.get_action().takes_values());
    let flag_count = arguments.iter().take_while(|&each| each != "--").count();
    let (flags, files) = arguments.split_at(flag_count);
    let mut settled = Vec::new();
    for argument in flags {
        match argument.to_str().and_then(split_flag) {
            Some((name, Some(value))) if is_switch(name) => {
                let switch = OsString::from(format!("--{name}"));
                settled.retain(|earlier| *earlier != switch);
                if boolean(value).map_err(|problem| format!("--{name}={value}: {problem}"))? {
                    settled.push(switch);
                }
            }
            _ => settled.push(argument.clone()),
        }
    }
    settled.extend_from_slice(files);
    Ok(settled)
}

/// The value of a switch, in any spelling that LLVM's tools take.
pub fn boolean(text: &str) -> Result<bool, &'static str> {
    match text {
        "" | "true" | "True" | "TRUE" | "1" => Ok(true),
        "false" | "False" | "FALSE" | "0" => Ok(false),
        _ => Err("expected `true`, `false`, `1` or `0`"),
    }
}

fn option<'c>(command: &'c Command, name: &str) -> Option<&'c Arg> {
    let letter = name.parse().ok();
    let is_named = |option: &&Arg| {
        option.get_long() == Some(name) || letter.is_some() && option.get_short() == letter
    };
    command.get_arguments().find(is_named)
}

fn is_taken(command: &Command, name: &str) -> bool {
    AUTOMATIC.contains(&name) || option(command, name).is_some()
}

fn check_pass(tool: &Tool, command: &Command, name: &str) -> Result<(), Failure> {
    if tool.pass_names().any(|known| known == name) {
        return Ok(());
    }
    let options = command.get_arguments().filter_map(Arg::get_long);
    let hint = suggestion(name, tool.pass_names().chain(AUTOMATIC).chain(options));
    Err(tool.wrong_call(format!("there is no pass or option `{name}`{hint}")))
}

/// Adds the tool's passes, for help and completions. clap is never given one to parse.
pub fn with_passes(command: Command, tool: &Tool) -> Command {
    command.args(tool.passes.iter().map(|pass| {
        let summary = describe::summary(pass.doc());
        let full = format!("{}\n{}", pass.doc(), describe::options(pass));
        let flag = flag(pass.name()).help(summary);
        flag.long_help(full.trim().to_owned())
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
