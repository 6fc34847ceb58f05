//! Random chains of generics give the same when fused as in plain loops.
//!
//! The elements are integers that wrap, so sums are exact in any order.

use super::vector_targets;
use fastrand::Rng;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Output};
use std::fmt::Write;

const MOST_ELEMENTS: usize = 400_000;
const MOST_POINTS: usize = 12_000_000;
const SIZES: [usize; 14] = [1, 2, 3, 4, 6, 10, 16, 24, 33, 64, 70, 128, 200, 520];

/// A size, and whether the type leaves it dynamic.
type Dimension = (usize, bool);

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<Dimension>,
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

fn type_of(shape: &[Dimension]) -> String {
    let size = |&(size, is_dynamic): &Dimension| {
        if is_dynamic {
            "?x".into()
        } else {
            format!("{size}x")
        }
    };
    format!("tensor<{}i32>", shape.iter().map(size).collect::<String>())
}

fn volume(shape: &[Dimension]) -> usize {
    shape.iter().map(|(size, _)| size).product()
}

/// An operand with the subscript of each dimension.
type Read = (Tensor, Vec<String>);

fn subscripts(loops: &[usize]) -> Vec<String> {
    loops.iter().map(|index| format!("d{index}")).collect()
}

/// A function under construction.
struct Chain {
    random: Rng,
    has_dynamic_sizes: bool,
    arguments: Vec<Tensor>,
    values: Vec<Tensor>,
    text: String,
}

impl Chain {
    fn define(&mut self, right_side: &str) -> String {
        let name = format!("%v{}", self.text.lines().count());
        writeln!(self.text, "{name} = {right_side}").unwrap();
        name
    }

    fn dimension(&mut self, room: usize) -> Dimension {
        let fitting: Vec<_> = SIZES
            .into_iter()
            .filter(|&size| size <= room.max(1))
            .collect();
        let size = fitting[self
            .random
            .usize(..fitting.len())
            .max(self.random.usize(..fitting.len()))];
        (size, self.has_dynamic_sizes && self.random.bool())
    }

    fn argument(&mut self, shape: Vec<Dimension>) -> Tensor {
        self.arguments.push(Tensor {
            name: format!("%a{}", self.arguments.len()),
            shape,
        });
        self.arguments[self.arguments.len() - 1].clone()
    }

    /// A constant or an argument.
    fn weights(&mut self, shape: Vec<Dimension>) -> Tensor {
        if shape.iter().any(|(_, is_dynamic)| *is_dynamic)
            || volume(&shape) > MOST_ELEMENTS
            || self.random.bool()
        {
            return self.argument(shape);
        }
        let digits: String = (0..volume(&shape))
            .map(|_| format!("{:08X}", self.random.u32(..)))
            .collect();
        Tensor {
            name: self.define(&format!(
                "arith.constant dense<\"0x{digits}\"> : {}",
                type_of(&shape)
            )),
            shape,
        }
    }

    /// A size that no pass can see, since it is that of a new argument.
    fn opaque_size(&mut self, size: usize) -> String {
        let holder = self.argument(vec![(size, true)]).name;
        self.define(&format!("tensor.dim {holder}, %first : tensor<?xi32>"))
    }

    /// An earlier value that fits some of the loops, or else a new argument for `wanted`.
    fn operand(&mut self, loops: &[Dimension], wanted: &[usize]) -> Read {
        for value in self
            .values
            .iter()
            .rev()
            .skip(1)
            .filter(|_| self.random.u8(..3) > 0)
        {
            let mut free: Vec<_> = (0..loops.len()).collect();
            let place = |dimension: &Dimension| match free
                .iter()
                .position(|&index| loops[index] == *dimension)
            {
                Some(position) => Some(format!("d{}", free.remove(position))),
                None => (*dimension == (1, false)).then(|| "0".into()),
            };
            if let Some(places) = value.shape.iter().map(place).collect() {
                return (value.clone(), places);
            }
        }
        (
            self.argument(wanted.iter().map(|&index| loops[index]).collect()),
            subscripts(wanted),
        )
    }

    fn some_of(&mut self, loops: impl IntoIterator<Item = usize>) -> Vec<usize> {
        loops
            .into_iter()
            .filter(|_| self.random.u8(..3) > 0)
            .collect()
    }

    fn sometimes_shuffled(&mut self, mut loops: Vec<usize>) -> Vec<usize> {
        if self.random.u8(..4) == 0 {
            self.random.shuffle(&mut loops);
        }
        loops
    }

