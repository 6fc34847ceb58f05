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
//! Both are on by default. Without them, the crate only builds IR.
//!
//! | feature | what it adds |
//! |---|---|
//! | `codegen` | `Program`, `Object` and `Target`, which compile and run a module, and `ndarray` |
//! | `cli` | `Tool`, which is the command line, and the `opsmith` binary. It needs `codegen` |

// Macros name this crate as `::opsmith`, also when they are used inside it.
extern crate self as opsmith;

#[cfg(feature = "codegen")]
mod check;
pub mod inventory;
#[cfg(feature = "codegen")]
mod native;
#[cfg(feature = "cli")]
mod tool;

#[cfg(feature = "codegen")]
pub use check::ValueCheck;
pub use inventory::inventory;
pub use opsmith_builder::*;
pub use opsmith_dialects as dialects;
pub use opsmith_macros::{dialect, op, pass, rewrite};
#[cfg(feature = "cli")]
pub use tool::Tool;
#[cfg(feature = "codegen")]
pub use {ndarray, opsmith_codegen::*};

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
    pub use crate::outline::{Outliner, Outlining, outline};
    pub use crate::pass::{Func, Pass, Pipeline};
    pub use crate::rewrite::{RuleSet, decline, erase, keep_attributes, replace_users, retyped};
    pub use crate::{
        Builder, Context, DYNAMIC, Declared, Module, Op, Result, Value, memref, op, scalar, tensor,
    };
    #[cfg(feature = "codegen")]
    pub use crate::{Object, Program, Target, TileEach, Tiling};
    pub use opsmith_macros::{dialect, pass, rewrite};
}

/// The manual, so that its code runs as tests.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/command-line.md")]
    struct CommandLine;
    #[doc = include_str!("../docs/compiling.md")]
    struct Compiling;
    #[doc = include_str!("../docs/dialects.md")]
    struct Dialects;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[doc = include_str!("../docs/inventory.md")]
    struct Inventory;
    #[doc = include_str!("../docs/linalg.md")]
    struct Linalg;
    #[doc = include_str!("../docs/models.md")]
    struct Models;
    #[doc = include_str!("../docs/ops.md")]
    struct Ops;
    #[doc = include_str!("../docs/passes.md")]
    struct Passes;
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
