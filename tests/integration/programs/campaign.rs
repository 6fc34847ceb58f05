//! A long run. Each batch has a process of its own, so that a crash or a hang ends only that.

use super::generate::generate;
use super::paths::{Array, OTHER_PATHS, PATHS, Path};
use super::shrink::shrink;
use super::text::{list, text};
use super::tree::Program;
use opsmith::Context;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const BATCH: u64 = 25;
const PATIENCE: Duration = Duration::from_secs(600);

const FIRST: &str = "PROGRAMS_FIRST";
const COUNT: &str = "PROGRAMS_COUNT";
const ONLY: &str = "PROGRAMS_PATHS";
const FOLDER: &str = "PROGRAMS_FOLDER";
/// Set in the process of a batch.
const WORKER: &str = "PROGRAMS_WORKER";

pub struct Campaign {
    seeds: Range<u64>,
    paths: Option<Vec<Path>>,
    pub folder: PathBuf,
}

impl Campaign {
    pub fn from_environment() -> Self {
        let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
        let (first, paths) = (number(FIRST, 0), env::var(ONLY).ok());
        let default = || PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("programs");
        Self {
            seeds: first..first + number(COUNT, 1000),
            paths: paths.map(|names| names.split(',').map(str::trim).map(Path::named).collect()),
            folder: env::var_os(FOLDER).map_or_else(default, PathBuf::from),
        }
    }

    /// Returns how many failures it wrote to the folder. `test` is the test that calls it.
    pub fn run(&self, test: &str) -> usize {
        if env::var_os(WORKER).is_some() {
            self.work();
            return 0;
        }
        let mut failures = 0;
        for first in self.seeds.clone().step_by(BATCH as usize) {
            let seeds = first..self.seeds.end.min(first + BATCH);
            let other = OTHER_PATHS[(first / BATCH) as usize % OTHER_PATHS.len()];
            let usual = || [&PATHS[..], &[other]].concat();
            let paths = self.paths.clone().unwrap_or_else(usual);
            let stale = seeds.clone().map(|seed| self.folder_of(seed));
            stale.for_each(|folder| drop(fs::remove_dir_all(folder)));
            self.supervise(test, seeds.clone(), &paths);
            failures += self.failures(&seeds);
            println!("up to seed {}: {failures} failures", seeds.end);
        }
        failures
    }

    fn folder_of(&self, seed: u64) -> PathBuf {
        self.folder.join(seed.to_string())
    }

    fn has_failed(&self, seed: u64) -> bool {
        self.folder_of(seed).exists()
    }

    fn failures(&self, seeds: &Range<u64>) -> usize {
        seeds.clone().filter(|&seed| self.has_failed(seed)).count()
    }

    /// Runs a batch in a new process. If that dies, narrows the batch to one path and one seed.
    fn supervise(&self, test: &str, seeds: Range<u64>, paths: &[Path]) {
        let known = self.failures(&seeds);
        let Some(death) = self.spawn(test, &seeds, paths) else {
            return;
        };
        let middle = seeds.start.midpoint(seeds.end);
        match paths {
            _ if self.failures(&seeds) == seeds.clone().count() => {}
            &[path] if middle == seeds.start => self.record(&generate(middle), path, &death),
            [_] => {
                self.supervise(test, seeds.start..middle, paths);
                self.supervise(test, middle..seeds.end, paths);
                if self.failures(&seeds) == known {
                    let problem = format!("only with all of the seeds {seeds:?}: {death}");
                    self.record(&generate(seeds.start), paths[0], &problem);
                }
            }
            _ => paths
                .chunks(1)
                .for_each(|path| self.supervise(test, seeds.clone(), path)),
        }
    }

    /// Says how the process died, if it did.
    fn spawn(&self, test: &str, seeds: &Range<u64>, paths: &[Path]) -> Option<String> {
        let mut worker = Command::new(env::current_exe().unwrap())
            .args([test, "--exact", "--ignored", "--nocapture"])
            .env(WORKER, "")
            .env(FIRST, seeds.start.to_string())
            .env(COUNT, (seeds.end - seeds.start).to_string())
            .env(ONLY, list(paths.iter().map(|path| path.name)))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let start = Instant::now();
        while worker.try_wait().unwrap().is_none() {
            if start.elapsed() > PATIENCE {
                worker.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(10));
        }
        let status = worker.wait().unwrap();
        (!status.success()).then(|| format!("the process ended with {status}"))
    }

    fn work(&self) {
        let context = Context::new();
        let mut programs = Vec::from_iter(self.seeds.clone().map(generate));
        for &path in self.paths.iter().flatten() {
            // A program that fails on several paths most often has one cause.
            programs.retain(|program| !self.has_failed(program.seed));
            let batch = Vec::from_iter(programs.iter().filter(|program| path.changes(program)));
            if batch.is_empty() {
                continue;
            }
            let failures = path.failures(&context, &batch);
            // Shrinking may crash, so the failures are written first.
            for (program, problem) in &failures {
                self.record(program, path, problem);
            }
            let problem_of = |program: &Program| Some(path.failures(&context, &[program]).pop()?.1);
            for (program, _) in failures {
                let small = shrink(program.clone(), |smaller| problem_of(smaller).is_some());
                if let Some(problem) = problem_of(&small) {
                    self.record(&small, path, &problem);
                }
                if let Ok(module) = path.module(&context, &[&small]) {
                    let file = self.folder_of(small.seed).join("transformed.txt");
                    fs::write(file, module.to_string()).unwrap();
                }
            }
        }
    }

    fn record(&self, program: &Program, path: Path, problem: &str) {
        let folder = self.folder_of(program.seed);
        fs::create_dir_all(&folder).unwrap();
        let mut header = format!("{problem}\nopsmith run {}.mlir", path.name);
        for (argument, input) in program.body.arguments.iter().zip(&program.inputs) {
            let name = format!("v{}.npy", argument.id);
            Array::new(argument.of.element, input).save(&folder.join(&name));
            header += &format!(" --input {name}");
        }
        for (argument, input) in program.body.arguments.iter().zip(&program.inputs) {
            header += &format!("\n{argument} is {input:?}");
        }
        let header = String::from_iter(header.lines().map(|line| format!("// {line}\n")));
        let file = folder.join(path.name).with_extension("mlir");
        fs::write(file, header + &text(program)).unwrap();
    }
}
