//! Short random chains of TTIR ops that mix element types, and have corner values as constants.
//!
//! They avoid the few cases that `docs/ttir.md` lists as required by upstream's tests.

use fastrand::Rng;

pub const TYPES: &[&str] = &[
    "i1", "i1", "f32", "f32", "f64", "half", "si8", "ui8", "i16", "si32", "ui32", "i64", "ui64",
];

pub const CORNERS: [f64; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    2.0,
    -2.5,
    6.0,
    128.0,
    257.0,
    16_777_217.0,
    -3e9,
    1e-40,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// The extent of each dimension that does not broadcast.
pub const SIDE: usize = CORNERS.len();

const EXACT_UNARY: &[&str] = &[
    "abs",
    "neg",
    "sign",
    "ceil",
    "floor",
    "relu",
    "relu6",
    "reciprocal",
    "logical_not",
    "isfinite",
];
const LIBRARY: &[&str] = &[
    "exp", "log", "sqrt", "rsqrt", "atan", "cbrt", "expm1", "log1p",
];
const ARITHMETIC: &[&str] = &["add", "subtract", "multiply", "maximum", "minimum"];
const PREDICATES: &[&str] = &[
    "eq",
    "ne",
    "gt",
    "ge",
    "lt",
    "le",
    "logical_and",
    "logical_or",
    "logical_xor",
];
const BITWISE: &[&str] = &[
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "logical_left_shift",
    "logical_right_shift",
    "right_shift",
];

#[derive(Clone)]
pub struct Tensor {
    name: String,
    pub shape: Vec<usize>,
    pub element: &'static str,
}

impl Tensor {
    pub fn type_with(&self, element: &str) -> String {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        format!("tensor<{sizes}{element}>")
    }

    fn r#type(&self) -> String {
        self.type_with(self.element)
    }

    fn is_float(&self) -> bool {
        self.element.contains('f')
    }
}

/// The function `@chainSEED`, which takes two square matrices.
pub struct Chain {
    pub text: String,
    pub arguments: [Tensor; 2],
    pub result: Tensor,
    /// Whether it ends with a function that two libraries may round differently.
    pub is_rounded: bool,
}

