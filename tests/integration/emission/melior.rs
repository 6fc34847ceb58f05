//! Emission into IR that a user of melior owns.

use crate::language::ops::{add, embed, max_pool, softmax};
use crate::support::{both_paths, stock};
use opsmith::dialects::arith;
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

/// A block that takes one `f32`.
fn scalar_block(owner: &melior::Context) -> ir::Block<'_> {
    ir::Block::new(&[(ir::Type::float32(owner), ir::Location::unknown(owner))])
}

fn names(block: &ir::Block) -> Vec<String> {
    std::iter::successors(block.first_operation(), |op| op.next_in_block())
        .map(|op| op.name().as_string_ref().as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_block_that_could_outlive_its_context_or_its_inputs_is_refused() {
    let owner = melior::Context::new();
    let context = Context::borrow(&owner);
    let empty = ir::Block::new(&[]);
    let error = context.append_to(&empty, [], |_, []| Ok([])).unwrap_err();
    assert!(
        error.message().contains("nothing ties an empty block"),
        "{error}"
    );

    let (block, other) = (scalar_block(&owner), scalar_block(&owner));
    let foreign = other.argument(0).unwrap().into();
    let error = context
        .append_to(&block, [foreign], |_, [x]| Ok([x]))
        .unwrap_err();
    assert!(
        error
            .message()
            .contains("input 0 is from IR that could be freed"),
        "{error}"
    );
}

#[test]
fn an_inner_block_takes_the_values_around_it() -> Result<()> {
    let owner = melior::Context::new();
    let context = Context::borrow(&owner);
    let source = "func.func @f(%x: f32) { scf.execute_region { scf.yield } return }";
    let module = ir::Module::parse(&owner, source).unwrap();
    let function = module.body().first_operation().unwrap();
    let outer = function.region(0).unwrap().first_block().unwrap();
    let holder = outer.first_operation().unwrap();
    let inner = holder.region(0).unwrap().first_block().unwrap();
    let x = outer.argument(0).unwrap().into();
    let [same, _] = context.append_to(&inner, [x, x], |f, [a, b]| {
        assert_eq!(a, b);
        Ok([b, f.emit(arith::addf(a, b))?])
    })?;
    assert_eq!(same, x);
    assert_eq!(names(&inner), ["arith.addf", "scf.yield"]);
    assert!(module.as_operation().verify());
    Ok(())
}

#[test]
fn ops_that_melior_can_see_are_never_changed() -> Result<()> {
    let owner = melior::Context::new();
    let (context, block) = (Context::borrow(&owner), scalar_block(&owner));
    let x = block.argument(0).unwrap().into();
    let [y] = context.append_to(&block, [x], |f, [x]| Ok([f.emit(arith::negf(x))?]))?;
    let attacks: [for<'f> fn(&Builder<'f>, Value<'f>) -> Result<()>; 6] = [
        |f, y| f.erase(y.definition().unwrap()),
        |f, y| f.set_type(y, f.parse_type("f64")?),
        |f, y| f.add_argument(f.block()?, y.type_ref()).map(drop),
        |f, _| f.add_block_after(f.block()?).map(drop),
        |f, _| f.erase(f.block()?.parent().unwrap()),
        |f, _| f.op("cf.br").successors(&[f.block()?]).build().map(drop),
    ];
    for attack in attacks {
        assert!(
            context
                .append_to(&block, [y], |f, [y]| attack(f, y).map(|()| []))
                .is_err()
        );
        assert_eq!(names(&block), ["arith.negf"]);
    }
    context.append_to(&block, [y], |f, [y]| Ok([f.emit(arith::addf(y, y))?]))?;
    assert_eq!(names(&block), ["arith.negf", "arith.addf"]);
    Ok(())
}

#[test]
fn a_nested_call_cannot_erase_the_ops_of_the_outer() -> Result<()> {
    let owner = melior::Context::new();
    let (context, block) = (Context::borrow(&owner), scalar_block(&owner));
    context.append_to(&block, [block.argument(0).unwrap().into()], |f, [x]| {
        let y = f.emit(arith::negf(x))?;
        let erased = context.append_to(&block, [], |g, []| {
            g.erase(g.block()?.last().unwrap()).map(|()| [])
        });
        assert!(erased.is_err());
        Ok([f.emit(arith::addf(y, y))?])
    })?;
    assert_eq!(names(&block), ["arith.negf", "arith.addf"]);
    Ok(())
}

#[test]
fn a_failure_or_a_panic_takes_back_only_its_own_ops() {
    let owner = melior::Context::new();
    let (context, block) = (Context::borrow(&owner), scalar_block(&owner));
    let x = block.argument(0).unwrap().into();
    let mut kept = Vec::new();
    for panics in [false, true] {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            context.append_to(&block, [x], |f, [own]| {
                f.emit(arith::mulf(own, own))?;
                kept.extend(
                    context.append_to(&block, [x], |g, [x]| Ok([g.emit(arith::negf(x))?]))?,
                );
                assert!(!panics);
                Ok([f.emit(einsum("ij->ji", [own]))?])
            })
        }));
        assert!(!matches!(outcome, Ok(Ok(_))));
    }
    assert_eq!(names(&block), ["arith.negf", "arith.negf"]);
    assert!(
        kept.iter()
            .all(|value| ir::ValueLike::r#type(value).to_string() == "f32")
    );
}

#[test]
fn a_module_that_is_linked_to_other_ir_is_refused() {
    let owner = melior::Context::new();
    let (context, block) = (Context::borrow(&owner), scalar_block(&owner));
    owner.get_or_load_dialect("arith");
    let location = ir::Location::unknown(&owner);
    let module = ir::Module::new(location);
    let outside = block.argument(0).unwrap().into();
    (module.body()).append_operation(melior::dialect::arith::negf(outside, location));
    let error = Module::from_melior(&context, module).unwrap_err();
    assert_eq!(
        error.message(),
        "`arith.negf` is linked to IR outside the module"
    );
}

#[test]
#[should_panic = "a module of another context"]
fn a_module_that_is_swapped_for_a_foreign_one_is_not_edited() {
    let (owner, context) = (melior::Context::new(), Context::new());
    let mut module = Module::new(&context);
    *module.as_melior() = ir::Module::new(ir::Location::unknown(&owner));
    module.edit(|_| ());
}

#[test]
fn a_dialect_is_not_registered_where_melior_may_hold_its_ops() {
    #[dialect]
    mod late {
        #[op(effects)]
        fn mark();
    }

    let owner = melior::Context::new();
    owner.set_allow_unregistered_dialects(true);
    let module = ir::Module::parse(&owner, r#""late.mark"() : () -> ()"#).unwrap();
    let error = Context::borrow(&owner)
        .register(late::dialect())
        .unwrap_err();
    assert!(
        error
            .message()
            .contains("before unregistered dialects are allowed"),
        "{error}"
    );
    assert!(module.as_operation().to_string().contains("late.mark"));
}
