//! Random TTIR functions, in which reshapes, permutes and broadcasts surround the other ops.

use fastrand::Rng;

const MOST_ELEMENTS: usize = 400;

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
    element: &'static str,
}

fn type_of(shape: &[usize], element: &str) -> String {
    let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
    format!("tensor<{sizes}{element}>")
}

fn joined<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn types(tensors: &[Tensor]) -> String {
    joined(tensors, |each| type_of(&each.shape, each.element))
}

fn list(items: &[impl std::fmt::Display]) -> String {
    format!("[{}]", joined(items, |item| format!("{item} : i32")))
}

fn array(bits: u32, items: &[usize]) -> String {
    let colon = if items.is_empty() { "" } else { ": " };
    format!("array<i{bits}{colon}{}>", joined(items, usize::to_string))
}

fn volume(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// What a graph has many binary ops on. Each is the number of a case of [`Graph::source`].
#[derive(Clone, Copy)]
pub enum Favourite {
    Constants = 6,
    Broadcasts = 11,
}

/// The function `@graphSEED`.
pub fn random(seed: u64, favourite: Option<Favourite>) -> String {
    let mut graph = Graph {
        random: Rng::with_seed(seed),
        favourite,
        parameters: Vec::new(),
        body: Vec::new(),
    };
    let shape: Vec<_> = (0..graph.random.usize(1..=4))
        .map(|_| graph.pick(&[1, 2, 2, 3, 4]))
        .collect();
    let element = graph.pick(&["f32", "f32", "f32", "si32"]);
    let (mut last, mut results) = (graph.argument(&shape, element, "input"), Vec::new());
    for _ in 0..graph.random.usize(2..=5) {
        let start = graph.sometimes_manipulated(last);
        let middle = graph.operation(&start);
        // A second user keeps some rules from applying, and makes others copy.
        match graph.random.u8(..8) {
            0 => results.push(start),
            1 => results.push(graph.manipulated(&middle)),
            _ => {}
        }
        last = graph.sometimes_manipulated(middle);
    }
    results.push(last);
    format!(
        "func.func @graph{seed}({}) -> ({}) {{\n{}  return {} : {1}\n}}\n",
        graph.parameters.join(", "),
        types(&results),
        graph.body.concat(),
        joined(&results, |each| each.name.clone())
    )
}

struct Graph {
    random: Rng,
    favourite: Option<Favourite>,
    parameters: Vec<String>,
    body: Vec<String>,
}

impl Graph {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// One of `count` cases. `favoured` is the one that leads to the favourite.
    fn case(&mut self, count: u8, favoured: u8) -> u8 {
        match self.favourite.is_some() && self.random.u8(..3) > 0 {
            true => favoured,
            false => self.random.u8(..count),
        }
    }

    /// A dimension, as an attribute may spell it.
    fn spelt(&mut self, axis: usize, rank: usize) -> i64 {
        axis as i64 - self.pick(&[0, 0, rank as i64])
    }

    fn argument(&mut self, shape: &[usize], element: &'static str, kind: &str) -> Tensor {
        let (name, of) = (
            format!("%arg{}", self.parameters.len()),
            type_of(shape, element),
        );
        let mark = format!("ttcore.argument_type = #ttcore.argument_type<{kind}>");
        self.parameters.push(format!("{name}: {of} {{{mark}}}"));
        let shape = shape.to_vec();
        Tensor {
            name,
            shape,
            element,
        }
    }

    fn emit(
        &mut self,
        op: &str,
        operands: &[Tensor],
        attributes: &str,
        shape: &[usize],
        element: &'static str,
    ) -> Tensor {
        let name = format!("%{}", self.body.len());
        self.body.push(format!(
            "  {name} = \"ttir.{op}\"({}) <{{{attributes}}}> : ({}) -> {}\n",
            joined(operands, |each| each.name.clone()),
            types(operands),
            type_of(shape, element)
        ));
        let shape = shape.to_vec();
        Tensor {
            name,
            shape,
            element,
        }
    }

    fn apply(&mut self, op: &str, x: &Tensor, attributes: &str, shape: &[usize]) -> Tensor {
        self.emit(op, std::slice::from_ref(x), attributes, shape, x.element)
    }

    /// A shape of as many elements, with some dimensions merged, split, added or swapped.
    fn regrouped(&mut self, shape: &[usize]) -> Vec<usize> {
        let mut shape = shape.to_vec();
        for _ in 0..self.random.usize(1..=2) {
            let at = self.random.usize(..=shape.len());
            match (self.random.u8(..6), &shape[at..]) {
                (0..3, &[first, second, ..]) => drop(shape.splice(at..at + 2, [first * second])),
                (3, [_, _, ..]) => shape.swap(at, at + 1),
                (_, &[even, ..]) if even > 2 && even % 2 == 0 => {
                    drop(shape.splice(at..=at, [2, even / 2]))
                }
                _ if shape.len() < 6 => shape.insert(at, 1),
                _ => {}
            }
        }
        shape
    }

    fn reshape(&mut self, x: &Tensor, shape: &[usize]) -> Tensor {
        self.apply("reshape", x, &format!("shape = {}", list(shape)), shape)
    }

    fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..rank).collect();
        self.random.shuffle(&mut order);
        order
    }

    fn permute(&mut self, x: &Tensor, order: &[usize]) -> Tensor {
        let shape: Vec<_> = order.iter().map(|&axis| x.shape[axis]).collect();
        self.apply(
            "permute",
            x,
            &format!("permutation = {}", array(64, order)),
            &shape,
        )
    }

    fn broadcast(&mut self, x: &Tensor, shape: &[usize]) -> Tensor {
        let factors: Vec<_> = shape
            .iter()
            .zip(&x.shape)
            .map(|(to, from)| to / from)
            .collect();
        let attributes = format!("broadcast_dimensions = {}", array(64, &factors));
        self.apply("broadcast", x, &attributes, shape)
    }

    fn manipulated(&mut self, x: &Tensor) -> Tensor {
        if self.random.bool() {
            let order = self.order(x.shape.len());
            return self.permute(x, &order);
        }
        let shape = self.regrouped(&x.shape);
        self.reshape(x, &shape)
    }

    fn sometimes_manipulated(&mut self, x: Tensor) -> Tensor {
        match self.random.u8(..3) {
            0 => x,
            _ => self.manipulated(&x),
        }
    }

    fn shrunk(&mut self, shape: &[usize]) -> Vec<usize> {
        shape.iter().map(|&size| self.pick(&[1, size])).collect()
    }

    /// A new operand of `shape`.
    fn source(&mut self, shape: &[usize], element: &'static str) -> Tensor {
        let point = if element == "f32" { ".0" } else { "" };
        let sizes = format!("shape = {}", array(32, shape));
        match self.case(12, self.favourite.map_or(0, |kind| kind as u8)) {
            0 => self.argument(shape, element, "input"),
            1 | 2 => self.argument(shape, element, "parameter"),
            3 => {
                let op = self.pick(&["zeros", "ones"]);
                self.emit(op, &[], &sizes, shape, element)
            }
            4 => self.emit(
                "full",
                &[],
                &format!("{sizes}, fill_value = 3 : i32"),
                shape,
                element,
            ),
            kind @ 5..8 => {
                let mut items: Vec<_> = (0..volume(shape))
                    .map(|_| format!("{}{point}", self.random.i8(-3..=3)))
                    .collect();
                for &size in shape.iter().rev().filter(|_| kind > 5) {
                    items = items
                        .chunks(size)
                        .map(|row| format!("[{}]", row.join(", ")))
                        .collect();
                }
                let value = format!("value = dense<{}> : {}", items[0], type_of(shape, element));
                self.emit("constant", &[], &value, shape, element)
            }
            8 => {
                let other = self.regrouped(shape);
                let x = self.source(&other, element);
                self.reshape(&x, shape)
            }
            9 => {
                let (order, mut other) = (self.order(shape.len()), shape.to_vec());
                (order.iter().zip(shape)).for_each(|(&axis, &size)| other[axis] = size);
                let x = self.source(&other, element);
                self.permute(&x, &order)
            }
            _ => {
                let other = self.shrunk(shape);
                let x = self.source(&other, element);
                self.broadcast(&x, shape)
            }
        }
    }

    /// An operand that broadcasts to the shape of `x`.
    fn partner(&mut self, x: &Tensor) -> Tensor {
        let shape = match self.case(6, 5) {
            0 => return x.clone(),
            1 | 2 => self
                .shrunk(&x.shape)
                .split_off(self.random.usize(..=x.shape.len())),
            _ => x.shape.clone(),
        };
        self.source(&shape, x.element)
    }

    fn operation(&mut self, x: &Tensor) -> Tensor {
        let (rank, is_float, mut shape) = (x.shape.len(), x.element == "f32", x.shape.clone());
        let (axis, may_grow) = (
            self.random.usize(..rank.max(1)),
            volume(&shape) * 3 <= MOST_ELEMENTS,
        );
        match self.case(16, 15) {
            0 if is_float => {
                let op = self.pick(&["sigmoid", "tanh", "sin", "gelu"]);
                self.apply(op, x, "", &shape)
            }
            0 | 1 => {
                let op = self.pick(&["neg", "abs", "relu"]);
                self.apply(op, x, "", &shape)
            }
            2 if !is_float => self.emit("typecast", std::slice::from_ref(x), "", &shape, "f32"),
            2 => self.apply(
                "clamp_scalar",
                x,
                "min = -1.0 : f32, max = 0.5 : f32",
                &shape,
            ),
            3 => {
                let operands = [x.clone(), self.partner(x)];
                let op = self.pick(&["gt", "le", "eq"]);
                let condition = self.emit(op, &operands, "", &shape, "i1");
                let operands = [condition, self.partner(x), self.partner(x)];
                self.emit("where", &operands, "", &shape, x.element)
            }
            4 | 5 if may_grow => {
                let ones = shape.iter_mut().filter(|size| **size == 1).take(2);
                ones.for_each(|size| *size = self.random.usize(1..=3));
                self.broadcast(x, &shape)
            }
            6 if may_grow && rank > 0 => {
                shape[axis] = self.random.usize(1..=shape[axis]);
                let mut parts = [x.clone(), self.source(&shape, x.element)];
                self.random.shuffle(&mut parts);
                shape[axis] += x.shape[axis];
                let attributes = format!("dim = {} : si32", self.spelt(axis, rank));
                self.emit("concat", &parts, &attributes, &shape, x.element)
            }
            7 | 8 if rank > 0 => {
                let (mut begins, mut ends, mut steps) =
                    (vec![0; rank], shape.clone(), vec![1; rank]);
                for axis in [axis, self.random.usize(axis..rank)] {
                    begins[axis] = self.random.usize(..x.shape[axis]);
                    ends[axis] = self.random.usize(begins[axis] + 1..=x.shape[axis]);
                    steps[axis] = self.pick(&[1, 1, 2]);
                    shape[axis] = (ends[axis] - begins[axis]).div_ceil(steps[axis]);
                }
                let begins: Vec<_> = (begins.iter().zip(&x.shape))
                    .map(|(&begin, &size)| self.spelt(begin, size))
                    .collect();
                let attributes = format!(
                    "begins = {}, ends = {}, step = {}",
                    list(&begins),
                    list(&ends),
                    list(&steps)
                );
                self.apply("slice_static", x, &attributes, &shape)
            }
            9 | 10 if rank > 0 => self.reduction(x),
            11 if is_float && rank > 0 => {
                let attributes = format!("dimension = {} : si32", self.spelt(axis, rank));
                self.apply("softmax", x, &attributes, &shape)
            }
            12 if is_float && rank > 0 => {
                let last = &x.shape[rank.saturating_sub(self.random.usize(1..=2))..];
                let operands = [x.clone(), self.argument(last, "f32", "parameter")];
                let attributes = format!(
                    "normalized_shape = {}, epsilon = 0.5 : f32, operandSegmentSizes = array<i32: 1, 1, 0>",
                    array(64, last)
                );
                self.emit("rms_norm", &operands, &attributes, &shape, "f32")
            }
            _ => {
                let mut operands = [x.clone(), self.partner(x)];
                self.random.shuffle(&mut operands);
                let op = self.pick(&["add", "subtract", "multiply", "maximum"]);
                self.emit(op, &operands, "", &shape, x.element)
            }
        }
    }

    fn reduction(&mut self, x: &Tensor) -> Tensor {
        let (rank, keeps) = (x.shape.len(), self.random.bool());
        let mut axes = self.order(rank);
        let mut attributes = format!("keep_dim = {keeps}");
        if self.random.u8(..6) > 0 {
            axes.truncate(self.random.usize(1..=2));
            let dims: Vec<_> = axes.iter().map(|&axis| self.spelt(axis, rank)).collect();
            attributes += &format!(", dim_arg = {}", list(&dims));
        }
        let left = |axis| match axes.contains(&axis) {
            true => keeps.then_some(1),
            false => Some(x.shape[axis]),
        };
        let shape: Vec<_> = (0..rank).filter_map(left).collect();
        let op = self.pick(&["sum", "mean", "max", "min", "argmax"]);
        let element = if op == "argmax" { "si32" } else { x.element };
        self.emit(op, std::slice::from_ref(x), &attributes, &shape, element)
    }
}
