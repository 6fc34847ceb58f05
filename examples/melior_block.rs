//! Emits an op into a context and a block that melior owns.

use melior::dialect::func;
use melior::ir::attribute::{StringAttribute, TypeAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::r#type::{FunctionType, RankedTensorType};
use melior::ir::{Block, BlockLike, Location, Region, RegionLike};
use opsmith::melior;
use opsmith::prelude::*;

/// Scales each row so that it sums to one.
#[op]
fn normalize<T: Float>(x: Tensor<T, M, N>, y: Out<T, M, N>) {
    total[[m]] = sum(|n| x[[m, n]]);
    y[[m, n]] = x[[m, n]] / total[[m]];
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = melior::Context::new();
    let borrowed = Context::borrow(&context);
    context.load_all_available_dialects();

    let location = Location::unknown(&context);
    let matrix = RankedTensorType::new(&[4, 8], melior::ir::Type::float32(&context), None).into();
    let block = Block::new(&[(matrix, location)]);
    let x = block.argument(0)?.into();
    let [y] = borrowed.append_to(&block, [x], |f, [x]| Ok([f.emit(normalize(x))?]))?;
    block.append_operation(func::r#return(&[y], location));

    let body = Region::new();
    body.append_block(block);
    let name = StringAttribute::new(&context, "normalize");
    let signature = TypeAttribute::new(FunctionType::new(&context, &[matrix], &[matrix]).into());
    let function = func::func(&context, name, signature, body, &[], location);
    assert!(function.verify());
    println!("{function}");
    Ok(())
}
