//! Blocks can be split, merged and erased, and handles on what is gone stay harmless.

use super::{context, flow};
use opsmith::dialects::cf;
use opsmith::ir::Block;
use opsmith::prelude::*;

const CHAIN: &str = "func.func @f(%x: i32) -> i32 {
      %a = arith.addi %x, %x : i32
      cf.br ^next(%a, %x : i32, i32)
    ^dead:
      cf.br ^next(%x, %x : i32, i32)
    ^next(%y: i32, %unused: i32):
      %b = arith.muli %y, %y : i32
      return %b : i32
    }";

fn blocks<'f>(f: &Builder<'f>) -> [Block<'f>; 3] {
    Vec::from_iter(f.block().unwrap().first().unwrap().blocks())
        .try_into()
        .unwrap()
}

#[test]
fn edits_keep_what_a_function_computes() {
    let context = context();
    let mut module = Module::parse(&context, CHAIN).unwrap();
    module
        .edit(|f| -> Result<()> {
            let [entry, dead, next] = blocks(f);
            f.erase_block(dead)?;
            let (next, branch) = (f.erase_argument(next, 1)?, entry.last().unwrap());
            assert_eq!(branch.successors().next(), Some(next));
            let last = f.split_block(next.last().unwrap())?;
            f.at_end(next)
                .emit(cf::br([] as [Value; 0]).successor(last))?;
            let passed = branch.operands()[0];
            f.erase(branch)?;
            f.at_end(entry).merge_block(next, &[passed])
        })
        .unwrap();
    module.verify().unwrap();
    super::check(
        &module.to_string(),
        &[
            "%0 = arith.addi",
            "-NEXT: arith.muli %0, %0",
            "-NEXT: cf.br ^bb1{{$}}",
        ],
    );
    let program = Program::compile(&module, &Target::host()).unwrap();
    assert_eq!(program.call::<i32>("f", 3).unwrap(), 36);
}

#[test]
fn misuse_is_an_error_and_changes_nothing() {
    let context = context();
    let mut module = Module::parse(&context, CHAIN).unwrap();
    let before = module.to_string();
    module.edit(|f| {
        let ([entry, dead, next], top) = (blocks(f), f.block().unwrap());
        let x = entry.arguments().next().unwrap();
        assert!(
            f.erase_block(entry).is_err()
                && f.erase_block(next).is_err()
                && f.erase_block(top).is_err()
        );
        assert!(f.erase_argument(next, 0).is_err() && f.erase_argument(next, 2).is_err());
        assert!(f.split_block(top.first().unwrap()).is_err());
        assert!(f.at_end(entry).merge_block(next, &[x, x]).is_err());
        assert!(f.at_end(entry).merge_block(dead, &[x]).is_err());
        assert!(f.at_end(dead).merge_block(dead, &[]).is_err());
        assert!(f.at_end(top).merge_block(dead, &[]).is_err());
        assert!(
            f.replace_arguments(next, &[], |_, _| Ok(Vec::new()))
                .is_err()
        );
    });
    assert_eq!(module.to_string(), before);
}

#[test]
fn what_is_erased_can_be_read_but_not_used() {
    let context = context();
    let mut module = Module::parse(&context, CHAIN).unwrap();
    module.edit(|f| {
        let [entry, dead, next] = blocks(f);
        let (old, branch) = (next.arguments().next().unwrap(), dead.last().unwrap());
        f.erase_block(dead).unwrap();
        f.erase_argument(next, 1).unwrap();
        assert_eq!(
            (old.type_ref().to_string(), next.arguments().len()),
            ("i32".into(), 2)
        );
        assert!(f.is_erased(branch) && format!("{branch} {dead} {old}").contains("cf.br"));
        let end = f.at(entry.last().unwrap());
        assert!(end.emit(flow::square(old)).is_err());
        assert!(
            end.emit(flow::jump([] as [Value; 0]).successor(dead))
                .is_err()
        );
        assert!(f.at_end(dead).index(0).is_err() && f.erase_block(dead).is_err());
    });
}

/// Whatever a program does to blocks, each step is done or refused.
#[test]
fn random_edits_do_not_crash() {
    let context = context();
    for seed in 0..200 {
        let (mut module, mut random) = (
            Module::parse(&context, CHAIN).unwrap(),
            fastrand::Rng::with_seed(seed),
        );
        module.edit(|f| {
            let mut all = Vec::from(blocks(f));
            for _ in 0..12 {
                let [block, other] = [(); 2].map(|()| all[random.usize(..all.len())]);
                let (op, given) = (
                    random.choice(Vec::from_iter(block.ops())),
                    Vec::from_iter(other.arguments()),
                );
                match (random.u8(..7), op) {
                    (0, _) => _ = f.erase_block(block),
                    (1, _) => all.extend(f.erase_argument(block, random.usize(..2))),
                    (2, _) => _ = f.at_end(other).merge_block(block, &given),
                    (3, Some(op)) => all.extend(f.split_block(op)),
                    (4, Some(op)) => _ = f.erase(op),
                    (5, _) => _ = f.at_end(block).emit(cf::br(given).successor(other)),
                    _ => all.extend(op.into_iter().flat_map(Op::successors)),
                }
            }
        });
        let is_valid = module.verify().is_ok();
        assert!(
            !is_valid || Module::parse(&context, &module.to_string()).is_ok(),
            "{module}"
        );
    }
}
