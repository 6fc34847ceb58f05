//! The `prove` command: proves or refutes the rules of a tool, with no input file.

use crate::report::Failure;
use crate::{Tool, npy, output};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use opsmith_builder::pass::{Canonicalization, suggestion};
use opsmith_builder::rewrite::RuleSet;
use opsmith_prove::{Counterexample, Prover};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Prove or refute each rewrite rule, with the solver z3
///
/// Each rule gets one line, which starts with `proved`, `refuted` or `unknown`. The status is 1 if any is refuted.
#[derive(clap::Args)]
pub struct Prove {
    /// The rule sets [default: all of the tool's]
    #[arg(value_name = "RULE_SET")]
    names: Vec<String>,
    /// The seconds after which a rule is unknown [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// The seconds that a rule which holds at the corners is tried on other constants [default: 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    extra_time: Option<Duration>,
    /// Write each counterexample into a folder inside this one, as the files that `run` takes
    #[arg(long, value_name = "DIR")]
    counterexamples: Option<PathBuf>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration.ok_or("expected a number of seconds that is not negative")
}

impl Prove {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        let mut prover = Prover::new();
        if let Some(limit) = self.time_limit {
            prover = prover.time_limit(limit);
        }
        if let Some(time) = self.extra_time {
            prover = prover.extra_time(time);
        }
        let sets = self.sets(tool)?;
        // It shows only on a terminal.
        let style = ProgressStyle::with_template("{bar:14} {elapsed} {pos} of {len} rules")
            .expect("it is a template");
        let bar = ProgressBar::new(sets.iter().map(|it| it.rules().len() as u64).sum())
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        let proofs = prover.prove_sets(&sets, |count| {
            bar.set_length(count as u64);
            bar.inc(1);
        });
        drop(bar);
        let proofs = proofs.map_err(|error| Failure::new(tool.name, error))?;
        output::print(|stream| {
            proofs
                .iter()
                .try_for_each(|proof| writeln!(stream, "{proof}"))
        })?;
        let refuted = Vec::from_iter(
            proofs
                .iter()
                .filter_map(|it| Some((&it.rule, it.counterexample()?))),
        );
        for (number, (rule, counterexample)) in refuted.iter().enumerate() {
            if let Some(folder) = self
                .counterexamples
                .as_ref()
                .map(|it| it.join(number.to_string()))
            {
                save(
                    &folder,
                    &format!("// {rule}\n{counterexample}\n"),
                    counterexample,
                )
                .map_err(|error| Failure::new(folder.display(), error))?;
            }
        }
        if refuted.is_empty() {
            Ok(())
        } else {
            Err(Failure::shown())
        }
    }

    fn sets(&self, tool: &Tool) -> Result<Vec<RuleSet>, Failure> {
        let of_dialects = tool
            .dialects
            .iter()
            .filter_map(|it| Some(it.interface::<Canonicalization>()?.0()));
        let all = Vec::from_iter(
            tool.rules
                .iter()
                .cloned()
                .chain(tool.passes.iter().filter_map(|it| it.rules().cloned()))
                .chain(of_dialects),
        );
        if all.is_empty() {
            return Err(tool.wrong_call("this tool has no rule set to prove"));
        }
        let (mut chosen, flag) = (Vec::new(), |name: &str| name.replace('_', "-"));
        for name in &self.names {
            let count = chosen.len();
            chosen.extend(
                all.iter()
                    .filter(|it| flag(it.name()) == flag(name))
                    .cloned(),
            );
            if chosen.len() == count {
                let hint = suggestion(name, all.iter().map(RuleSet::name));
                return Err(tool.wrong_call(format!("there is no rule set `{name}`{hint}")));
            }
        }
        Ok(if self.names.is_empty() { all } else { chosen })
    }
}

fn save(folder: &Path, text: &str, counterexample: &Counterexample) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    output::save(&folder.join("functions.mlir"), |stream| {
        stream.write_all(text.as_bytes())
    })?;
    for (position, array) in counterexample
        .arrays()
        .map_err(io::Error::other)?
        .iter()
        .enumerate()
    {
        output::save(&folder.join(format!("argument-{position}.npy")), |stream| {
            npy::save(array, stream)
        })?;
    }
    Ok(())
}
