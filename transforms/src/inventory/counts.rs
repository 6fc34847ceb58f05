//! The numbers of an inventory, and the reports of them.

use super::Focus;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// How often each op occurs, in one module or in several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The full name and the instances of each op, in order of first appearance.
    pub ops: Vec<(String, usize)>,
    /// How many configurations there are. For several modules it is the sum.
    pub configurations: usize,
    pub(super) focus: Focus,
}

impl Counts {
    /// Adds up `counts`, each of which is the name of an op and a number of instances.
    pub fn new<'a>(
        focus: Focus,
        counts: impl Iterator<Item = (&'a str, usize)>,
        configurations: usize,
    ) -> Self {
        let (mut ops, mut positions) = (Vec::new(), FxHashMap::default());
        for (name, count) in counts {
            let position = *positions.entry(name).or_insert_with(|| {
                ops.push((name.to_owned(), 0));
                ops.len() - 1
            });
            ops[position].1 += count;
        }
        Self {
            ops,
            configurations,
            focus,
        }
    }

    /// The counts of several named modules together.
    pub fn combine(files: &[(String, Self)]) -> Self {
        let all = || files.iter().map(|(_, counts)| counts);
        let ops = all().flat_map(|counts| &counts.ops);
        Self::new(
            all().next().map(|counts| counts.focus).unwrap_or_default(),
            ops.map(|(name, count)| (name.as_str(), *count)),
            all().map(|counts| counts.configurations).sum(),
        )
    }

    /// How many ops there are.
    pub fn instances(&self) -> usize {
        self.ops.iter().map(|(_, count)| count).sum()
    }

    /// Each op and its instances, the most frequent first.
    pub fn descending(&self) -> Vec<(&str, usize)> {
        let ops = self.ops.iter().map(|(name, count)| (name.as_str(), *count));
        let mut ops: Vec<_> = ops.collect();
        ops.sort_by_key(|&(_, count)| Reverse(count));
        ops
    }

    /// What reports leave out of each op's name.
    pub(super) fn prefix(&self) -> &'static str {
        let prefix = self.focus.prefix;
        let is_shared = self.ops.iter().all(|(name, _)| name.starts_with(prefix));
        if is_shared { prefix } else { "" }
    }

    /// `DIALECT-op-report.txt` if all ops are of the dialect in focus, and else `op-report.txt`.
    pub fn report_name(&self) -> String {
        format!("{}op-report.txt", self.prefix().replace('.', "-"))
    }

    /// The report of one module, which came from the file `source`.
    pub fn report(&self, source: &str) -> String {
        format!(
            "Source: {source}\n{}\n\
             Distinct mnemonics: {}\n\
             Distinct op configurations (normalized SSA + provenance): {}\n\n\
             Per-mnemonic counts (descending):\n{}",
            self.total(),
            self.ops.len(),
            self.configurations,
            self.rows()
        )
    }

    /// The report of several modules, each with its path.
    pub fn combined_report(directory: &str, files: &[(String, Self)]) -> String {
        let (all, rule) = (Self::combine(files), "─".repeat(72));
        let widths = files.iter().map(|(path, _)| path.chars().count());
        let width = widths.max().unwrap_or(0);
        let row = |(path, counts): &(String, Self)| {
            format!(
                "  {path:width$}  {:6} instances  {:3} mnemonics  {:4} configs\n",
                counts.instances(),
                counts.ops.len(),
                counts.configurations
            )
        };
        format!(
            "Directory: {}/\nFiles: {}\n{}\n\
             Distinct mnemonics (union): {}\n\
             Distinct op configurations (sum): {}\n\n\
             {rule}\n\nPer-file summary:\n{}\n\
             {rule}\n\nCombined per-mnemonic counts (descending):\n{}",
            directory.trim_end_matches('/'),
            files.len(),
            all.total(),
            all.ops.len(),
            all.configurations,
            files.iter().map(row).collect::<String>(),
            all.rows()
        )
    }

    fn total(&self) -> String {
        let dialect = self.prefix().replace('.', " ");
        format!("Total {dialect}op instances: {}", self.instances())
    }

    fn rows(&self) -> String {
        let (total, prefix) = (self.instances() as f64, self.prefix());
        let row = |(name, count): (&str, usize)| {
            let share = 100.0 * count as f64 / total;
            format!("  {:40} {count:6}  ({share:5.2}%)\n", &name[prefix.len()..])
        };
        self.descending().into_iter().map(row).collect()
    }
}
