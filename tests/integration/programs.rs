//! Random whole programs give the interpreter's answer on every path.
//!
//! A new construct needs a variant in `tree`, its meaning in `interpret`, its spelling in `text`,
//! and a step in `generate`.

mod campaign;
mod generate;
mod interpret;
mod paths;
mod shrink;
mod text;
mod tree;

use campaign::Campaign;
use generate::generate;
use opsmith::{Context, Module};
use paths::{OTHER_PATHS, PATHS, Path};
use std::ops::Range;
use text::text;

fn check(seeds: Range<u64>, path: Path) {
    let programs = Vec::from_iter(seeds.map(generate));
    let failures = path.failures(&Context::new(), &Vec::from_iter(&programs));
    if let Some((program, problem)) = failures.first() {
        panic!(
            "{}: {problem}\n{}{:?}",
            path.name,
            text(program),
            program.inputs
        );
    }
}

#[test]
fn programs_verify_and_use_every_construct() {
    let (context, mut all) = (Context::new(), String::new());
    for source in (0..500).map(|seed| text(&generate(seed))) {
        if let Err(error) = Module::parse(&context, &source).and_then(|module| module.verify()) {
            panic!("{error}\n{source}");
        }
        all += &source;
    }
    let constructs = "linalg.generic linalg.index linalg.matmul linalg.conv_2d linalg.reduce \
        linalg.transpose floordiv mod tensor.extract_slice tensor.insert_slice tensor.pad low[-1 \
        tensor.concat tensor.collapse_shape tensor.expand_shape tensor.reshape tensor.cast \
        tensor.generate arith.index_castui func.call scf.for scf.while scf.if cf.cond_br \
        memref.subview memref.copy memref.store tensor<0x tensor<?x tensor<1x xi1>";
    for construct in constructs.split_whitespace() {
        assert!(all.contains(construct), "no program has `{construct}`");
    }
}

#[test]
fn programs_are_right_on_every_path() {
    PATHS.into_iter().for_each(|path| check(0..60, path));
}

#[test]
fn programs_are_right_on_the_other_paths() {
    for (first, path) in (100..).step_by(15).zip(OTHER_PATHS) {
        check(first..first + 15, path);
    }
}

/// It runs `PROGRAMS_COUNT` seeds from `PROGRAMS_FIRST`, and writes each failure in `PROGRAMS_FOLDER`.
/// `PROGRAMS_PATHS` may list the paths to take, as in `default,tile`.
#[test]
#[ignore = "it takes minutes; run it with `--release`"]
fn many_more_programs_are_right() {
    let campaign = Campaign::from_environment();
    let failures = campaign.run(std::thread::current().name().unwrap());
    assert_eq!(failures, 0, "see {}", campaign.folder.display());
}
