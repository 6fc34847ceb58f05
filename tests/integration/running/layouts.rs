//! Results between ops may lie in another order, or inside a concatenation, and keep their values.

use super::spellings::compare;
use super::whole_numbers;
use fastrand::Rng;
use opsmith::prelude::*;

/// A function on one image, which is built layer by layer.
struct Network {
    random: Rng,
    text: String,
    /// The shape of each value so far. That at position `i` is `%v{i}`.
    shapes: Vec<[usize; 4]>,
    /// Whether the types leave the batch size open.
    is_dynamic: bool,
}

impl Network {
    fn new(seed: u64, shape: [usize; 4], is_dynamic: bool) -> Self {
        Self {
            random: Rng::with_seed(seed),
            text: String::new(),
            shapes: vec![shape],
            is_dynamic,
        }
    }

    fn type_of(&self, [batch, channels, height, width]: [usize; 4]) -> String {
        let batch = if self.is_dynamic {
            "?".into()
        } else {
            batch.to_string()
        };
        format!("tensor<{batch}x{channels}x{height}x{width}xf32>")
    }

    fn typed(&self, value: usize) -> String {
        format!("%v{value} : {}", self.type_of(self.shapes[value]))
    }

    /// Adds the value that `op` gives. `op` may write to `%out`, which holds `start`.
    fn add(&mut self, shape: [usize; 4], start: &str, op: &str) -> usize {
        let (value, of) = (self.shapes.len(), self.type_of(shape));
        let batch = if self.is_dynamic { "%batch" } else { "" };
        let op = op
            .replace("%out", &format!("%s{value} : {of}"))
            .replace("TYPE", &of);
        self.text += &format!(
            "%e{value} = tensor.empty({batch}) : {of}
            %s{value} = linalg.fill ins({start} : f32) outs(%e{value} : {of}) -> {of}
            %v{value} = {op}\n"
        );
        self.shapes.push(shape);
        value
    }

    /// Few weights are not zero, so that all sums stay exact.
    fn weights(&mut self, shape: &[usize]) -> String {
        let (count, name) = (shape.iter().product(), format!("%w{}", self.shapes.len()));
        let mut digits = String::new();
        for _ in 0..count {
            let is_set = self.random.usize(..count / shape[0]) < 3;
            let weight = if is_set {
                f32::from(self.random.i8(-1..=1))
            } else {
                0.0
            };
            digits += &format!("{:08X}", weight.to_bits().swap_bytes());
        }
        let sizes = String::from_iter(shape.iter().map(|size| format!("{size}x")));
        self.text +=
            &format!("{name} = arith.constant dense<\"0x{digits}\"> : tensor<{sizes}f32>\n");
        format!("{name} SEPARATOR tensor<{sizes}f32>")
    }

    /// `name` slides a window over `input`, with weights of the shape `filter`.
    fn window(
        &mut self,
        name: &str,
        input: usize,
        filter: &[usize],
        channels: usize,
        stride: usize,
    ) -> usize {
        let [batch, _, height, width] = self.shapes[input];
        let [height, width] =
            [height, width].map(|size| (size - filter[filter.len() - 1]) / stride + 1);
        let (weights, of) = (self.weights(filter), self.type_of(self.shapes[input]));
        let operands = weights.replace("SEPARATOR", &format!(": {of},"));
        let op = format!(
            "linalg.{name} {{strides = dense<{stride}> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}}
            ins(%v{input}, {operands}) outs(%out) -> TYPE"
        );
        self.add([batch, channels, height, width], "%one", &op)
    }

    fn convolve(&mut self, input: usize, channels: usize, taps: usize, stride: usize) -> usize {
        let filter = [channels, self.shapes[input][1], taps, taps];
        self.window("conv_2d_nchw_fchw", input, &filter, channels, stride)
    }