impl Chain {
    pub fn random(seed: u64, types: &[&'static str]) -> Self {
        let mut random = Rng::with_seed(seed);
        let half = random.choice(["f16", "bf16"]).unwrap();
        // Few types in one chain make it likely that they meet.
        let types = [(); 3].map(|()| match types[random.usize(..types.len())] {
            "half" => half,
            other => other,
        });
        let arguments = [0, 1].map(|position| Tensor {
            name: format!("%arg{position}"),
            shape: vec![SIDE; 2],
            element: types[random.usize(..=position)],
        });
        let mut body = Body {
            random,
            types,
            lines: Vec::new(),
            values: arguments.to_vec(),
        };
        let mut last = match body.random.u8(..3) {
            0 => body.constant(types[0]),
            _ => arguments[0].clone(),
        };
        for _ in 0..body.random.usize(1..=3) {
            last = body.step(&last);
        }
        let is_rounded = body.random.u8(..8) == 0 && last.is_float();
        if is_rounded {
            let op = body.pick(LIBRARY);
            last = body.apply(op, &[&last], "", last.element);
        }
        let [first, second] = arguments.each_ref().map(Tensor::r#type);
        let (lines, name, of) = (body.lines.concat(), &last.name, last.r#type());
        Self {
            text: format!(
                "func.func @chain{seed}(%arg0: {first}, %arg1: {second}) -> {of} {{\n{lines}  return {name} : {of}\n}}\n"
            ),
            arguments,
            result: last,
            is_rounded,
        }
    }
}

struct Body {
    random: Rng,
    types: [&'static str; 3],
    lines: Vec<String>,
    values: Vec<Tensor>,
}

impl Body {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any_type(&mut self) -> &'static str {
        self.pick(&self.types.clone())
    }

    /// Mostly the type of `x`.
    fn type_like(&mut self, x: &Tensor) -> &'static str {
        let other = self.any_type();
        self.pick(&[x.element, x.element, other])
    }

    fn emit(
        &mut self,
        op: &str,
        operands: &[&Tensor],
        attributes: &str,
        shape: Vec<usize>,
        element: &'static str,
    ) -> Tensor {
        let name = format!("%{}", self.lines.len());
        let names = Vec::from_iter(operands.iter().map(|x| x.name.as_str())).join(", ");
        let types = Vec::from_iter(operands.iter().map(|x| x.r#type())).join(", ");
        let result = Tensor {
            name,
            shape,
            element,
        };
        let (name, of) = (&result.name, result.r#type());
        self.lines.push(format!(
            "  {name} = \"ttir.{op}\"({names}) <{{{attributes}}}> : ({types}) -> {of}\n"
        ));
        self.values.push(result.clone());
        result
    }

    /// An op whose operands broadcast.
    fn apply(
        &mut self,
        op: &str,
        operands: &[&Tensor],
        attributes: &str,
        element: &'static str,
    ) -> Tensor {
        let rank = operands.iter().map(|x| x.shape.len()).max().unwrap();
        let extent = |back| {
            operands
                .iter()
                .filter_map(|x| x.shape.iter().nth_back(back))
                .max()
                .copied()
        };
        let shape = (0..rank).rev().filter_map(extent).collect();
        self.emit(op, operands, attributes, shape, element)
    }

    /// A corner value as an `f32` or an `i32` attribute.
    fn scalar(&mut self) -> String {
        match (self.pick(&CORNERS), self.random.bool()) {
            (number, true) => format!("{:#010x} : f32", (number as f32).to_bits()),
            (number, false) => format!("{} : i32", number as i32),
        }
    }

    /// A corner value, as an element of a `dense` attribute.
    fn item(&mut self, element: &str) -> String {
        let number = self.pick(&CORNERS);
        let Some((sign, bits)) = element.split_once('i') else {
            return match (element, number.is_finite()) {
                ("f64", _) => format!("{:#018x}", number.to_bits()),
                ("f32", _) => format!("{:#010x}", (number as f32).to_bits()),
                ("bf16", _) => format!("{:#06x}", (number as f32).to_bits() >> 16),
                (_, true) => format!("{:.3}", number.clamp(-65504.0, 65504.0)),
                (_, false) => self.pick(&["0x7c00", "0xfc00", "0x7e00"]).into(),
            };
        };
        let count = 1i128 << bits.parse::<u32>().unwrap();
        match (sign, bits) {
            (_, "1") => (number > 0.5).to_string(),
            ("u", _) => (number as i128).clamp(0, count - 1).to_string(),
            _ => (number as i128)
                .clamp(-count / 2, count / 2 - 1)
                .to_string(),
        }
    }

    fn constant(&mut self, element: &'static str) -> Tensor {
        let (attributes, op) = match self.random.u8(..4) {
            0 => (
                format!("shape = array<i32: {SIDE}>, fill_value = {}", self.scalar()),
                "full",
            ),
            1 => (
                format!(
                    "value = dense<{}> : tensor<{SIDE}x{element}>",
                    self.item(element)
                ),
                "constant",
            ),
            _ => {
                let items = Vec::from_iter((0..SIDE).map(|_| self.item(element))).join(", ");
                (
                    format!("value = dense<[{items}]> : tensor<{SIDE}x{element}>"),
                    "constant",
                )
            }
        };
        self.emit(op, &[], &attributes, vec![SIDE], element)
    }

    fn partner(&mut self, x: &Tensor) -> Tensor {
        let element = self.type_like(x);
        match self.random.u8(..5) {
            0 => x.clone(),
            1 | 2 => self.values[self.random.usize(..self.values.len())].clone(),
            _ => self.constant(element),
        }
    }

    fn step(&mut self, x: &Tensor) -> Tensor {
        let (element, other) = (self.type_like(x), self.any_type());
        match self.random.u8(..14) {
            0 | 1 => {
                let op = self.pick(EXACT_UNARY);
                let once = self.apply(op, &[x], "", element);
                match self.random.bool() {
                    true => self.apply(op, &[&once], "", x.element),
                    false => once,
                }
            }
            2 | 3 => {
                let flag = format!("conservative_folding = {}", self.random.bool());
                let once = self.apply("typecast", &[x], &flag, other);
                self.apply("typecast", &[&once], "", element)
            }
            4 => [element, x.element]
                .into_iter()
                .fold(x.clone(), |x, element| {
                    let bounds = format!("min = {}, max = {}", self.scalar(), self.scalar());
                    self.apply("clamp_scalar", &[&x], &bounds, element)
                }),
            5 if x.shape.last() == Some(&SIDE) => {
                let (low, high) = (self.constant(element), self.constant(other));
                self.apply("clamp_tensor", &[x, &low, &high], "", x.element)
            }
            6 => {
                let (yes, no) = (self.partner(x), self.partner(x));
                self.apply("where", &[x, &yes, &no], "", element)
            }
            7 => self.reduction(x, element),
            8 => {
                let shape = format!("shape = {:?}", x.shape);
                let once = self.emit("reshape", &[x], &shape, x.shape.clone(), element);
                self.emit("reshape", &[&once], &shape, x.shape.clone(), x.element)
            }
            9 if !x.is_float() => self.apply("bitwise_not", &[x], "", x.element),
            _ => self.binary(x, element),
        }
    }

    fn reduction(&mut self, x: &Tensor, element: &'static str) -> Tensor {
        // The order of a sum or a product of floats is free.
        let exact = if x.is_float() || element.contains('f') {
            4
        } else {
            6
        };
        let op = self.pick(&["reduce_or", "reduce_and", "max", "min", "sum", "prod"][..exact]);
        let (axis, mut shape) = (self.random.usize(..x.shape.len()), x.shape.clone());
        shape[axis] = 1;
        self.emit(
            op,
            &[x],
            &format!("keep_dim = true, dim_arg = [{axis}]"),
            shape,
            element,
        )
    }

    fn binary(&mut self, x: &Tensor, element: &'static str) -> Tensor {
        let mut operands = [x.clone(), self.partner(x)];
        self.random.shuffle(&mut operands);
        let has_float = operands.iter().any(Tensor::is_float) || element.contains('f');
        let (ops, element) = match self.random.u8(..6) {
            0 | 1 => (PREDICATES, "i1"),
            2 if element != "bf16" || operands[1].element != "si32" => (PREDICATES, element),
            3 if has_float => (&["div", "remainder"][..], element),
            3 => (BITWISE, element),
            _ => (ARITHMETIC, element),
        };
        let op = self.pick(ops);
        self.apply(op, &operands.each_ref(), "", element)
    }
}
