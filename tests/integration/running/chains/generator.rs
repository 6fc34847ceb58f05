//! Writes random functions: chains of generics, reshapes, loops and branches.

use super::text::{
    Dimension, ELEMENTS, Fold, Tensor, digits, from_word, groups, list, subscripts, to_word,
    type_of,
};
use fastrand::Rng;
use std::fmt::Write;

const MOST_ELEMENTS: usize = 400_000;
const MOST_POINTS: usize = 12_000_000;
const SIZES: [usize; 14] = [1, 2, 3, 4, 6, 10, 16, 24, 33, 64, 70, 128, 200, 520];

/// The body whose term is its first input.
const FIRST: &str = "%term = arith.bitcast %x0 : i32 to i32";

/// An operand with the subscript of each dimension.
type Read = (Tensor, Vec<String>);

/// The loops that an output keeps, how it is written, and its element.
type Written = (Vec<usize>, Fold, &'static str);

/// How many elements it has, or would have if it were not empty.
fn volume(shape: &[Dimension]) -> usize {
    shape.iter().map(|(size, _)| size.max(&1)).product()
}

/// A function under construction.
struct Chain {
    random: Rng,
    /// That of the arguments and results.
    element: &'static str,
    has_dynamic_sizes: bool,
    has_empty_sizes: bool,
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
        let is_empty = self.has_empty_sizes && self.random.u8(..3) == 0;
        (
            if is_empty { 0 } else { size },
            self.has_dynamic_sizes && self.random.bool(),
        )
    }

    fn argument(&mut self, shape: Vec<Dimension>) -> Tensor {
        self.arguments.push(Tensor {
            name: format!("%a{}", self.arguments.len()),
            shape,
            element: self.element,
        });
        self.arguments[self.arguments.len() - 1].clone()
    }

    fn any_element(&mut self) -> &'static str {
        match self.random.bool() {
            true => self.element,
            false => ELEMENTS[self.random.usize(..ELEMENTS.len())],
        }
    }

    /// A constant or an argument.
    fn weights(&mut self, shape: Vec<Dimension>) -> Tensor {
        let element = self.any_element();
        if shape
            .iter()
            .any(|&(size, is_dynamic)| is_dynamic || size == 0)
            || volume(&shape) > MOST_ELEMENTS
            || element == "i1"
            || self.random.bool()
        {
            return self.argument(shape);
        }
        let digits: String = (0..volume(&shape))
            .map(|_| digits(element, self.random.u64(..)))
            .collect();
        Tensor {
            name: self.define(&format!(
                "arith.constant dense<\"0x{digits}\"> : {}",
                type_of(&shape, element)
            )),
            shape,
            element,
        }
    }

    /// A size that no pass can see, since it is that of a new argument.
    fn opaque_size(&mut self, size: usize) -> String {
        let holder = self.argument(vec![(size, true)]);
        self.define(&format!(
            "tensor.dim {}, %first : {}",
            holder.name,
            holder.r#type()
        ))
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

    /// What an output holds before its op runs.
    fn start(&mut self, loops: &[Dimension], &(ref kept, fold, element): &Written) -> Tensor {
        let shape: Vec<_> = kept.iter().map(|&index| loops[index]).collect();
        let sizes: Vec<_> = shape
            .iter()
            .filter(|(_, is_dynamic)| *is_dynamic)
            .map(|&(size, _)| self.opaque_size(size))
            .collect();
        let of = type_of(&shape, element);
        let empty = self.define(&format!("tensor.empty({}) : {of}", list(sizes)));
        let name = match self.random.u8(..4) {
            _ if matches!(fold, Fold::Store) => empty,
            0 if element == self.element => self.argument(shape.clone()).name,
            1 if element == self.element && !shape.is_empty() => {
                let row = self.argument(shape[1..].into());
                self.define(&format!(
                    "linalg.broadcast ins({} : {}) outs({empty} : {of}) dimensions = [0]",
                    row.name,
                    row.r#type()
                ))
            }
            _ => {
                let three = format!("{empty}_three");
                writeln!(self.text, "{}", from_word(&three, "%three", element)).unwrap();
                self.define(&format!(
                    "linalg.fill ins({three} : {element}) outs({empty} : {of}) -> {of}"
                ))
            }
        };
        Tensor {
            name,
            shape,
            element,
        }
    }

    /// `body` has the inputs `%x0` and `%x1`, and must define `%term`. Returns the first result.
    fn generic(
        &mut self,
        loops: &[Dimension],
        inputs: &[Read],
        outputs: &[Written],
        body: &str,
    ) -> Tensor {
        let starts: Vec<_> = outputs
            .iter()
            .map(|output| self.start(loops, output))
            .collect();
        let all = list(subscripts(&Vec::from_iter(0..loops.len())));
        let maps = inputs
            .iter()
            .map(|(_, places)| places.clone())
            .chain(outputs.iter().map(|(kept, ..)| subscripts(kept)))
            .map(|places| format!("affine_map<({all}) -> ({})>", list(places)));
        let kinds = (0..loops.len()).map(|index| match outputs[0].0.contains(&index) {
            true => "\"parallel\"",
            false => "\"reduction\"",
        });
        let (mut parameters, mut text) = (Vec::new(), String::new());
        for (input, (tensor, _)) in inputs.iter().enumerate() {
            parameters.push(format!("%in{input}: {}", tensor.element));
            text += &to_word(
                &format!("%x{input}"),
                &format!("%in{input}"),
                tensor.element,
            );
        }
        write!(text, "{body} ").unwrap();
        for (output, (_, fold, element)) in outputs.iter().enumerate() {
            parameters.push(format!("%old{output}: {element}"));
            text += &fold.text(output, element);
        }
        let (name, types) = (
            format!("%v{}", self.text.lines().count()),
            list(starts.iter().map(Tensor::r#type)),
        );
        writeln!(
            self.text,
            "{name}:{} = linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} ins({} : {}) outs({} : {types}) {{
               ^bb0({}): {text} linalg.yield {} : {} }} -> ({types})",
            outputs.len(),
            list(maps),
            list(kinds),
            list(inputs.iter().map(|(input, _)| &input.name)),
            list(inputs.iter().map(|(input, _)| input.r#type())),
            list(starts.iter().map(|start| &start.name)),
            list(parameters),
            list((0..outputs.len()).map(|output| format!("%new{output}"))),
            list(starts.iter().map(|start| start.element)),
        )
        .unwrap();
        let result = |(output, start): (usize, Tensor)| Tensor {
            name: format!("{name}#{output}"),
            ..start
        };
        let mut results: Vec<_> = starts.into_iter().enumerate().map(result).collect();
        self.values.extend(results.drain(1..));
        results.remove(0)
    }

    /// Combines each element of `first` with some of an earlier value.
    fn combine(&mut self, first: Tensor, output: Written) -> Tensor {
        let (loops, all) = (first.shape.clone(), Vec::from_iter(0..first.shape.len()));
        self.values.push(first.clone());
        let wanted = self.some_of(all.clone());
        let inputs = [(first, subscripts(&all)), self.operand(&loops, &wanted)];
        self.values.pop();
        let factor = match (self.random.choice(all), self.random.u8(..8)) {
            (Some(index), 0..2) => format!("%index = linalg.index {index} : index %factor = arith.index_cast %index : index to i32"),
            // The lanes that do not take the branch must not be checked.
            (_, 2) => "%divides = arith.cmpi ugt, %x1, %three : i32
                %factor = scf.if %divides -> i32 { %quotient = arith.divui %x0, %x1 : i32 scf.yield %quotient : i32 }
                else { scf.yield %seven : i32 }".into(),
            _ => "%factor = arith.addi %three, %x1 : i32".into(),
        };
        let body = factor
            + " %scaled = arith.muli %x0, %factor : i32 %term = arith.xori %scaled, %x1 : i32";
        self.generic(&loops, &inputs, &[output], &body)
    }

    /// A body that looks up an earlier value, at places that depend on `%x0` or on the loop `index`.
    fn gather(&mut self, index: usize) -> Option<String> {
        let table = self.random.choice(&self.values)?.clone();
        let mut body = format!(
            "%own = linalg.index {index} : index %found = arith.index_cast %x0 : i32 to index "
        );
        for (axis, &(size, _)) in table.shape.iter().enumerate() {
            size.checked_sub(1)?;
            let source = self.random.choice(["%own", "%found"])?;
            write!(body, "%size{axis} = arith.constant {size} : index %at{axis} = arith.remui {source}, %size{axis} : index ").ok()?;
        }
        let places = list((0..table.shape.len()).map(|axis| format!("%at{axis}")));
        write!(
            body,
            "%entry = tensor.extract {}[{places}] : {} ",
            table.name,
            table.r#type()
        )
        .ok()?;
        Some(body + &to_word("%term", "%entry", table.element))
    }

    /// A loop or a branch around a few steps that end in the type of `last`.
    fn nest(&mut self, last: Tensor) -> Tensor {
        let (of, visible, is_loop) = (last.r#type(), self.values.len(), self.random.bool());
        let (count, mut carried) = (self.random.usize(..4), last.clone());
        let count = self.opaque_size(count);
        let name = if is_loop {
            carried.name = format!("{count}_carried");
            self.define(&format!("scf.for {count}_round = %first to {count} step %second iter_args({} = {}) -> {of} {{", carried.name, last.name))
        } else {
            let test = self.define(&format!("arith.cmpi ne, {count}, %first : index"));
            self.define(&format!("scf.if {test} -> {of} {{"))
        };
        self.values.push(carried.clone());
        self.steps(3);
        let next = self.combine(
            carried,
            (
                Vec::from_iter(0..last.shape.len()),
                Fold::Store,
                last.element,
            ),
        );
        writeln!(self.text, "scf.yield {} : {of} }}", next.name).unwrap();
        if !is_loop {
            writeln!(self.text, "else {{ scf.yield {} : {of} }}", last.name).unwrap();
        }
        self.values.truncate(visible);
        Tensor { name, ..last }
    }

    fn reshaped(&mut self, text: &str, shape: Vec<Dimension>, source: Tensor) -> Tensor {
        Tensor {
            name: self.define(text),
            shape,
            ..source
        }
    }

    fn steps(&mut self, count: usize) {
        for _ in 0..count {
            let next = self.step(self.values[self.values.len() - 1].clone());
            self.values.extend(next);
        }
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
        let element = self.any_element();
        Some(match self.random.u8(..16) {
            0..4 => {
                // Going back to the shape of an earlier value is what softmax does.
                let earlier =
                    self.values[self.values.len().saturating_sub(self.random.usize(1..4))].clone();
                let kept = self.sometimes_shuffled(Vec::from_iter(0..earlier.shape.len()));
                self.combine(earlier, (kept, Fold::Store, element))
            }
            4..7 => {
                let folds = [Fold::Sum, Fold::Max, Fold::Alternate];
                let mut outputs = vec![(others.clone(), self.random.choice(folds)?, element)];
                match self.random.u8(..4) {
                    0 => outputs.push((others, self.random.choice(folds)?, self.any_element())),
                    1 => outputs.push((
                        self.sometimes_shuffled(all),
                        Fold::Store,
                        self.any_element(),
                    )),
                    _ => {}
                }
                self.generic(&loops, &[read], &outputs, FIRST)
            }
            7..10 if rank < 5 => {
                let room = (MOST_ELEMENTS * loops[axis].0.max(1)).min(MOST_POINTS) / volume(&loops);
                loops.push(self.dimension(room));
                let batch = self.some_of(others[..others.len().saturating_sub(1)].to_vec());
                let wanted = self.sometimes_shuffled([batch, vec![axis, rank]].concat());
                let other = self.weights(wanted.iter().map(|&index| loops[index]).collect());
                let output = ([others, vec![rank]].concat(), Fold::Dot, element);
                self.generic(
                    &loops,
                    &[read, (other, subscripts(&wanted))],
                    &[output],
                    FIRST,
                )
            }
            10 => {
                let (taps, stride) = (self.random.usize(2..6), self.random.usize(1..4));
                loops[axis].0 = loops[axis].0.checked_sub(taps)? / stride + 1;
                loops.push((taps, false));
                read.1[axis] = format!("d{axis} * {stride} + d{rank}");
                let weights = (self.argument(vec![(taps, false)]), subscripts(&[rank]));
                self.generic(
                    &loops,
                    &[read, weights],
                    &[(all, Fold::Dot, element)],
                    FIRST,
                )
            }
            11 => {
                let body = self.gather(axis)?;
                self.generic(&loops, &[read], &[(all, Fold::Store, element)], &body)
            }
            12 => {
                let size = Some(loops[axis].0).filter(|&size| size > 0)?;
                read.1[axis] = format!("(d{axis} * 3 + d{axis} floordiv 2) mod {size}");
                self.generic(&loops, &[read], &[(all, Fold::Store, element)], FIRST)
            }
            13 => self.nest(last),
            14 if rank < 5 => {
                let (size, is_dynamic) = loops[axis];
                let inner = self.random.choice(Vec::from_iter(
                    (1..=size.max(2)).filter(|inner| size % inner == 0),
                ))?;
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
                    last.r#type(),
                    type_of(&loops, last.element)
                );
                self.reshaped(&text, loops, last)
            }
            _ => {
                let axis = axis.checked_sub(1)?;
                let inner = loops.remove(axis + 1);
                loops[axis] = (loops[axis].0 * inner.0, loops[axis].1 || inner.1);
                let text = format!(
                    "tensor.collapse_shape {} {:?} : {} into {}",
                    last.name,
                    groups(rank - 1, axis),
                    last.r#type(),
                    type_of(&loops, last.element)
                );
                self.reshaped(&text, loops, last)
            }
        })
    }
}

/// A function `main` whose arguments and results have `element`, and those arguments.
pub fn random_function(seed: u64, element: &'static str) -> (String, Vec<Tensor>) {
    let mut chain = Chain {
        random: Rng::with_seed(seed),
        element,
        has_dynamic_sizes: seed % 3 == 2,
        has_empty_sizes: seed % 11 == 5,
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
    let count = chain.random.usize(3..12);
    chain.steps(count);
    let (last, mut results) = (chain.values.len() - 1, Vec::new());
    for (position, value) in chain.values.clone().into_iter().enumerate() {
        if position == last || chain.random.u8(..8) == 0 {
            let all = Vec::from_iter(0..value.shape.len());
            results.push(match value.element == element {
                true => value,
                false => chain.combine(value, (all, Fold::Store, element)),
            });
        }
    }
    let types = list(results.iter().map(Tensor::r#type));
    let text = format!(
        "func.func @main({}) -> ({types}) {{
           %first = arith.constant 0 : index
           %second = arith.constant 1 : index
           %seven = arith.constant 7 : i32
           %three = arith.constant 3 : i32
           {} return {} : {types} }}",
        list(chain.arguments.iter().map(|argument| format!(
            "{}: {}",
            argument.name,
            argument.r#type()
        ))),
        chain.text,
        list(results.iter().map(|result| &result.name)),
    );
    (text, chain.arguments)
}
