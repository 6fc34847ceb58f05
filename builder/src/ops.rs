//! Builders for the stock ops that emission and code generation share.

use crate::ir::{Block, Builder, Op, TypeRef, Value};
use crate::{Error, Result};
use opsmith_model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_model::{Constant, Container, Element, Type};

/// A size that is known now, or only when the code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size<'f> {
    /// Known now.
    Static(usize),
    /// A value of type `index`.
    Dynamic(Value<'f>),
}

impl<'f> Size<'f> {
    /// The size, if it is known now.
    pub fn known(self) -> Option<usize> {
        match self {
            Self::Static(size) => Some(size),
            Self::Dynamic(_) => None,
        }
    }

    /// The values of those among `sizes` that are dynamic.
    pub fn dynamic(sizes: &[Self]) -> Vec<Value<'f>> {
        let value = |size: &Self| match size {
            Self::Dynamic(value) => Some(*value),
            Self::Static(_) => None,
        };
        sizes.iter().filter_map(value).collect()
    }
}

impl<'f> Value<'f> {
    /// The number that it is, if an `arith.constant` makes it a scalar or a splat.
    pub fn as_constant(self) -> Option<Constant> {
        self.definition()
            .filter(|op| op.name() == "arith.constant")?
            .attribute("value")?
            .as_constant()
    }

    /// The integer that it is, if it is a constant.
    pub fn as_integer(self) -> Option<i128> {
        match self.as_constant()? {
            Constant::Integer(value) => Some(value),
            Constant::Float(_) => None,
        }
    }
}

/// Each of these fails only if a handle is stale or an argument has a type that makes no sense.
impl<'f> Builder<'f> {
    /// A constant scalar, or a splat.
    pub fn constant(&self, value: Constant, of: TypeRef<'f>) -> Result<Value<'f>> {
        match of.element() {
            Some(element) if element.is_complex() => {
                let part = |value| self.number_attribute(value, self.element_type(element.part()));
                let parts = self.list_attribute(&[part(value)?, part(Constant::Integer(0))?]);
                self.op("complex.constant")
                    .attribute("value", parts)
                    .value(of)
            }
            None => Err(Error::ir(format!("`{of}` has no constant {value:?}"))),
            _ => self
                .op("arith.constant")
                .attribute("value", self.number_attribute(value, of)?)
                .value(of),
        }
    }

    /// A constant of type `index`.
    pub fn index(&self, value: i128) -> Result<Value<'f>> {
        self.constant(Constant::Integer(value), self.element_type(Element::Index))
    }

