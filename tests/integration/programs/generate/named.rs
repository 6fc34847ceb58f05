//! The named ops of linalg.

use super::Generator;
use super::structured::{loops, sizes_for};
use crate::programs::tree::{Binary, Element, Spelling, Subscript, Value};

/// Each sum of products, with the subscripts of its inputs and output. A digit is a loop.
const PRODUCTS: [(&str, [&str; 3]); 7] = [
    ("dot", ["0", "0", ""]),
    ("vecmat", ["1", "1 0", "0"]),
    ("matvec", ["0 1", "1", "0"]),
    ("matmul", ["0 2", "2 1", "0 1"]),
    ("batch_matmul", ["0 1 3", "0 3 2", "0 1 2"]),
    ("conv_1d", ["0+1", "1", "0"]),
    ("conv_2d", ["0+2 1+3", "2 3", "0 1"]),
];

const POINTWISE: [(&str, Binary); 5] = [
    ("add", Binary::Add),
    ("sub", Binary::Subtract),
    ("mul", Binary::Multiply),
    ("max", Binary::Maximum),
    ("min", Binary::Minimum),
];

fn parse(map: &str) -> Vec<Subscript> {
    let subscript = |text: &str| match text.parse() {
        Ok(index) => Subscript::Loop(index),
        Err(_) => Subscript::Sum(
            text.split('+')
                .map(|index| (index.parse().unwrap(), 1))
                .collect(),
            0,
        ),
    };
    map.split_whitespace().map(subscript).collect()
}

impl Generator {
    pub(super) fn named(&mut self, source: &Value) -> Option<()> {
        let is_number = !matches!(source.of.element, Element::I1 | Element::Index);
        let results = match self.random.u8(..10) {
            0..=2 if is_number => self.product(source),
            3..=4 if is_number => self.pointwise(source),
            5 => self.map(source),
            6 => self.reduce(source),
            7 => self.fill(source.clone()).map(|filled| vec![filled]),
            _ => self.rearrange(source),
        };
        self.show(results?)
    }

    pub(super) fn fill(&mut self, array: Value) -> Option<Value> {
        let (scalar, rank) = (self.scalar(array.of.element)?, array.of.shape.len());
        let form = (Spelling::Named("fill"), vec![false; rank]);
        let (inputs, outputs) = (vec![(scalar, Vec::new())], vec![(array, loops(0..rank))]);
        self.structured(form, inputs, outputs, |_, inputs, _| Some(inputs.to_vec()))?
            .pop()
    }

    fn product(&mut self, left: &Value) -> Option<Vec<Value>> {
        let (sizes, element) = (self.machine.sizes(left), left.of.element);
        let fitting = PRODUCTS
            .iter()
            .filter(|(_, maps)| parse(maps[0]).len() == sizes.len());
        let (name, maps) = self.pick(&Vec::from_iter(fitting))?;
        let count = ('0'..='9')
            .filter(|&digit| maps.concat().contains(digit))
            .count();
        let [left_map, right_map, output_map] = maps.map(parse);
        let mut extents: Vec<_> = (0..count).map(|_| self.size()).collect();
        for (subscript, size) in left_map.iter().zip(sizes) {
            if let Subscript::Sum(terms, _) = subscript {
                let window = self.random.choice(0..size.min(3) as usize)? as i64;
                (extents[terms[0].0], extents[terms[1].0]) = (size - window, window + 1);
            } else if let Subscript::Loop(index) = subscript {
                extents[*index] = size;
            }
        }
        let right = self.array(
            left.of.is_memref(),
            element,
            &sizes_for(&right_map, &extents),
        )?;
        let output = self.output(left, element, &sizes_for(&output_map, &extents), true)?;
        let reduces = (0..count).map(|index| index >= output_map.len()).collect();
        let inputs = vec![(left.clone(), left_map), (right, right_map)];
        let form = (Spelling::Named(name), reduces);
        self.structured(
            form,
            inputs,
            vec![(output, output_map)],
            |generator, inputs, old| {
                let product =
                    generator.binary(Binary::Multiply, inputs[0].clone(), inputs[1].clone())?;
                Some(vec![generator.binary(
                    Binary::Add,
                    old[0].clone(),
                    product,
                )?])
            },
        )
    }