    /// `body` has the inputs `%x0`, `%x1` and the output `%old`, and must define `%new`.
    fn generic(
        &mut self,
        loops: &[Dimension],
        inputs: &[Read],
        kept: &[usize],
        body: &str,
    ) -> Tensor {
        let shape: Vec<_> = kept.iter().map(|&index| loops[index]).collect();
        let sizes: Vec<_> = shape
            .iter()
            .filter(|(_, is_dynamic)| *is_dynamic)
            .map(|&(size, _)| self.opaque_size(size))
            .collect();
        let of = type_of(&shape);
        let mut start = self.define(&format!("tensor.empty({}) : {of}", list(sizes)));
        if kept.len() < loops.len() {
            start = match self.random.u8(..5) {
                0 => self.argument(shape.clone()).name,
                1 if !shape.is_empty() => {
                    let row = self.argument(shape[1..].into());
                    self.define(&format!(
                        "linalg.broadcast ins({} : {}) outs({start} : {of}) dimensions = [0]",
                        row.name,
                        type_of(&row.shape)
                    ))
                }
                _ => self.define(&format!(
                    "linalg.fill ins(%three : i32) outs({start} : {of}) -> {of}"
                )),
            };
        }
        let all = list(subscripts(&Vec::from_iter(0..loops.len())));
        let maps = inputs
            .iter()
            .map(|(_, places)| places.clone())
            .chain([subscripts(kept)]);
        let name = self.define(&format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} ins({} : {}) outs({start} : {of}) {{
               ^bb0({}, %old: i32): {body} linalg.yield %new : i32 }} -> {of}",
            list(maps.map(|places| format!("affine_map<({all}) -> ({})>", list(places)))),
            list((0..loops.len()).map(|index| if kept.contains(&index) { "\"parallel\"" } else { "\"reduction\"" })),
            list(inputs.iter().map(|(input, _)| &input.name)),
            list(inputs.iter().map(|(input, _)| type_of(&input.shape))),
            list((0..inputs.len()).map(|input| format!("%x{input}: i32"))),
        ));
        Tensor { name, shape }
    }

    fn step(&mut self, last: Tensor) -> Option<Tensor> {
        let (mut loops, rank) = (last.shape.clone(), last.shape.len());
        let all = Vec::from_iter(0..rank);
        let axis = if self.random.bool() {
            rank.checked_sub(1)?
        } else {
            self.random.choice(0..rank)?
        };
        let (mut read, others): (_, Vec<_>) = (
            (last.clone(), subscripts(&all)),
            (0..rank).filter(|&index| index != axis).collect(),
        );
        let multiply_add =
            "%product = arith.muli %x0, %x1 : i32 %new = arith.addi %old, %product : i32";
        Some(match self.random.u8(..12) {
            0..4 => {
                // Going back to the shape of an earlier value is what softmax does.
                let earlier =
                    self.values[self.values.len().saturating_sub(self.random.usize(1..4))].clone();
                let (loops, all) = (
                    earlier.shape.clone(),
                    Vec::from_iter(0..earlier.shape.len()),
                );
                self.values.push(earlier.clone());
                let wanted = self.some_of(all.clone());
                let inputs = [(earlier, subscripts(&all)), self.operand(&loops, &wanted)];
                self.values.pop();
                let body = match self
                    .random
                    .choice(all.clone())
                    .filter(|_| self.random.u8(..4) == 0)
                {
                    Some(index) => format!(
                        "%index = linalg.index {index} : index %factor = arith.index_cast %index : index to i32"
                    ),
                    None => "%factor = arith.addi %three, %x1 : i32".into(),
                } + " %scaled = arith.muli %x0, %factor : i32 %new = arith.xori %scaled, %x1 : i32";
                let kept = self.sometimes_shuffled(all);
                self.generic(&loops, &inputs, &kept, &body)
            }
            4..6 => {
                let bodies = [
                    "%new = arith.addi %old, %x0 : i32",
                    "%new = arith.maxsi %old, %x0 : i32",
                    // Its order matters.
                    "%scaled = arith.muli %old, %three : i32 %new = arith.addi %scaled, %x0 : i32",
                ];
                let body = self.random.choice(bodies)?;
                self.generic(&loops, &[read], &others, body)
            }
            6..9 if rank < 5 => {
                let room = (MOST_ELEMENTS * loops[axis].0).min(MOST_POINTS) / volume(&loops);
                loops.push(self.dimension(room));
                let batch = self.some_of(others[..others.len().saturating_sub(1)].to_vec());
                let wanted = self.sometimes_shuffled([batch, vec![axis, rank]].concat());
                let other = self.weights(wanted.iter().map(|&index| loops[index]).collect());
                self.generic(
                    &loops,
                    &[read, (other, subscripts(&wanted))],
                    &[others, vec![rank]].concat(),
                    multiply_add,
                )
            }
            9 => {
                let (taps, stride) = (self.random.usize(2..6), self.random.usize(1..4));
                loops[axis].0 = loops[axis].0.checked_sub(taps)? / stride + 1;
                loops.push((taps, false));
                read.1[axis] = format!("d{axis} * {stride} + d{rank}");
                let weights = (self.argument(vec![(taps, false)]), subscripts(&[rank]));
                self.generic(&loops, &[read, weights], &all, multiply_add)
            }
            10 if rank < 5 => {
                let (size, is_dynamic) = loops[axis];
                let inner = self
                    .random
                    .choice(Vec::from_iter((1..=size).filter(|inner| size % inner == 0)))?;
                loops.splice(axis..=axis, [(size / inner, is_dynamic), (inner, false)]);
                let sizes: Vec<_> = loops
                    .iter()
                    .map(|&(size, is_dynamic)| {
                        if is_dynamic {
                            self.opaque_size(size)
                        } else {
                            size.to_string()
                        }
                    })
                    .collect();
                let text = format!(
                    "tensor.expand_shape {} {:?} output_shape [{}] : {} into {}",
                    last.name,
                    groups(rank, axis),
                    list(sizes),
                    type_of(&last.shape),
                    type_of(&loops)
                );
                Tensor {
                    name: self.define(&text),
                    shape: loops,
                }
            }
            _ => {
                let axis = axis.checked_sub(1)?;
                let inner = loops.remove(axis + 1);
                loops[axis] = (loops[axis].0 * inner.0, loops[axis].1 || inner.1);
                let text = format!(
                    "tensor.collapse_shape {} {:?} : {} into {}",
                    last.name,
                    groups(rank - 1, axis),
                    type_of(&last.shape),
                    type_of(&loops)
                );
                Tensor {
                    name: self.define(&text),
                    shape: loops,
                }
            }
        })
    }
}

