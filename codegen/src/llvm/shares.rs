//! LLVM compiles a module on one thread, so this shares out the kernels. A kernel uses nothing else of
//! its module, so it can be in any object.

use super::unit::{ObjectFile, Unit};
use crate::kernel;
use crate::target::Target;
use opsmith_builder::Result;
use std::cmp::Reverse;
use std::panic::resume_unwind;
use std::thread;

/// Each thread first reads a copy of the whole module, so fewer instructions gain nothing.
const LEAST_SHARE: usize = 1_500;
/// What LLVM expects of a thread.
const STACK: usize = 8 << 20;

/// Objects that together define what `unit` does.
pub fn compile(unit: Unit, target: &Target) -> Result<Vec<ObjectFile>> {
    let functions = unit.function_sizes();
    let shares = divide(&functions, target.compiling_threads());
    if shares.is_empty() {
        return Ok(vec![unit.compile()?]);
    }
    let bitcode = unit.bitcode();
    let bitcode = bitcode.bytes();
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        for share in &shares {
            let compile = move || {
                let copy = Unit::read(bitcode, target)?;
                copy.keep_only(share)?;
                copy.compile()
            };
            // A share whose thread does not start stays here.
            let thread = thread::Builder::new().stack_size(STACK);
            if let Ok(helper) = thread.spawn_scoped(scope, compile) {
                unit.import(share);
                helpers.push(helper);
            }
        }
        let mut objects = vec![unit.compile()?];
        for helper in helpers {
            objects.push(helper.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(objects)
    })
}

/// The kernels for each thread but the first, which keeps all else.
fn divide(functions: &[(String, usize)], threads: usize) -> Vec<Vec<&str>> {
    let (mut kernels, others): (Vec<_>, Vec<_>) = functions
        .iter()
        .partition(|(name, _)| name.starts_with(kernel::PREFIX));
    let size =
        |functions: &[&(String, usize)]| functions.iter().map(|(_, size)| size).sum::<usize>();
    let count = ((size(&kernels) + size(&others)) / LEAST_SHARE).clamp(1, threads);
    let mut shares = vec![(0, Vec::new()); count];
    shares[0].0 = size(&others);
    kernels.sort_by_key(|(_, size)| Reverse(size));
    for (name, size) in kernels {
        // Of shares that are about equal the first is taken, so a lone kernel is not moved.
        let lightest = shares.iter_mut().min_by_key(|share| share.0 / LEAST_SHARE);
        if let Some((load, names)) = lightest {
            *load += size;
            names.push(name.as_str());
        }
    }
    let moved = shares.into_iter().skip(1).map(|(_, names)| names);
    moved.filter(|names| !names.is_empty()).collect()
}
