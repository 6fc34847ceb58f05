//! The manual and `--help` have the same commands and flags.

use super::pages::{Block, Page, pages};
use crate::cli::folder::{OPSMITH, success};
use crate::support::pipe;
use regex_lite::Regex;
use std::collections::BTreeSet;

pub fn is_synopsis(_: &Page, block: &Block) -> bool {
    block.language == "text" && block.text.starts_with("opsmith ")
}

fn printed(line: &str) -> String {
    let arguments: Vec<_> = line.split_whitespace().collect();
    success(pipe(OPSMITH, &arguments, ""))
}

/// The first group of each match of `pattern`.
fn all(pattern: &str, text: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|groups| groups[1].to_owned()).collect()
}

/// The subcommands, and the empty name for running passes.
fn commands() -> BTreeSet<String> {
    let mut commands = all(r"(?m)^  ([a-z]+)  ", &printed("--help"));
    commands.remove("help");
    commands.insert(String::new());
    commands
}

/// The flags that `--help` gives `command`, each as `--name VALUE` or `--name`.
fn flags(command: &str) -> BTreeSet<String> {
    let help = printed(&format!("{command} --help")).replace(['<', '>'], "");
    let mut flags = all(r"(?m)^ {2,6}(?:-\w, )?(--?[a-z-]+(?: [A-Z]\S*)?)", &help);
    flags.extend(all(r"(?m)^  (-\w), ", &help));
    flags.retain(|flag| !["-h", "--help", "-V", "--version"].contains(&flag.as_str()));
    flags
}

fn name(flag: &str) -> &str {
    flag.split(' ').next().unwrap()
}

/// A synopsis names its operand as `--help` does, and has every flag unless it ends in ` ...`.
#[test]
fn each_synopsis_agrees_with_help() {
    let mut shown = BTreeSet::new();
    for page in pages() {
        for block in page.blocks.iter().filter(|block| is_synopsis(&page, block)) {
            for line in format!("\n{}", block.text).split("\nopsmith ").skip(1) {
                let place = format!("{}: {line}", block.place);
                let command = all("^([a-z]*)", line).pop_first().unwrap();
                let help = printed(&format!("{command} --help")).replace(['<', '>'], "");
                let operand = all(r"(?m)^Usage: .* (\S+)$", &help).pop_first().unwrap();
                let rest = line[command.len()..].trim_start();
                assert!(rest.starts_with(&operand), "{place}");

                let written = all(r"[ \[](--?[a-z][a-z-]*(?: [A-Z][\w.]*)?)", line);
                let real = flags(&command);
                if line.contains(" ... ") {
                    let is_real = |flag: &String| real.contains(flag) || real.contains(name(flag));
                    assert!(written.iter().all(is_real), "{place}");
                } else {
                    assert_eq!(written, real, "{place}");
                }
                shown.insert(command);
            }
        }
    }
    assert_eq!(shown, commands());
}

#[test]
fn each_flag_is_in_the_manual() {
    let spans: Vec<_> = pages().flat_map(|page| page.spans).collect();
    let written = all(r"(--?[a-z][a-z-]*)", &spans.join(" "));
    for command in commands() {
        for flag in flags(&command) {
            assert!(written.contains(name(&flag)), "opsmith {command} {flag}");
        }
    }
}