    /// An op on `left` and another array, element for element.
    fn zip(
        &mut self,
        spelling: Spelling,
        left: &Value,
        element: Element,
        compute: impl FnOnce(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Vec<Value>> {
        let sizes = self.machine.sizes(left);
        let right = self.array(left.of.is_memref(), element, &sizes)?;
        let output = self.output(left, element, &sizes, false)?;
        // Unlike the others, `linalg.map` wants equal types.
        let (left, right) = match spelling {
            Spelling::Map => {
                let [left, right] = [left.clone(), right].map(|input| {
                    let of = input.of.with_shape(output.of.shape.clone());
                    self.cast(input, &of)
                });
                (left?, right?)
            }
            _ => (left.clone(), right),
        };
        let whole = |array| (array, loops(0..sizes.len()));
        let (form, inputs) = (
            (spelling, vec![false; sizes.len()]),
            vec![whole(left), whole(right)],
        );
        self.structured(form, inputs, vec![whole(output)], |generator, inputs, _| {
            Some(vec![compute(generator, inputs)?])
        })
    }

    fn pointwise(&mut self, left: &Value) -> Option<Vec<Value>> {
        let (name, binary) = self.pick(&POINTWISE)?;
        self.zip(
            Spelling::Named(name),
            left,
            left.of.element,
            |generator, inputs| generator.binary(binary, inputs[0].clone(), inputs[1].clone()),
        )
    }

    fn map(&mut self, left: &Value) -> Option<Vec<Value>> {
        let element = self.element();
        self.zip(Spelling::Map, left, element, |generator, inputs| {
            generator.expression(element, inputs)
        })
    }

    /// An output whose type has `shape`, as these ops demand.
    fn exact_output(
        &mut self,
        source: &Value,
        shape: Vec<Option<i64>>,
        sizes: &[i64],
        needed: bool,
    ) -> Option<Value> {
        let output = self.output(source, source.of.element, sizes, needed)?;
        let of = output.of.with_shape(shape);
        self.cast(output, &of)
    }

    fn reduce(&mut self, source: &Value) -> Option<Vec<Value>> {
        let (sizes, shape) = (self.machine.sizes(source), &source.of.shape);
        let reduces: Vec<_> = sizes.iter().map(|_| self.chance(60)).collect();
        let (axes, kept): (Vec<_>, Vec<_>) = (0..sizes.len()).partition(|&axis| reduces[axis]);
        axes.first()?;
        let (shape, map) = (kept.iter().map(|&axis| shape[axis]).collect(), loops(kept));
        let output = self.exact_output(source, shape, &sizes_for(&map, &sizes), true)?;
        let (form, inputs) = (
            (Spelling::Reduce(axes), reduces),
            vec![(source.clone(), loops(0..sizes.len()))],
        );
        self.structured(
            form,
            inputs,
            vec![(output, map)],
            |generator, inputs, old| Some(vec![generator.accumulate(&old[0], inputs)?]),
        )
    }

    /// A copy, a transpose or a broadcast.
    fn rearrange(&mut self, source: &Value) -> Option<Vec<Value>> {
        let (mut sizes, mut shape) = (self.machine.sizes(source), source.of.shape.clone());
        let rank = sizes.len();
        let (spelling, map) = match self.random.u8(..5) {
            0..=1 if rank > 1 => {
                let mut order: Vec<_> = (0..rank).collect();
                self.random.shuffle(&mut order);
                (sizes, shape) = order.iter().map(|&axis| (sizes[axis], shape[axis])).unzip();
                let map =
                    (0..rank).filter_map(|axis| order.iter().position(|&other| other == axis));
                (Spelling::Transpose(order.clone()), loops(map))
            }
            0..=3 if rank < 3 => {
                let (added, size) = (self.random.usize(..=rank), self.size());
                sizes.insert(added, size);
                shape.insert(added, self.maybe_static(size));
                (
                    Spelling::Broadcast(vec![added]),
                    loops((0..=rank).filter(|&axis| axis != added)),
                )
            }
            _ => (Spelling::Named("copy"), loops(0..rank)),
        };
        let outputs = vec![(
            self.exact_output(source, shape, &sizes, false)?,
            loops(0..sizes.len()),
        )];
        let (form, inputs) = (
            (spelling, vec![false; sizes.len()]),
            vec![(source.clone(), map)],
        );
        self.structured(form, inputs, outputs, |_, inputs, _| Some(inputs.to_vec()))
    }
}
