//! PyTorch exports, outlined and tiled, against PyTorch's own results.

use super::{compile, count};
use crate::support::{corpus, stock};
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Generic};
use std::collections::HashSet;
use std::fs;
use std::path::Path;

const TOLERANCE: f32 = 1e-4;

fn is_linalg(op: Op) -> bool {
    op.name().starts_with("linalg.")
}

fn check(module: &Module, case: &Path) {
    check_program(module, &compile(module), case);
}

fn check_program(module: &Module, program: &Program, case: &Path) {
    stock("mlir-opt", &["-o", "/dev/null"], &module.to_string());
    let paths = (0..).map(|position| case.join(format!("input{position}.npy")));
    let inputs: Vec<Result<ArrayD<f32>, ArrayD<i64>>> = paths
        .take_while(|path| path.exists())
        .map(|path| ndarray_npy::read_npy(&path).map_err(|_| ndarray_npy::read_npy(&path).unwrap()))
        .collect();
    let arguments: Vec<Argument> = inputs
        .iter()
        .map(|input| input.as_ref().map_or_else(Into::into, Into::into))
        .collect();
    let entry = &program.signatures().next().unwrap().name;
    let found: ArrayD<f32> = program.call(entry, arguments).unwrap();
    let expected: ArrayD<f32> = ndarray_npy::read_npy(case.join("expected0.npy")).unwrap();
    assert_eq!(found.shape(), expected.shape());
    let errors = found - expected;
    assert!(
        errors.iter().all(|error| error.abs() <= TOLERANCE),
        "{}",
        case.display()
    );
}

/// Runs `test` on each model of stock ops, with how many linalg ops it has.
fn each_model(test: impl Fn(&mut Module, &Path, usize) -> Result<()>) -> Result<()> {
    let Some(folder) = corpus("torch") else {
        return Ok(());
    };
    let (context, mut tested) = (Context::new(), 0);
    for case in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if let Ok(text) = fs::read_to_string(case.join("model.mlir"))
            && !text.contains("tm_tensor.")
        {
            let mut module = Module::parse(&context, &text)?;
            let ops = module.read(|body| {
                body.ops()
                    .flat_map(Op::walk)
                    .filter_map(Generic::read)
                    .count()
            });
            test(&mut module, &case, ops)?;
            tested += 1;
        }
    }
    assert!(tested > 0);
    Ok(())
}

#[test]
fn models_outlined_once_and_twice_match_pytorch() -> Result<()> {
    each_model(|module, case, ops| {
        for round in 1..=2 {
            assert_eq!(module.outline_each("kernel", is_linalg)?.len(), ops);
            assert_eq!(count(module, "func.call"), round * ops);
            check(module, case);
        }
        Ok(())
    })
}

#[test]
fn models_with_merged_functions_match_pytorch() -> Result<()> {
    each_model(|module, case, _| {
        let (options, mut apart) = (
            Outlining::new("kernel").pass_constants(true),
            module.clone(),
        );
        apart.outline_each(options.clone(), is_linalg)?;
        let unnamed = |function: Op| Some(function.to_string().split_once('(')?.1.to_owned());
        let distinct: HashSet<_> = apart.read(|body| body.ops().filter_map(unnamed).collect());
        module.outline_each(options.merge_identical(true), is_linalg)?;
        assert_eq!(count(module, "func.func"), distinct.len());
        check(module, case);
        Ok(())
    })
}

#[test]
fn models_outlined_tiled_and_inlined_match_pytorch() -> Result<()> {
    #[pass]
    fn tile(func: &mut Func) -> Result<()> {
        func.tile_each(|op| match op.loop_sizes() {
            [.., _, Some(32..)] => Some(Tiling::innermost([24])),
            [.., _, _] => Some(Tiling::innermost([3, 2])),
            _ => None,
        })
    }
    each_model(|module, case, ops| {
        module.outline_each("kernel", is_linalg)?;
        Pipeline::new().pass(tile).stock("inline").run(module)?;
        assert_eq!(count(module, "func.call"), 0);
        assert!(count(module, "scf.for") > ops / 2);
        check(module, case);
        Ok(())
    })
}

#[test]
fn small_models_tiled_with_fusion_and_threads_match_pytorch() -> Result<()> {
    each_model(|module, case, ops| {
        // The large ones take long to compile, and the test above has tiled them.
        if ops > 50 {
            return Ok(());
        }
        module.tile_each(|op| {
            let sizes = op
                .loop_sizes()
                .iter()
                .rev()
                .take(2)
                .map(|size| size.map_or(5, |size| size / 2 + 1));
            Some(Tiling::innermost(sizes.rev()).fuse_producers().threads())
        })?;
        assert!(count(module, "scf.forall") > 0);
        check(module, case);
        Ok(())
    })
}

#[test]
#[allow(unsafe_code)]
fn small_models_vectorised_match_pytorch() -> Result<()> {
    each_model(|module, case, ops| {
        if ops > 50 {
            return Ok(());
        }
        module.tile_each(|op| {
            let loops = (0..op.loop_sizes().len()).rev();
            Some(Tiling::new(loops.map(|index| if index < 2 { 3 } else { 1 })).vectorize())
        })?;
        assert!(count(module, "vector.transfer_write") > ops / 2);
        // SAFETY: Each vector stops at the end of its tile, and the model is otherwise on the list.
        let program =
            unsafe { Program::compile_trusted(module, &Target::host().plain_loops(), &[]) }?;
        check_program(module, &program, case);
        Ok(())
    })
}
