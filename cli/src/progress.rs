//! Shows on a terminal how far a long compile has come.

use indicatif::{ProgressBar, ProgressStyle};
use opsmith_codegen::progress::{Stage, watch};
use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// A shorter compile shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// Runs `compile`, which reads the file `name` and compiles it. The line is gone when this returns.
pub fn showing<T>(name: &str, compile: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return compile();
    }
    let (watcher, stages) = mpsc::channel();
    thread::scope(|scope| {
        // Without a thread, nothing is shown.
        drop(thread::Builder::new().spawn_scoped(scope, move || show(name, &stages)));
        watch(watcher, compile)
    })
}

fn show(name: &str, stages: &Receiver<Stage>) {
    let style = ProgressStyle::with_template("{bar:14} {elapsed} {wide_msg}");
    // Reading comes before the stages.
    let bar =
        ProgressBar::new(Stage::COUNT as u64 + 1).with_style(style.expect("it is a template"));
    let (start, mut stage) = (Instant::now(), None);
    loop {
        match stages.recv_timeout(TICK) {
            Ok(next) => stage = Some(next),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if start.elapsed() >= PATIENCE {
            bar.set_position(stage.map_or(0, |stage| stage as u64 + 1));
            bar.set_message(format!("{}: {name}", describe(stage)));
        }
    }
}

fn describe(stage: Option<Stage>) -> &'static str {
    match stage {
        None => "reading",
        Some(Stage::Checking) => "checking ops",
        Some(Stage::Fusing) => "fusing ops and packing weights",
        Some(Stage::Buffers) => "assigning buffers",
        Some(Stage::Kernels) => "generating kernels",
        Some(Stage::Lowering) => "lowering to LLVM",
        Some(Stage::MachineCode) => "generating machine code",
    }
}
