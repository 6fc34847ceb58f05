//! Programs that would take exponential time or much memory, if compilation did not take care.

use super::Paths;
use opsmith::ndarray::{Array1, Ix1, array};
use opsmith::{Context, Module, Object, Output, Program, Result, Target};

/// `@f{depth}` adds two to the power of `depth` to each element.
fn call_tree(depth: usize) -> String {
    let level = |level: usize| {
        let (visibility, below) = (if level < depth { "private" } else { "" }, level - 1);
        format!(
            "func.func {visibility} @f{level}(%x: !t) -> !t {{
              %y = call @f{below}(%x) : (!t) -> !t
              %z = call @f{below}(%y) : (!t) -> !t
              return %z : !t }}\n"
        )
    };
    format!(
        "!t = tensor<3xi32>
        func.func private @f0(%x: !t) -> !t {{
          %one = arith.constant dense<1> : !t
          %y = arith.addi %x, %one : !t
          return %y : !t }}\n{}",
        String::from_iter((1..=depth).map(level))
    )
}

#[test]
fn a_tree_of_calls_is_not_unfolded() -> Result<()> {
    Paths::new(&call_tree(12)).gives("f12", &array![0, 1, -4096], array![4096, 4097, 0]);
    let context = Context::new();
    let object = Object::compile(
        &Module::parse(&context, &call_tree(40))?,
        &Target::host(),
        "tree",
    )?;
    assert!(object.bytes().len() < 100_000);
    Ok(())
}

#[test]
fn a_deep_nest_carries_its_tensor() {
    const DEPTH: usize = 45;
    // Only each tenth loop has more than one round.
    let open = |level: usize| {
        let (next, end) = (
            level + 1,
            if level.is_multiple_of(10) {
                "%rounds"
            } else {
                "%once"
            },
        );
        format!(
            "%r{level} = scf.for %i{level} = %c0 to {end} step %c1 iter_args(%v{next} = %v{level}) -> !t {{\n"
        )
    };
    let close = |level: usize| format!("scf.yield %r{level} : !t }}\n");
    let paths = Paths::new(&format!(
        "!t = tensor<?xi32>
        func.func @f(%v0: !t, %rounds: index, %once: index) -> !t {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          {} %r{DEPTH} = arith.addi %v{DEPTH}, %v0 : !t
          {} return %r0 : !t }}",
        String::from_iter((0..DEPTH).map(open)),
        String::from_iter((1..=DEPTH).rev().map(close)),
    ));
    let x = array![1, -2, 3];
    paths.gives("f", (&x, 3usize, 1usize), &x * 244);
    paths.gives("f", (&x, 3usize, 0usize), x.clone());
}

#[test]
fn a_chain_of_arithmetic_on_tensors_is_one_kernel() -> Result<()> {
    let step = |step: usize| {
        format!(
            "%v{} = arith.{} %v{step}, %v0 : tensor<?xi32>\n",
            step + 1,
            ["addi", "muli"][step % 2]
        )
    };
    let steps = String::from_iter((0..100).map(step));
    let text = format!(
        "func.func @f(%v0: tensor<?xi32>) -> tensor<?xi32> {{ {steps} return %v100 : tensor<?xi32> }}"
    );
    let mut program = Program::compile(&Module::parse(&Context::new(), &text)?, &Target::host())?;
    let x = Array1::from_iter(-20..21);
    let (y, kernels) = program.profile(|program| program.call::<Array1<i32>>("f", &x));
    assert_eq!(
        y?,
        x.map(|&x: &i32| (0..50).fold(x, |y, _| y.wrapping_add(x).wrapping_mul(x)))
    );
    assert_eq!(kernels.len(), 1);
    assert!(
        !kernels[0].summary.contains("more"),
        "{}",
        kernels[0].summary
    );
    Ok(())
}

#[test]
fn a_dropped_output_serves_the_next_call() -> Result<()> {
    const LENGTH: usize = 40_000;
    let text = "func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
      %y = arith.addi %x, %x : tensor<?xi32>
      return %y : tensor<?xi32> }";
    let program = Program::compile(&Module::parse(&Context::new(), text)?, &Target::host())?;
    let call =
        |length, number: i32| program.call::<Output>("f", &Array1::from_elem(length, number));
    let held = call(LENGTH, 1)?;
    for (length, number) in [(LENGTH, 2), (LENGTH, 3), (LENGTH + 1, 4), (5, 5), (0, 6)] {
        drop(call(LENGTH, -1)?);
        let y = call(length, number)?.into_array::<i32, Ix1>()?;
        assert_eq!(y, Array1::from_elem(length, 2 * number));
    }
    let late = call(LENGTH, 7)?;
    drop(program);
    drop(late);
    assert_eq!(held.into_array::<i32, Ix1>()?, Array1::from_elem(LENGTH, 2));
    Ok(())
}

#[test]
fn each_stage_is_announced_in_order() -> Result<()> {
    use opsmith_codegen::progress::{Stage, watch};
    let (context, (watcher, stages)) = (Context::new(), std::sync::mpsc::channel());
    let module = Module::parse(&context, &call_tree(1))?;
    watch(watcher, || Program::compile(&module, &Target::host()))?;
    let numbers = stages.into_iter().map(|stage| stage as usize);
    assert_eq!(Vec::from_iter(numbers), Vec::from_iter(0..Stage::COUNT));
    Ok(())
}
