//! The IR is what one would write by hand.

use super::emitted;
use crate::language::ops::*;
use insta::assert_snapshot;
use opsmith::prelude::*;

#[test]
fn a_matmul_is_one_generic() {
    let inputs = [[4, 16], [16, 8], [4, 8]].map(tensor::<f32>);
    assert_snapshot!(emitted(inputs, &[], |f, [a, b, c]| Ok([
        f.emit(matmul(a, b).into(c))?
    ])));
}

#[test]
fn softmax_is_one_generic_for_each_statement() {
    assert_snapshot!(emitted([tensor::<f32>([2, 8])], &[], |f, [x]| Ok([
        f.emit(softmax(x))?
    ])));
}

#[test]
fn dynamic_sizes_are_computed_once_and_not_checked_against_themselves() {
    let text = emitted([tensor::<f32>([DYNAMIC])], &[], |f, [x]| f.emit(pool(x, 2)));
    assert_eq!(
        ["tensor.dim", "arith.floordivsi", "cf.assert"].map(|op| text.matches(op).count()),
        [1, 1, 0]
    );
    assert_snapshot!(text);
}

#[test]
fn dynamic_sizes_that_must_agree_are_asserted() {
    let inputs = [[DYNAMIC; 2]; 2].map(memref::<i8>);
    let [a, b] = inputs;
    assert_snapshot!(emitted(
        [a, b, memref::<i32>([4, DYNAMIC])],
        &[],
        |f, [a, b, c]| f.emit(matmul(a, b).into(c)).map(|_| [])
    ));
}

#[test]
fn a_gather_stays_in_its_branch() {
    let inputs = [tensor::<f32>([5, 2]), tensor::<i64>([3])];
    assert_snapshot!(emitted(inputs, &[], |f, [table, ids]| Ok([
        f.emit(embed(table, ids))?
    ])));
}

#[test]
fn loops_come_in_order_of_first_use_unless_listed() {
    #[op]
    fn natural(x: Tensor<f32, A, B, C>, y: Out<f32, C, A>) {
        y[[z, a]] += sum(|k| x[[a, k, z]]);
    }
    #[op(loops(k, a, z))]
    fn listed(x: Tensor<f32, A, B, C>, y: Out<f32, C, A>) {
        y[[z, a]] += sum(|k| x[[a, k, z]]);
    }
    let text = emitted([tensor::<f32>([2, 3, 4])], &[], |f, [x]| {
        Ok([f.emit(natural(x))?, f.emit(listed(x))?])
    });
    for loops in [
        r#"(d1, d2, d0)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]"#,
        r#"(d1, d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>], iterator_types = ["reduction", "parallel", "parallel"]"#,
    ] {
        assert!(text.contains(loops), "{text}");
    }
}

#[test]
fn each_op_is_located_where_it_was_called() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let first = line!() + 2;
    module.func("main", [tensor::<f32>([2, 2])], |f, [x]| {
        let inner = einsum("ij->ji", [x]);
        let outer = relu(inner);
        Ok([f.emit(outer)?])
    })?;
    module.read(|block| {
        let ops = block.ops().flat_map(Op::walk);
        let places = ops
            .filter(|op| ["linalg.generic", "arith.maximumf"].contains(&op.name()))
            .map(|op| op.location().place().unwrap());
        let places: Vec<_> = places
            .map(|place| (place.file, place.line - first))
            .collect();
        assert_eq!(places, [0, 1, 1].map(|line| (file!().to_owned(), line)));
    });
    Ok(())
}