/// The reassociation that makes two dimensions of `axis`.
fn groups(rank: usize, axis: usize) -> Vec<Vec<usize>> {
    let group = |index: usize| {
        Vec::from_iter(index + usize::from(index > axis)..=index + usize::from(index >= axis))
    };
    (0..rank).map(group).collect()
}

/// A function `main`, and the shapes of its arguments.
fn random_function(seed: u64) -> (String, Vec<Tensor>) {
    let mut chain = Chain {
        random: Rng::with_seed(seed),
        has_dynamic_sizes: seed % 3 == 2,
        arguments: Vec::new(),
        values: Vec::new(),
        text: String::new(),
    };
    let mut shape = Vec::new();
    for _ in 0..chain.random.usize(2..5) {
        shape.insert(0, chain.dimension(MOST_ELEMENTS / volume(&shape)));
    }
    let first = chain.argument(shape);
    chain.values.push(first);
    for _ in 0..chain.random.usize(3..12) {
        let next = chain.step(chain.values[chain.values.len() - 1].clone());
        chain.values.extend(next);
    }
    let last = chain.values.len() - 1;
    let returned = |(position, _): &(usize, _)| *position == last || chain.random.u8(..8) == 0;
    let results: Vec<_> = chain
        .values
        .iter()
        .enumerate()
        .filter(returned)
        .map(|(_, value)| value)
        .collect();
    let types = list(results.iter().map(|result| type_of(&result.shape)));
    let text = format!(
        "func.func @main({}) -> ({types}) {{
           %first = arith.constant 0 : index
           %three = arith.constant 3 : i32
           {} return {} : {types} }}",
        list(chain.arguments.iter().map(|argument| format!(
            "{}: {}",
            argument.name,
            type_of(&argument.shape)
        ))),
        chain.text,
        list(results.iter().map(|result| &result.name)),
    );
    (text, chain.arguments)
}

fn agree(seeds: std::ops::Range<u64>) {
    let (context, targets) = (Context::new(), vector_targets());
    for seed in seeds {
        let (text, arguments) = random_function(seed);
        let mut module =
            Module::parse(&context, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let mut random = Rng::with_seed(seed);
        let array = |tensor: &Tensor| {
            ArrayD::from_shape_simple_fn(
                Vec::from_iter(tensor.shape.iter().map(|(size, _)| *size)),
                || random.i32(..),
            )
        };
        let arrays: Vec<_> = arguments.iter().map(array).collect();
        let run = |module: &Module, target: &Target| {
            let program = Program::compile(module, target)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
            let mut arrays = arrays.clone();
            let results: Vec<Output> = program
                .call(
                    "main",
                    Vec::from_iter(arrays.iter_mut().map(Argument::from)),
                )
                .unwrap();
            results
                .into_iter()
                .map(|result| result.into_array().unwrap())
                .collect::<Vec<ArrayD<i32>>>()
        };
        let expected = run(&module, &Target::host().plain_loops());
        if seed % 5 == 4 {
            // Ops on memrefs write in place, and reuse their memory.
            module.run_passes("one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}").unwrap();
        }
        let target = &targets[seed as usize / 3 % targets.len()];
        assert!(run(&module, target) == expected, "seed {seed}:\n{text}");
    }
}

#[test]
fn fused_chains_match_plain_loops() {
    agree(0..30);
}

#[test]
#[ignore = "it takes minutes; run it with `--release`"]
fn many_more_chains_match_plain_loops() {
    agree(30..3000);
}
