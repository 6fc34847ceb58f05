//! Write a tensor op once, as its formula, and get its MLIR and fast machine code.
//!
//! [`#[op]`](macro@op) declares a structured op. A [`Module`] holds functions that are built from
//! such ops, as `linalg.generic`. A `Program` compiles a module for this machine and calls it on
//! `ndarray` views.
//!
//! ```
//! use opsmith::prelude::*;
//!
//! /// The Manhattan distance from each row of `a` to each row of `b`.
//! #[op]
//! fn distance<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, N, K>, d: Out<T, M, N>) {
//!     d[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).abs());
//! }
//!
//! fn main() -> Result<()> {
//!     let context = Context::new();
//!     let mut module = Module::new(&context);
//!     let points = tensor::<f32>([DYNAMIC, 2]);
//!     module.func("pairs", [points], |f, [x]| Ok([f.emit(distance(x, x))?]))?;
//!     assert!(module.to_string().contains("linalg.generic"));
//!
//! #   #[cfg(feature = "codegen")] {
//!     use opsmith::ndarray::{Array2, array};
//!
//!     let program = Program::compile(&module, &Target::host())?;
//!     let d: Array2<f32> = program.call("pairs", &array![[0f32, 0.], [3., 4.]])?;
//!     assert_eq!(d, array![[0., 7.], [7., 0.]]);
//! #   }
//!     Ok(())
//! }
//! ```
//!
//! # Features
//!
//! Both are on by default. Without them, the crate builds and transforms IR, but runs none.
//!
//! | feature | what it adds |
//! |---|---|
//! | `codegen` | An op's `run`; `Program`, `Object` and `Target`, which compile and run a module; and `ndarray` |
//! | `cli` | `Tool`, which is the command line, and the `opsmith` binary. It needs `codegen` |

// This file lists the whole public API. The other crates export more, for each other.
pub use opsmith_builder::{
    Access, BorrowedContext, Builder, Call, Context, DYNAMIC, Declared, Emit, Error, ErrorKind,
    Generic, IntoValues, Module, Native, Op, Operand, Operands, Place, Region, Result, Size, Value,
    Values, half, melior, memref, num_complex, scalar, tensor,
};
/// Tests that the passes of a pipeline keep values:
///
/// ```
/// use opsmith::dialects::math;
/// use opsmith::prelude::*;
///
/// #[rewrite]
/// fn cancel(op: Op) -> Value {
///     match op {
///         math::exp(math::log(x)) => x,
///     }
/// }
///
/// let context = Context::new();
/// let source = "func.func @f(%x: f32) -> f32 {
///     %log = math.log %x : f32
///     %y = math.exp %log : f32
///     return %y : f32
/// }";
/// let module = Module::parse(&context, source)?;
/// let error = ValueCheck::new().run(&Pipeline::new().pass(cancel), &module).unwrap_err();
/// assert!(error.message().contains("the pass `cancel` changes"));
/// # Ok::<(), opsmith::Error>(())
/// ```
///
#[cfg(feature = "codegen")]
pub use opsmith_check::ValueCheck;
/// The command line, as in the `main` of a tool of your own:
///
/// ```no_run
/// use opsmith::prelude::*;
///
/// /// Does nothing yet.
/// #[pass]
/// fn tidy(_: &mut Module) {}
///
/// fn main() -> std::process::ExitCode {
///     Tool::new("my-opt").pass(tidy).main()
/// }
/// ```
///
#[cfg(feature = "cli")]
pub use opsmith_cli::Tool;
pub use opsmith_macros::{dialect, op, pass, rewrite};
pub use opsmith_transforms::inventory;
pub use opsmith_transforms::{Structured, TileEach, Tiling, lower_to_affine};
#[cfg(feature = "codegen")]
pub use {
    ndarray,
    opsmith_codegen::{
        Argument, Arguments, Export, KernelProfile, Library, Object, Output, Parameter, Program,
        Remark, Results, Signature, Target,
    },
};

/// Counts the ops of `module`, and makes a function of each configuration.
///
/// In a module that has TTIR ops, only those count. [`inventory::Inventory::new`] takes another focus.
///
/// ```
/// use opsmith::prelude::*;
///
/// let context = Context::new();
/// let source = "func.func @f(%x: f32, %y: f32) -> f32 {
///     %sum = arith.addf %x, %y : f32
///     %double = arith.addf %sum, %sum : f32
///     return %double : f32
/// }";
/// let inventory = opsmith::inventory(&Module::parse(&context, source)?)?;
/// assert_eq!((inventory.counts.instances(), inventory.counts.configurations), (2, 1));
/// assert!(inventory.ops().contains("func.func @arith_addf_0"));
/// # Ok::<(), opsmith::Error>(())
/// ```
///
/// # Errors
///
/// If the functions do not verify together, as when `module` refers to a symbol that it lacks.
pub fn inventory<'c>(module: &Module<'c>) -> Result<inventory::Inventory<'c>> {
    inventory::Inventory::new(module, opsmith_ttir::FOCUS)
}

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::__with_codegen as with_codegen;
    pub use opsmith_builder::*;
    #[cfg(feature = "codegen")]
    pub use opsmith_codegen::direct;
}

