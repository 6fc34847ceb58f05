//! Cuts a program down while it still fails.

use super::interpret::interpret;
use super::tree::{Block, Op, Program, Statement, Value};

pub fn shrink(mut program: Program, fails: impl Fn(&Program) -> bool) -> Program {
    let is_better = |smaller: &Program| interpret(smaller).is_some() && fails(smaller);
    while let Some(smaller) = cuts(&program).into_iter().find(is_better) {
        program = smaller;
    }
    program
}

/// Smaller programs, from the smallest: each returns one value, or lacks one effect.
fn cuts(program: &Program) -> Vec<Program> {
    let (body, mut bodies) = (&program.body, Vec::new());
    let arrays = body
        .statements
        .iter()
        .flat_map(|statement| &statement.results);
    let results = arrays.filter(|value| !value.of.is_scalar() || body.results.contains(value));
    for results in results.map(|value| vec![value.clone()]).chain([Vec::new()]) {
        bodies.push(Block {
            results,
            ..body.clone()
        });
    }
    for (position, statement) in body.statements.iter().enumerate() {
        if statement.results.is_empty() {
            let mut smaller = body.clone();
            smaller.statements.remove(position);
            bodies.push(smaller);
        }
    }
    let mut cuts: Vec<_> = bodies
        .into_iter()
        .map(|body| pruned(program, body))
        .collect();
    cuts.retain(|cut| weight(&cut.body) < weight(body));
    cuts.sort_by_key(|cut| weight(&cut.body));
    cuts
}

fn weight(block: &Block) -> usize {
    let inner = block
        .statements
        .iter()
        .flat_map(|statement| &statement.blocks);
    block.statements.len() + block.results.len() + inner.map(weight).sum::<usize>()
}

fn pruned(program: &Program, mut body: Block) -> Program {
    let mut used = Vec::new();
    prune(&mut body, &mut used);
    let arguments = body.arguments.into_iter().zip(program.inputs.clone());
    let (arguments, inputs) = arguments
        .filter(|(argument, _)| used.contains(argument))
        .unzip();
    Program {
        seed: program.seed,
        body: Block { arguments, ..body },
        inputs,
    }
}

/// Removes the statements that nothing needs, and adds what the others use to `used`.
fn prune(block: &mut Block, used: &mut Vec<Value>) {
    used.extend(block.results.iter().cloned());
    for position in (0..block.statements.len()).rev() {
        let statement = &mut block.statements[position];
        if has_effect(statement) || statement.results.iter().any(|result| used.contains(result)) {
            used.extend(statement.operands.iter().cloned());
            statement
                .blocks
                .iter_mut()
                .for_each(|inner| prune(inner, used));
        } else {
            block.statements.remove(position);
        }
    }
}

fn has_effect(statement: &Statement) -> bool {
    let mut inner = statement.blocks.iter().flat_map(|block| &block.statements);
    match statement.op {
        Op::Write | Op::Copy | Op::Structured(_) => statement.results.is_empty(),
        _ => inner.any(has_effect),
    }
}