    fn pad(&mut self, input: usize, [top, left, bottom, right]: [usize; 4]) -> usize {
        let [batch, channels, height, width] = self.shapes[input];
        let op = format!(
            "tensor.pad %v{input} low[0, 0, {top}, {left}] high[0, 0, {bottom}, {right}] {{
              ^bb0(%a: index, %b: index, %c: index, %d: index): tensor.yield %one : f32
            }} : {} to TYPE",
            self.type_of(self.shapes[input])
        );
        self.add(
            [batch, channels, top + height + bottom, left + width + right],
            "%one",
            &op,
        )
    }

    fn combine(&mut self, name: &str, left: usize, right: usize) -> usize {
        let of = self.type_of(self.shapes[left]);
        let op = format!("linalg.{name} ins(%v{left}, %v{right} : {of}, {of}) outs(%out) -> TYPE");
        self.add(self.shapes[left], "%one", &op)
    }

    fn concat(&mut self, axis: usize, parts: &[usize]) -> usize {
        let mut shape = self.shapes[parts[0]];
        shape[axis] = parts.iter().map(|&part| self.shapes[part][axis]).sum();
        let names = Vec::from_iter(parts.iter().map(|part| format!("%v{part}"))).join(", ");
        let types = Vec::from_iter(parts.iter().map(|&part| self.type_of(self.shapes[part])));
        let op = format!(
            "tensor.concat dim({axis}) {names} : ({}) -> TYPE",
            types.join(", ")
        );
        self.add(shape, "%one", &op)
    }

    /// Any earlier value that has the shape of `value`, but perhaps for `axis`.
    fn peer(&mut self, value: usize, axis: Option<usize>) -> usize {
        let is_alike = |&other: &usize| {
            (0..4).all(|at| Some(at) == axis || self.shapes[other][at] == self.shapes[value][at])
        };
        let peers = Vec::from_iter((0..self.shapes.len()).filter(is_alike));
        self.random.choice(peers).unwrap()
    }

    fn add_random_layer(&mut self) {
        let last = self.shapes.len() - 1;
        let [_, channels, height, width] = self.shapes[last];
        let taps = self.random.choice([1, 3]).unwrap().min(height).min(width);
        let stride = self.random.choice([1, 1, 2]).unwrap();
        match self.random.u8(..9) {
            0..3 => {
                let channels = self.random.choice([16, 20, 64, 64, 128]).unwrap();
                self.convolve(last, channels, taps, stride)
            }
            3 => self.window("pooling_nchw_max", last, &[taps, taps], channels, stride),
            4 => self.window(
                "depthwise_conv_2d_nchw_chw",
                last,
                &[channels, taps, taps],
                channels,
                1,
            ),
            5 => {
                let sides = [(); 4].map(|()| self.random.usize(..3));
                self.pad(last, sides)
            }
            6 | 7 => {
                let (name, other) = (
                    self.random.choice(["add", "max"]).unwrap(),
                    self.peer(last, None),
                );
                self.combine(name, last, other)
            }
            _ => {
                let axis = self.random.usize(1..4);
                let mut parts = [last, self.peer(last, Some(axis))];
                self.random.shuffle(&mut parts);
                self.concat(axis, &parts)
            }
        };
    }

    /// Checks the last value against plain loops, and returns the names of the kernels.
    fn check(&mut self) -> Vec<String> {
        let (last, context) = (self.shapes.len() - 1, Context::new());
        let text = format!(
            "func.func @f({}) -> {} {{
              %one = arith.constant 1.0 : f32
              %first = arith.constant 0 : index
              %batch = tensor.dim %v0, %first : {}
              {}
              return {}
            }}",
            self.typed(0),
            self.type_of(self.shapes[last]),
            self.type_of(self.shapes[0]),
            self.text,
            self.typed(last)
        );
        let image = whole_numbers(&mut self.random, &self.shapes[0]);
        let (_, kernels) = compare(&Module::parse(&context, &text).unwrap(), &image);
        kernels.into_iter().map(|kernel| kernel.summary).collect()
    }
}

#[test]
fn random_networks_match_plain_loops() {
    let count = std::env::var("OPSMITH_NETWORKS").map_or(16, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let mut network = Network::new(seed, [1 + seed as usize % 2, 16, 9, 19], seed % 4 == 3);
        for _ in 0..8 {
            network.add_random_layer();
        }
        network.check();
    }
}

#[test]
fn channels_stay_innermost_from_one_convolution_to_the_next() {
    let mut network = Network::new(0, [1, 32, 7, 9], false);
    let first = network.convolve(0, 32, 1, 1);
    let doubled = network.combine("add", first, first);
    let padded = network.pad(doubled, [1; 4]);
    let second = network.convolve(padded, 64, 3, 1);
    network.convolve(second, 64, 3, 1);
    let kernels = network.check();
    let is_second = |name: &String| name.starts_with("7x9x") && name.contains("over 3x3x32");
    assert!(kernels.iter().any(is_second), "{kernels:?}");
}

#[test]
fn the_parts_of_a_concatenation_are_computed_in_place() {
    for axis in 1..4 {
        let mut network = Network::new(0, [2, 3, 5, 40], false);
        let first = network.combine("add", 0, 0);
        let second = network.combine("mul", first, 0);
        let third = network.combine("max", second, 0);
        network.concat(axis, &[third, first, second]);
        let kernels = network.check();
        let others = |name: &String| {
            let (_, rest) = name.split_once(", and ")?;
            rest.trim_end_matches(" more").parse::<usize>().ok()
        };
        let nests = kernels.iter().map(|name| 1 + others(name).unwrap_or(0));
        assert_eq!(nests.sum::<usize>(), 3, "{kernels:?}");
    }
}