/// Keeps the items that need the feature `codegen`. A procedural macro cannot see this crate's features.
#[cfg(feature = "codegen")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_codegen {
    ($($items:tt)*) => { $($items)* };
}

/// Drops the items that need the feature `codegen`.
#[cfg(not(feature = "codegen"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_codegen {
    ($($items:tt)*) => {};
}

/// Calls of one op on arrays, with no context, module or program.
///
/// An [`#[op]`](macro@op) has the functions `run` and `run_into`, whose signatures use the traits here.
/// A [`Runner`](direct::Runner) does the same for any definition, such as one of the library:
///
/// ```
/// use opsmith::dialects::linalg;
/// use opsmith::direct::Runner;
/// use opsmith::ndarray::{Array2, array};
/// use opsmith::prelude::*;
///
/// let matmul = Runner::new(&linalg::matmul::definition()?);
/// let x = array![[1f32, 2.], [3., 4.]];
/// let y: Array2<f32> = matmul.run((&x, x.t()))?;
/// assert_eq!(y, array![[5., 11.], [11., 25.]]);
/// # Ok::<(), opsmith::Error>(())
/// ```
#[cfg(feature = "codegen")]
pub mod direct {
    pub use opsmith_codegen::direct::{
        AnyElement, Batched, Complex, Destination, Float, Input, Int, Integer, Num, Number, Real,
        Runner, Settings, Unsigned,
    };
}

/// What goes with [`#[dialect]`](macro@dialect): attributes, types, folding and lowering.
pub mod dialect {
    pub use opsmith_builder::dialect::{
        AttributeSlot, AttributeSource, Constraint, Control, Count, Description, Dialect,
        DialectType, Folded, Format, Formula, Implied, IntoType, Parametric, Port, Property,
        Successor, Traits, like, lower_to_linalg, wire,
    };

    /// What the functions of a `custom<..>` in a format read and write with.
    pub mod custom {
        pub use opsmith_builder::dialect::custom::{Body, Name, Reader, Writer};
    }
}

/// The op library: constructors and patterns for MLIR's dialects, and our own.
pub mod dialects {
    pub use opsmith_dialects::{
        Einsum, affine, any, arith, autodiff, bufferization, cf, complex, einsum, func, index,
        linalg, loops, math, memref, nn, scf, tensor, tm_tensor, tosa, vector,
    };
    pub use opsmith_transforms::raise::raise;
    pub use opsmith_ttir as ttir;
}

/// Gradients of functions, and of what a builder emits.
pub mod gradient {
    pub use opsmith_transforms::gradient::{Differentiation, vjp};
}

/// Handles on the parts of the IR, beside [`Op`] and [`Value`].
///
/// A handle exists only inside a closure, such as that of [`Module::edit`], and only reads. Every
/// change goes through a [`Builder`]. A change with an op that was erased gives an `Err`.
pub mod ir {
    pub use opsmith_builder::ir::{
        AffineMap, Attribute, Backward, Block, Fact, Flow, Lattice, Location, Mapping, NewOp,
        Number, OpName, Quantization, Strides, Style, TypeRef,
    };
}

/// Types, numbers and formulas as plain data.
///
/// [`#[op]`](macro@op) builds a [`Declaration`](model::Declaration), and so can a program at run
/// time. Resolving it checks it, and gives the [`Definition`](model::Definition) that a [`Call`] emits.
pub mod model {
    pub use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
    pub use opsmith_builder::model::{
        AttributeKind, AttributeValue, BinaryFn, Calculation, CastFn, Constant, Container,
        Declaration, Definition, Element, Elements, Error, Function, Limit, Origin, ScalarOp,
        Shape, TernaryFn, Type, UnaryFn, declaration, quantity,
    };
}

/// Moves ops into functions of their own.
pub mod outline {
    pub use opsmith_builder::outline::{Outlining, outline};
    pub use opsmith_transforms::outline::{OutlineEach, Outliner, outline_ops};
}

/// Passes that are written in Rust, and pipelines that mix them with stock ones.
pub mod pass {
    pub use opsmith_builder::pass::{
        Canonicalization, Func, IntoPass, OptionValue, Options, Pass, PassOption, Pipeline,
        PipelineStep,
    };
}

/// Proofs of rules and passes.
#[cfg(feature = "codegen")]
pub mod prove {
    pub use opsmith_prove::{Counterexample, Coverage, Proof, Prover, Verdict, assert_proved};

    /// The rule sets of opsmith itself: those of TTIR, of `nn` and of the code generator.
    pub fn own_rule_sets() -> Vec<crate::rewrite::RuleSet> {
        let raising = opsmith_dialects::exported_ops().map(|(_, rules)| rules);
        opsmith_ttir::rule_sets()
            .into_iter()
            .chain(raising)
            .chain(opsmith_codegen::rule_sets())
            .collect()
    }
}

