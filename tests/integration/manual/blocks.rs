//! Runs the blocks of each page in order, in one folder.

use super::pages::{Block, Page, pages};
use super::{runs_outside, samples};
use crate::cli::demo::tool;
use crate::cli::folder::{Folder, OPSMITH};
use crate::support::{MLIR, peer_python};
use regex_lite::Regex;
use std::process::{Command, Output};

/// For each language, a script that must succeed in silence on a block that is saved as `block`.
const SCRIPTS: [(&str, &str); 5] = [
    ("sh", "source block >/dev/null"),
    ("mlir", "opsmith block >/dev/null"),
    ("c", "cc -Wall -Werror -fopenmp *.o -x c block -lm; ./a.out"),
    (
        "tablegen",
        r#"mlir-tblgen -I "$HEADERS" --gen-rewriters block -o rules; grep -q matchAndRewrite rules"#,
    ),
    (
        "pdll",
        r#"mlir-pdll -I "$HEADERS" -x cpp block -o rules; grep -q PDLPatternModule rules"#,
    ),
];

pub fn can_run(_: &Page, block: &Block) -> bool {
    block.language == "console" || script(block).is_some()
}

fn script(block: &Block) -> Option<&'static str> {
    let found = SCRIPTS.iter().find(|(name, _)| *name == block.language);
    found.map(|(_, script)| *script)
}

fn shell(folder: &Folder, script: &str) -> Output {
    let prelude = r#"exec 2>&1; set -euo pipefail
        PATH=${OPSMITH%/*}:$MLIR/bin:$PATH HEADERS=$MLIR/include
        python3() { "$PEER_PYTHON" "$@"; }"#;
    Command::new("bash")
        .args(["-c", &format!("{prelude}\n{script}")])
        .env("OPSMITH", OPSMITH)
        .env("MLIR", MLIR)
        .current_dir(folder.path("."))
        .output()
        .unwrap()
}

/// Whether a command succeeded, and what it printed.
fn outcome(output: Output) -> (bool, String) {
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    // The tests have the example under another path than cargo does.
    let printed = printed.replace("tests/integration/../../", "");
    (output.status.success(), printed)
}

fn without_times(text: &str) -> String {
    let figure = Regex::new(r" *\d+\.\d+").unwrap();
    figure.replace_all(text, " X").into_owned()
}

/// Each command after a `$` must print the lines below it, and fail if those have an error.
/// `cat` of a file that is not yet in the folder shows what the reader is to save.
fn replay(folder: &Folder, block: &Block) {
    let session = block.text.strip_prefix("$ ").expect(&block.place);
    for step in session.split("\n$ ") {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let words = shlex::split(command).expect(&block.place);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let (has_succeeded, printed) = outcome(match words[..] {
            ["cat", name] if !name.contains('/') && !folder.path(name).exists() => {
                folder.write(name, format!("{shown}\n"));
                continue;
            }
            ["demo-opt", ..] => tool(folder, &words[1..]),
            _ => shell(folder, command),
        });
        let mut texts = [&printed, shown].map(|text| text.trim_end().to_owned());
        if words.contains(&"--profile") {
            texts = texts.map(|text| without_times(&text));
        }
        assert!(
            texts[0] == texts[1] && has_succeeded != shown.contains("error:"),
            "{}: `{command}` {} and prints\n{printed}",
            block.place,
            if has_succeeded { "succeeds" } else { "fails" }
        );
    }
}

#[test]
fn each_block_does_what_its_page_shows() {
    for page in pages() {
        let folder = samples::folder(&page.path);
        let blocks = page.blocks.iter();
        for block in blocks.filter(|block| !runs_outside(&page, block)) {
            if block.text.contains("python3") && peer_python().is_none() {
                continue;
            }
            if block.language == "console" {
                replay(&folder, block);
            } else if let Some(script) = script(block) {
                folder.write("block", &block.text);
                let found = outcome(shell(&folder, script));
                assert_eq!(found, (true, String::new()), "{}", block.place);
            }
        }
    }
}
