//! Fuses any elementwise linalg op into its user, with a rule that reads and builds maps and bodies.

use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;
use opsmith::{Access, Generic};

/// Computes an elementwise op inside the one op that uses it.
#[rewrite]
pub fn fuse_elementwise(op: Op, f: &Builder) -> Value {
    match op {
        _ if let Some(user) = Generic::read(op)
            && let Some((input, producer)) = fusable_input(&user) =>
        {
            fuse(f, &producer, &user, input)
        }
    }
}

/// The first input of `user` whose producer can be computed in its place.
fn fusable_input<'f>(user: &Generic<'f>) -> Option<(usize, Generic<'f>)> {
    user.inputs
        .iter()
        .enumerate()
        .find_map(|(position, input)| {
            let producer = Generic::read(input.value.definition()?)?;
            let is_elementwise = !producer.reduces.contains(&true)
                && producer.outputs.len() == 1
                && producer.outputs[0].is_projection()
                && (0..producer.reduces.len()).all(|index| producer.outputs[0].has_loop(index))
                && producer.accumulators()[0].is_unused();
            // linalg takes the extent of each loop from an operand, so one must be left for it.
            let keeps_extents = (0..user.reduces.len()).all(|index| {
                user.extent_sources(index)
                    .any(|(value, _)| value != input.value)
            });
            (is_elementwise && keeps_extents && input.value.has_one_use())
                .then_some((position, producer))
        })
}

fn fuse<'f>(
    f: &Builder<'f>,
    producer: &Generic<'f>,
    user: &Generic<'f>,
    input: usize,
) -> Result<Op<'f>> {
    let loops = producer.loops_at(0, &user.inputs[input].subscripts);
    let mut inputs: Vec<Access> = user.inputs.clone();
    inputs.splice(
        input..=input,
        producer.inputs.iter().map(|access| access.at(&loops)),
    );
    let fused = Generic::build(f, &user.reduces, &inputs, &user.outputs, |f, arguments| {
        let (before, rest) = arguments.split_at(input);
        let (taken, after) = rest.split_at(producer.inputs.len());
        // A body with effects is not copied, and the rule declines.
        let produced = producer.inline_body(f, &loops, taken.to_vec())?;
        user.inline_body(f, &[], [before, &produced, after].concat())
    })?;
    Ok(fused.op)
}

/// Adds `bias` to each row.
#[op]
fn shift<T: Num>(x: Tensor<T, M, N>, bias: Tensor<T, N>, y: Out<T, M, N>) {
    y[[m, n]] = x[[m, n]] + bias[[n]];
}

/// Transposes, and scales each new row by its position.
#[op]
fn turn<T: Num>(x: Tensor<T, M, N>, y: Out<T, N, M>) {
    y[[n, m]] = x[[m, n]] * (n + 1) as T;
}

/// Fuses three ops into one, and runs it.
pub fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func(
        "main",
        [tensor::<i32>([2, 3]), tensor::<i32>([3])],
        |f, [x, bias]| Ok([f.emit(turn(turn(shift(x, bias))))?]),
    )?;
    print!("{}", fuse_elementwise().apply(&mut module)?);
    println!("{module}");
    assert_eq!(module.to_string().matches("linalg.generic").count(), 1);

    let program = Program::compile(&module, &Target::host())?;
    let y: Array2<i32> =
        program.call("main", (&array![[1, 2, 3], [4, 5, 6]], &array![10, 20, 30]))?;
    assert_eq!(y, array![[11, 44, 99], [28, 100, 216]]);
    Ok(())
}