/// Rule sets, and what their right sides can use.
///
/// [`#[rewrite]`](macro@rewrite) is the short way to make one. A program can also put one together as it
/// runs:
///
/// ```
/// use opsmith::dialects::{arith, math};
/// use opsmith::prelude::*;
/// use opsmith::rewrite::{LeftSide, Rule, Strategy};
///
/// let product = LeftSide::op::<arith::mulf>([LeftSide::ANY; 2]);
/// let sum = LeftSide::op::<arith::addf>([product, LeftSide::ANY]);
/// let fuse = Rule::new("fuse", sum, |_, _, [product, a, b, c]| {
///     if !product.has_one_use() {
///         return decline();
///     }
///     Ok(math::fma(a, b, c).into())
/// })?;
/// let rules = RuleSet::new("simplify", "Scalar clean-ups.", [fuse.benefit(2)]).strategy(Strategy::TopDown);
///
/// let context = Context::new();
/// let mut module = Module::new(&context);
/// module.func("f", [scalar::<f32>()], |f, [x]| Ok([f.emit(arith::addf(x, arith::mulf(x, x)))?]))?;
/// assert_eq!(rules.apply(&mut module)?.total(), 1);
/// assert!(module.to_string().contains("math.fma"));
/// # Ok::<(), opsmith::Error>(())
/// ```
pub mod rewrite {
    /// What a rule needs to do [its own matching](Rule::with_matcher), as those of the macro do.
    pub mod matching {
        pub use opsmith_builder::rewrite::{
            Attempt, Found, FromAttributeValue, Group, Inquirer, Rewriter, Shape, Slot,
        };
    }

    pub use opsmith_builder::rewrite::{
        Conversion, Dense, Explanation, LeftSide, Pattern, Report, Rule, RuleSet, Selector,
        Strategy, decline, erase, keep_attributes, replace_users, retyped, rounded,
    };
    pub use opsmith_transforms::raise::raise_from_linalg;
}

/// What most programs need.
pub mod prelude {
    #[cfg(feature = "cli")]
    pub use crate::Tool;
    #[cfg(feature = "codegen")]
    pub use crate::ValueCheck;
    pub use crate::dialect::{DialectType, Folded, like};
    pub use crate::dialects::einsum;
    pub use crate::half::{bf16, f16};
    pub use crate::ir::{Attribute, TypeRef};
    pub use crate::model::Constant;
    pub use crate::model::{BinaryFn, CastFn, TernaryFn, Type, UnaryFn};
    pub use crate::num_complex::{Complex32, Complex64};
    pub use crate::outline::{OutlineEach, Outliner, Outlining, outline};
    pub use crate::pass::{Func, Pass, Pipeline};
    pub use crate::rewrite::{
        Conversion, RuleSet, decline, erase, keep_attributes, replace_users, retyped,
    };
    pub use crate::{
        Builder, Context, DYNAMIC, Declared, Module, Op, Result, Value, memref, op, scalar, tensor,
    };
    #[cfg(feature = "codegen")]
    pub use crate::{Object, Program, Target};
    pub use crate::{TileEach, Tiling};
    pub use opsmith_macros::{dialect, pass, rewrite};
}

/// The manual, so that its code runs as tests.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/analyses.md")]
    struct Analyses;
    #[doc = include_str!("../docs/builder.md")]
    struct Builder;
    #[doc = include_str!("../docs/command-line.md")]
    struct CommandLine;
    #[doc = include_str!("../docs/compiler-tutorial.md")]
    struct CompilerTutorial;
    #[doc = include_str!("../docs/compilers.md")]
    struct Compilers;
    #[doc = include_str!("../docs/shipping.md")]
    struct Shipping;
    #[doc = include_str!("../docs/compiling.md")]
    struct Compiling;
    #[doc = include_str!("../docs/dialects.md")]
    struct Dialects;
    #[doc = include_str!("../docs/gradients.md")]
    struct Gradients;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[doc = include_str!("../docs/inventory.md")]
    struct Inventory;
    #[doc = include_str!("../docs/linalg.md")]
    struct Linalg;
    #[doc = include_str!("../docs/models.md")]
    struct Models;
    #[doc = include_str!("../docs/proofs.md")]
    struct Proofs;
    #[doc = include_str!("../docs/ops.md")]
    struct Ops;
    #[doc = include_str!("../docs/passes.md")]
    struct Passes;
    #[doc = include_str!("../docs/recurrences.md")]
    struct Recurrences;
    #[doc = include_str!("../docs/rules.md")]
    struct Rules;
    #[doc = include_str!("../docs/running.md")]
    struct Running;
    #[doc = include_str!("../docs/ttir.md")]
    struct Ttir;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/from-opdsl.md")]
    struct FromOpDsl;
    #[doc = include_str!("../docs/from-drr-and-pdll.md")]
    struct FromDrrAndPdll;
}
