//! A program as typed data. As in MLIR, each dynamic number of an op is one of its last operands.

/// Every number is an `i64`: an integer is sign-extended, so `true` is -1, and a float is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    I1,
    I8,
    I16,
    I32,
    I64,
    Index,
    F32,
}

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::Index => 64,
        }
    }

    pub fn wrap(self, number: i64) -> i64 {
        number << (64 - self.bits()) >> (64 - self.bits())
    }

    pub fn unsigned(self, number: i64) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }
}

/// A size, an offset or a stride. `None` is dynamic.
pub type Static = Option<i64>;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub strides: Vec<Static>,
    pub offset: Static,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Container {
    Scalar,
    Tensor,
    /// With no layout, it is row-major.
    Memref(Option<Layout>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub container: Container,
    pub element: Element,
    pub shape: Vec<Static>,
}

impl Type {
    pub fn scalar(element: Element) -> Self {
        Self {
            container: Container::Scalar,
            element,
            shape: Vec::new(),
        }
    }

    pub fn is_scalar(&self) -> bool {
        self.container == Container::Scalar
    }

    pub fn is_memref(&self) -> bool {
        matches!(self.container, Container::Memref(_))
    }

    pub fn is_strided(&self) -> bool {
        matches!(self.container, Container::Memref(Some(_)))
    }

    pub fn with_shape(&self, shape: Vec<Static>) -> Self {
        Self {
            shape,
            ..self.clone()
        }
    }

    pub fn with_element(&self, element: Element) -> Self {
        Self {
            element,
            ..self.clone()
        }
    }

    pub fn admits(&self, sizes: &[i64]) -> bool {
        let agrees = |(known, &size): (&Static, &i64)| known.is_none_or(|known| known == size);
        self.shape.len() == sizes.len() && self.shape.iter().zip(sizes).all(agrees)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub id: usize,
    pub of: Type,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Maximum,
    Minimum,
    UnsignedMaximum,
    UnsignedMinimum,
    Quotient,
    FloorQuotient,
    CeilingQuotient,
    Remainder,
    UnsignedQuotient,
    UnsignedRemainder,
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    And,
    Or,
    Xor,
    Equal,
    Less,
    UnsignedLess,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// What indexes one dimension of an operand, in terms of the loops.
#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    Loop(usize),
    /// Loops with their factors, and a constant.
    Sum(Vec<(usize, i64)>, i64),
    Quotient(usize, i64),
    Remainder(usize, i64),
}

/// How a structured op is written. Its maps and its body say what it means either way.
#[derive(Clone, Debug)]
pub enum Spelling {
    Generic,
    Named(&'static str),
    Map,
    Transpose(Vec<usize>),
    Broadcast(Vec<usize>),
    Reduce(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Structured {
    pub spelling: Spelling,
    pub reduces: Vec<bool>,
    pub maps: Vec<Vec<Subscript>>,
    pub inputs: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Slice {
    pub offsets: Vec<Static>,
    pub sizes: Vec<Static>,
    pub strides: Vec<Static>,
    /// The dimensions that the slice has. The others have the size 1.
    pub kept: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopForm {
    For,
    While,
    /// An `scf.while` with its work before the condition, so that it runs at least once.
    DoWhile,
    Branches,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfForm {
    If,
    /// An `scf.index_switch`, whose second block is the case 0.
    Switch,
    Branches,
}

/// An op that exists for both tensors and memrefs is one variant, and its types tell which.
#[derive(Clone, Debug)]
pub enum Op {
    Constant(Vec<i64>),
    Binary(Binary),
    Select,
    Convert(Sign),
    LoopIndex(usize),
    Size,
    Read,
    /// Takes the element, the array and the position.
    Write,
    Empty,
    Splat,
    FromElements,
    Generate,
    Structured(Structured),
    Slice(Slice),
    InsertSlice(Slice),
    Pad {
        low: Vec<Static>,
        high: Vec<Static>,
    },
    Concat(usize),
    Collapse(Vec<Vec<usize>>),
    Expand(Vec<Vec<usize>>),
    Reshape,
    Cast,
    Copy,
    /// Its block is the callee. Calls with the same number share one function.
    Call(usize),
    /// Takes the start, the end, the step and what it carries.
    Loop(LoopForm),
    If(IfForm),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub results: Vec<Value>,
    pub op: Op,
    pub operands: Vec<Value>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub arguments: Vec<Value>,
    pub statements: Vec<Statement>,
    pub results: Vec<Value>,
}

/// The contents of an argument or a result, in row-major order. A scalar has no sizes.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub sizes: Vec<i64>,
    pub numbers: Vec<i64>,
}

/// A function, and the arguments to call it with.
#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub body: Block,
    pub inputs: Vec<Data>,
}

impl Program {
    pub fn name(&self) -> String {
        format!("p{}", self.seed)
    }
}