    /// `size` as a value of type `index`.
    pub fn size(&self, size: Size<'f>) -> Result<Value<'f>> {
        match size {
            Size::Static(size) => self.index(size as i128),
            Size::Dynamic(value) => Ok(value),
        }
    }

    /// An op with no attributes whose result has the type of its last operand.
    pub fn apply(&self, name: &str, operands: &[Value<'f>]) -> Result<Value<'f>> {
        let last = operands
            .last()
            .ok_or_else(|| Error::ir(format!("`{name}` needs an operand")))?;
        self.op(name).operands(operands).value(last.type_ref())
    }

    /// An op of `left` and a constant of its type.
    pub fn apply_with(&self, name: &str, left: Value<'f>, right: i128) -> Result<Value<'f>> {
        self.apply(
            name,
            &[
                left,
                self.constant(Constant::Integer(right), left.type_ref())?,
            ],
        )
    }

    /// An op that converts `value`, a scalar or a vector, to elements of `to`.
    pub fn convert(&self, name: &str, value: Value<'f>, to: Element) -> Result<Value<'f>> {
        self.op(name)
            .operands(&[value])
            .value(self.lanes_like(value.type_ref(), to)?)
    }

    /// `element`, in a vector of as many lanes as `like` has.
    pub fn lanes_like(&self, like: TypeRef<'f>, element: Element) -> Result<TypeRef<'f>> {
        match like.shape()[..] {
            [Some(lanes)] if like.is_vector() => {
                self.parse_type(&format!("vector<{lanes}x{}>", element.mlir_name()))
            }
            _ => Ok(self.element_type(element)),
        }
    }

    fn compare(&self, name: &str, predicate: i128, operands: [Value<'f>; 2]) -> Result<Value<'f>> {
        let predicate = self.number_attribute(
            Constant::Integer(predicate),
            self.element_type(Element::I64),
        )?;
        self.op(name)
            .operands(&operands)
            .attribute("predicate", predicate)
            .value(self.lanes_like(operands[0].type_ref(), Element::Bool)?)
    }

    /// `arith.cmpi`
    pub fn compare_integers(
        &self,
        predicate: IntegerPredicate,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        self.compare("arith.cmpi", predicate as i128, [left, right])
    }

    /// `arith.cmpf`
    pub fn compare_floats(
        &self,
        predicate: FloatPredicate,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        self.compare("arith.cmpf", predicate as i128, [left, right])
    }

    /// `cf.assert`
    pub fn assert(&self, condition: Value<'f>, message: &str) -> Result<()> {
        self.op("cf.assert")
            .operands(&[condition])
            .attribute("msg", self.string_attribute(message))
            .build()
            .map(drop)
    }

    /// Computes `quantity` on indices, with `value` for each unknown.
    pub fn quantity(
        &self,
        quantity: &Quantity,
        mut value: impl FnMut(Variable) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        quantity.fold(&mut |step: Step<Result<Value<'f>>>| match step {
            Step::Constant(number) => self.index(number),
            Step::Variable(variable) => value(variable),
            Step::Apply(operator, left, right) => self.operate(operator, left?, right?),
        })
    }

    /// Applies `operator` to integers, or to vectors of them. A divisor must be positive.
    pub fn operate(
        &self,
        operator: Operator,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        let name = match operator {
            Operator::Add => "arith.addi",
            Operator::Mul => "arith.muli",
            Operator::FloorDiv => "arith.floordivsi",
            Operator::Min => "arith.minsi",
            Operator::Max => "arith.maxsi",
            Operator::Mod => {
                let whole = self.operate(
                    Operator::Mul,
                    self.operate(Operator::FloorDiv, left, right)?,
                    right,
                )?;
                return self.apply("arith.subi", &[left, whole]);
            }
        };
        self.apply(name, &[left, right])
    }

    /// The size of one dimension of a tensor or a memref.
    pub fn dimension(&self, shaped: Value<'f>, axis: usize) -> Result<Size<'f>> {
        if let Some(Some(size)) = shaped.type_ref().shape().get(axis) {
            return Ok(Size::Static(*size));
        }
        self.dimension_at(shaped, self.index(axis as i128)?)
            .map(Size::Dynamic)
    }

    /// `tensor.dim` or `memref.dim`
    pub(crate) fn dimension_at(&self, shaped: Value<'f>, axis: Value<'f>) -> Result<Value<'f>> {
        // A generic's start has the size of its result. Another use of that would keep rules from fusing it.
        let start = shaped
            .definition()
            .filter(|op| op.name() == "linalg.generic")
            .and_then(|op| {
                op.operand(op.operand_count().checked_sub(op.results().len())? + shaped.position())
            });
        let shaped = start
            .filter(|start| start.type_ref() == shaped.type_ref())
            .unwrap_or(shaped);
        let name = if shaped.type_ref().is_memref() {
            "memref.dim"
        } else {
            "tensor.dim"
        };
        self.apply(name, &[shaped, axis])
    }

    /// The size of each dimension of a tensor or a memref.
    pub fn dimensions(&self, shaped: Value<'f>) -> Result<Vec<Size<'f>>> {
        (0..shaped.type_ref().shape().len())
            .map(|axis| self.dimension(shaped, axis))
            .collect()
    }

    /// `tensor.empty` or `memref.alloc`
    pub fn allocate(
        &self,
        container: Container,
        element: Element,
        sizes: &[Size<'f>],
    ) -> Result<Value<'f>> {
        let of = self.type_ref(&Type {
            container,
            element,
            shape: sizes.iter().map(|size| size.known()).collect(),
        })?;
        let dynamic = Size::dynamic(sizes);
        match container {
            Container::MemRef => self.op("memref.alloc").segments(&[dynamic.len(), 0]),
            _ => self.op("tensor.empty"),
        }
        .operands(&dynamic)
        .value(of)
    }

    /// `linalg.fill`. Returns the new tensor, or the memref itself.
    pub fn fill(&self, value: Value<'f>, target: Value<'f>) -> Result<Value<'f>> {
        let results = &[target.type_ref()][..usize::from(target.type_ref().is_tensor())];
        let op = self
            .op("linalg.fill")
            .operands(&[value, target])
            .segments(&[1, 1])
            .results(results)
            .regions(1)
            .build()?;
        let block = self.add_block(op, 0, &[value.type_ref(); 2])?;
        self.at_end(block)
            .op("linalg.yield")
            .operands(&block.arguments().take(1).collect::<Vec<_>>())
            .build()?;
        Ok(op.results().next().unwrap_or(target))
    }

    /// One element of a tensor or a memref.
    pub fn load(&self, shaped: Value<'f>, position: &[Value<'f>]) -> Result<Value<'f>> {
        let name = if shaped.type_ref().is_memref() {
            "memref.load"
        } else {
            "tensor.extract"
        };
        self.op(name)
            .operands(&[shaped])
            .operands(position)
            .value(shaped.type_ref().element_type())
    }

    /// The first `sizes` elements along each dimension of a tensor or a memref.
    pub fn corner(&self, shaped: Value<'f>, sizes: &[Size<'f>]) -> Result<Value<'f>> {
        let shape: String = sizes
            .iter()
            .map(|size| size.known().map_or("?x".into(), |size| format!("{size}x")))
            .collect();
        let element = shaped.type_ref().element_type();
        let (name, result) = match shaped.type_ref().strides() {
            Some(strides) => (
                "memref.subview",
                format!("memref<{shape}{element}, {strides}>"),
            ),
            None if shaped.type_ref().is_tensor() => {
                ("tensor.extract_slice", format!("tensor<{shape}{element}>"))
            }
            None => {
                return Err(Error::ir(format!(
                    "`{}` cannot be sliced",
                    shaped.type_ref()
                )));
            }
        };
        let fixed: Vec<_> = sizes
            .iter()
            .map(|size| size.known().map_or(i64::MIN, |size| size as i64))
            .collect();
        let dynamic = Size::dynamic(sizes);
        self.op(name)
            .operands(&[shaped])
            .operands(&dynamic)
            .segments(&[1, 0, dynamic.len(), 0])
            .attribute(
                "static_offsets",
                self.i64_array_attribute(&vec![0; sizes.len()]),
            )
            .attribute("static_sizes", self.i64_array_attribute(&fixed))
            .attribute(
                "static_strides",
                self.i64_array_attribute(&vec![1; sizes.len()]),
            )
            .value(self.parse_type(&result)?)
    }

    /// `scf.if`. `branch` builds each side, the first with `true`, and returns what it yields.
    pub fn if_else(
        &self,
        condition: Value<'f>,
        types: &[TypeRef<'f>],
        mut branch: impl FnMut(&Self, bool) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let op = self
            .op("scf.if")
            .operands(&[condition])
            .results(types)
            .regions(2)
            .build()?;
        for region in 0..2 {
            let inside = self.at_end(self.add_block(op, region, &[])?);
            inside
                .op("scf.yield")
                .operands(&branch(&inside, region == 0)?)
                .build()?;
        }
        Ok(op.results().collect())
    }

    /// `scf.for` from `start` to `end`. `body` takes the index and the carried values, and returns
    /// the next ones.
    pub fn for_loop(
        &self,
        [start, end, step]: [Value<'f>; 3],
        carried: &[Value<'f>],
        body: impl FnOnce(&Self, Value<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let types: Vec<_> = [start]
            .iter()
            .chain(carried)
            .map(|value| value.type_ref())
            .collect();
        let op = self
            .op("scf.for")
            .operands(&[start, end, step])
            .operands(carried)
            .results(&types[1..])
            .regions(1)
            .build()?;
        let block = self.add_block(op, 0, &types)?;
        let (inside, arguments): (_, Vec<_>) = (self.at_end(block), block.arguments().collect());
        inside
            .op("scf.yield")
            .operands(&body(&inside, arguments[0], &arguments[1..])?)
            .build()?;
        Ok(op.results().collect())
    }

    /// `func.call`
    pub fn call(
        &self,
        callee: &str,
        arguments: &[Value<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<Op<'f>> {
        self.op("func.call")
            .attribute("callee", self.symbol_attribute(callee))
            .operands(arguments)
            .results(results)
            .build()
    }

    /// A private `func.func` with no body, which declares an external function.
    pub fn declare_function(
        &self,
        name: &str,
        inputs: &[TypeRef<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<Op<'f>> {
        self.op("func.func")
            .attribute("sym_name", self.string_attribute(name))
            .attribute("sym_visibility", self.string_attribute("private"))
            .attribute(
                "function_type",
                self.type_attribute(self.function_type(inputs, results)),
            )
            .regions(1)
            .build()
    }

    /// A public `func.func`, and its empty block.
    pub fn define_function(
        &self,
        name: &str,
        inputs: &[TypeRef<'f>],
        results: &[TypeRef<'f>],
    ) -> Result<(Op<'f>, Block<'f>)> {
        let op = self.declare_function(name, inputs, results)?;
        self.set_attribute(op, "sym_visibility", None)?;
        Ok((op, self.add_block(op, 0, inputs)?))
    }
}
