//! What a command leaves behind, and says, when a signal ends it.

use super::demo::tool;
use super::folder::*;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// The shell's name and the number of each.
const INTERRUPTIONS: [(&str, i32); 3] = [("HUP", 1), ("INT", 2), ("TERM", 15)];

/// Starts a command, and waits until it has made a temporary file. `signals` is a flag of `env`.
fn start(folder: &Folder, signals: &str, arguments: &str) -> Child {
    let mut child = Command::new("env")
        .args([signals, OPSMITH])
        .args(arguments.split(' '))
        .current_dir(folder.path("."))
        .env("TMPDIR", folder.path("."))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while !folder.names().iter().any(|name| name.starts_with(".tmp")) {
        let is_waiting = child.try_wait().unwrap().is_none() && start.elapsed().as_secs() < 120;
        assert!(is_waiting, "{arguments} made no temporary file");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

fn send(folder: &Folder, signal: &str, child: &Child) {
    success(folder.shell(&format!("kill -s {signal} {}", child.id())));
}

/// A command that opens a pipe waits for its other end, with its earlier outputs still unnamed.
fn folder_with_pipe() -> Folder {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    folder.write("old", "old");
    success(folder.shell("mkfifo pipe && mkdir models && mkfifo models/pipe.mlir"));
    folder
}

const RUN: &str = "run f.mlir --input x.npy --output old --output pipe";

#[test]
#[cfg(target_os = "linux")]
fn an_interruption_leaves_no_temporary_file() {
    let folder = folder_with_pipe();
    let before = folder.names();
    for arguments in [
        RUN,
        "compile f.mlir -o old --header pipe",
        "inventory models",
    ] {
        for (signal, number) in INTERRUPTIONS {
            let mut child = start(&folder, "--default-signal", arguments);
            send(&folder, signal, &child);
            assert_eq!(child.wait().unwrap().signal(), Some(number), "{arguments}");
            assert_eq!(folder.names(), before, "{arguments}");
            assert_eq!(folder.read("old"), b"old");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_crash_leaves_no_temporary_file() {
    let folder = folder_with_pipe();
    let before = folder.names();
    let mut child = start(&folder, "--default-signal", RUN);
    // It holds the list of its files for a moment after it has made one.
    std::thread::sleep(Duration::from_millis(500));
    send(&folder, "ABRT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(folder.names(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_that_is_ignored_stays_so() {
    let folder = folder_with_pipe();
    let mut child = start(&folder, "--ignore-signal=HUP", RUN);
    send(&folder, "HUP", &child);
    assert_same_array(&folder.read("pipe"), &floats("(2,)", &[9., 16.]));
    assert!(child.wait().unwrap().success());
    assert_same_array(&folder.read("old"), &floats("(2,)", &[6., 8.]));
}

/// The pass follows the chain of sums by recursion, in each function on a thread of MLIR's.
#[test]
fn an_overflow_in_a_stock_pass_is_reported_once() {
    const LINKS: usize = 20_000;
    let chain: String = (0..LINKS)
        .map(|link| format!("%v{} = arith.addi %v{link}, %v0 : index\n", link + 1))
        .collect();
    let function = |name| {
        format!(
            "func.func @{name}(%m: memref<?xf32>, %v0: index) -> f32 {{
              %r = scf.execute_region -> f32 {{
                {chain}
                %x = memref.load %m[%v{LINKS}] : memref<?xf32>
                scf.yield %x : f32
              }}
              return %r : f32
            }}\n"
        )
    };
    let folder = Folder::new(function("f") + &function("g"));
    let script = "ulimit -s 512; opsmith f.mlir --affine-raise-from-memref -o /dev/null";
    let errors = failure(1, folder.shell(script));
    assert_eq!(errors.matches("a pass crashed on this file").count(), 1);
}

#[test]
fn an_overflow_in_a_function_pass_is_reported_once() {
    let folder = Folder::new("func.func @f() { return } func.func @g() { return }");
    let errors = failure(1, tool(&folder, &["f.mlir", "--overflow"]));
    assert_eq!(errors.matches("a pass crashed on this file").count(), 1);
}
