//! Emission into IR that a user of melior owns.

use crate::language::ops::{add, embed, max_pool, softmax};
use crate::support::{both_paths, stock};
use opsmith::melior::ir::{self, BlockLike, RegionLike, operation::OperationLike};
use opsmith::melior::{self, dialect::func};
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

#[test]
fn a_bare_context_gets_the_dialects_that_it_needs() -> Result<()> {
    let owner = melior::Context::new();
    let location = ir::Location::unknown(&owner);
    let types =
        ["tensor<?x2xf32>", "tensor<3xi64>"].map(|text| ir::Type::parse(&owner, text).unwrap());
    let block = ir::Block::new(&types.map(|of| (of, location)));
    let inputs = [0, 1].map(|position| block.argument(position).unwrap().into());
    let context = Context::borrow(&owner);
    let [result] = context.append_to(&block, inputs, |f, [table, ids]| {
        Ok([f.emit(softmax(embed(table, ids)))?])
    })?;

    owner.get_or_load_dialect("func");
    let signature =
        ir::r#type::FunctionType::new(&owner, &types, &[ir::ValueLike::r#type(&result)]);
    block.append_operation(func::r#return(&[result], location));
    let region = ir::Region::new();
    region.append_block(block);
    let (name, signature) = (
        ir::attribute::StringAttribute::new(&owner, "main"),
        ir::attribute::TypeAttribute::new(signature.into()),
    );
    let module = ir::Module::new(location);
    module
        .body()
        .append_operation(func::func(&owner, name, signature, region, &[], location));

    let module = Module::from_melior(&context, module)?;
    stock("mlir-opt", &[], &module.to_string());
    for program in both_paths(&module) {
        let (table, ids) = (array![[0f32, f32::NEG_INFINITY]], array![0i64, -1, 0]);
        let rows: opsmith::ndarray::Array2<f32> = program.call("main", (&table, &ids))?;
        assert_eq!(rows, array![[1., 0.], [0.5, 0.5], [1., 0.]]);
    }
    Ok(())
}

#[test]
fn ops_go_before_the_terminator_and_take_signless_integers_as_declared() -> Result<()> {
    #[op]
    fn halve(x: Tensor<u8, N>, y: Out<u8, N>) {
        y[[i]] = x[[i]] / 2;
    }
    let owner = melior::Context::new();
    let context = Context::borrow(&owner);
    let source = "func.func @main(%x: memref<2xi8>, %y: memref<2xi8>, %z: memref<2xi8>) { return }";
    let module = ir::Module::parse(&owner, source).unwrap();
    let function = module.body().first_operation().unwrap();
    let block = function.region(0).unwrap().first_block().unwrap();
    let inputs = [0, 1, 2].map(|position| block.argument(position).unwrap().into());

    let before = function.to_string();
    let failed = context.append_to(&block, inputs, |f, [x, y, z]| {
        f.emit(add(x, x).into(y))?;
        f.emit(max_pool(x, x).into(z)).map(|_| [])
    });
    assert!(failed.is_err());
    assert_eq!(function.to_string(), before);

    context.append_to(&block, inputs, |f, [x, y, _]| {
        f.emit(halve(x).into(y)).map(|_| [])
    })?;
    for program in both_paths(&Module::from_melior(&context, module)?) {
        let [mut y, mut z] = [2; 2].map(Array1::<u8>::zeros);
        program.call::<()>("main", (&array![200u8, 7], &mut y, &mut z))?;
        assert_eq!(y, array![100, 3]);
    }
    Ok(())
}

#[test]
fn ir_of_another_context_is_refused() {
    let (owner, context) = (melior::Context::new(), Context::new());
    let location = ir::Location::unknown(&owner);
    let block = ir::Block::new(&[(ir::Type::index(&owner), location)]);
    let errors = [
        context.append_to(&block, [], |_, []| Ok([])).map(drop),
        Module::from_melior(&context, ir::Module::new(location)).map(drop),
    ];
    for error in errors {
        assert!(error.unwrap_err().message().contains("another context"));
    }
}
