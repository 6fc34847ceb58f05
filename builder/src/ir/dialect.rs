//! Makes a dialect that is written in Rust a real one, whose ops stock passes treat as C++ ones.
//!
//! MLIR gets a reference to the hooks of the dialect and of each op. What those answer is up to
//! the `dialect` module, and no answer can break a precondition of MLIR.

mod buffers;
mod callbacks;
mod folding;
mod interfaces;
mod parametric;
mod syntax;

pub use buffers::Output;
pub use folding::Folded;
pub use interfaces::Control;
pub use parametric::{ParameterHooks, Parametric};
pub use syntax::{Parser, Printer, Reported};

use super::session::Session;
use super::{Attribute, Builder, Context, Op, Value, ffi};
use crate::{Error, Result};
use itertools::Itertools;
use mlir_sys::*;
use opsmith_model::ScalarOp;
use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

/// Points to a `&'static dyn DialectHooks` or a `&'static dyn OpHooks`. The C++ copies its two words.
type RawHooks = *const c_void;

const _: () = assert!(size_of::<&dyn OpHooks>() == size_of::<[*const c_void; 2]>());

unsafe extern "C" {
    fn opsmithAddDialect(
        context: MlirContext,
        name: MlirStringRef,
        hooks: RawHooks,
        open: bool,
    ) -> MlirDialect;
    fn opsmithAddOp(
        dialect: MlirDialect,
        name: MlirStringRef,
        hooks: RawHooks,
        properties: *const MlirStringRef,
        count: usize,
        defaults: MlirAttribute,
    );
    fn opsmithDialectHooks(dialect: MlirDialect) -> RawHooks;
    fn opsmithOpHooks(op: MlirOperation) -> RawHooks;
    fn opsmithMayHaveOp(context: MlirContext, name: MlirStringRef) -> bool;
}

/// What a dialect has.
pub trait DialectHooks: Any + Sync {
    fn name(&self) -> &'static str;
    /// Whether it keeps the ops, types and attributes that it does not declare.
    fn is_open(&self) -> bool;
    fn ops(&self) -> Vec<&'static dyn OpHooks>;
    fn parametrics(&self) -> &'static [&'static Parametric];
    /// The alias to print for its undeclared attribute `name`.
    fn alias(&self, name: &str) -> Option<&'static str>;
}

/// How the ops of one name behave. Each builder can make only types and attributes.
pub trait OpHooks: Any + Sync {
    fn name(&self) -> &'static str;
    /// Whether they have the trait of this name in C++'s `mlir::OpTrait`.
    fn has_trait(&self, name: &str) -> bool;
    fn property_names(&self) -> Vec<&'static str>;
    /// The properties that a new op starts with.
    fn defaults<'f>(&self, builder: &Builder<'f>) -> Result<Vec<(&'f str, Attribute<'f>)>>;
    fn effects(&self, op: Op) -> Vec<Effect>;
    fn control(&self) -> Option<Control>;
    /// The attribute that holds their value, if they are constants.
    fn constant_attribute(&self) -> Option<&'static str>;
    /// The group and the positions of the operands that `op` gives to a successor.
    fn successor_operands(&self, op: Op, successor: usize)
    -> Option<(Option<usize>, Range<usize>)>;
    /// The successor or the region that `op` goes to, if its constant operands show that.
    fn choose<'f>(&self, op: Op<'f>, constants: &[Option<Attribute<'f>>]) -> Option<usize>;
    fn verify_call<'f>(&self, op: Op<'f>, callee: Option<Op<'f>>) -> Result<(), String>;
    /// Whether each result of `op` is a new thing.
    fn allocates(&self, op: Op) -> bool;
    /// Whether the same op works on memrefs, which it then takes in place of its results.
    fn is_bufferizable(&self) -> bool;
    /// The buffer of each result.
    fn outputs(&self, op: Op) -> Option<Vec<Output>>;
    /// Builds the dynamic sizes of the results that need a new buffer. It adds ops, and changes none.
    fn output_sizes<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>>;
    /// The sign that `op` records for `value`, which is its result or its operand.
    fn sign<'f>(&self, op: Op<'f>, value: Value<'f>) -> Option<bool>;
    fn fold<'f>(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        constants: &[Option<Attribute<'f>>],
    ) -> Option<Folded<'f>>;
    /// The error follows the op's name.
    fn verify<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<(), String>;
    fn parse<'f>(&self, builder: &Builder<'f>, parser: &mut Parser<'f>) -> Result<(), Reported>;
    fn print<'f>(&self, builder: &Builder<'f>, op: Op<'f>, printer: &mut Printer<'f>);
}

/// A read or a write of the memory of one operand, or else of any.
pub struct Effect {
    pub operand: Option<usize>,
    pub writes: bool,
}

impl Context {
    /// [`register`](Self::register), for any hooks.
    pub(crate) fn add_dialect(&self, dialect: &'static dyn DialectHooks) -> Result<()> {
        let (name, ops, parametrics) = (dialect.name(), dialect.ops(), dialect.parametrics());
        check_names(name, &ops, parametrics)?;
        self.check_is_free(name)?;
        // A fold can give a constant and inlining a branch, and no dialect can be loaded while a pass runs.
        self.op_name(ScalarOp::Constant.name());
        if ops.iter().any(|op| op.control() == Some(Control::Return)) {
            self.op_name("cf.br");
        }
        let (hooks, is_open) = ((&raw const dialect).cast(), dialect.is_open());
        // SAFETY: No dialect has this name, so MLIR does not abort. The name and the hooks are static.
        let raw = unsafe { opsmithAddDialect(self.raw, ffi::string(name), hooks, is_open) };
        for parametric in parametrics {
            // SAFETY: The dialect is a declared one, and no other part of it has this name.
            unsafe { parametric.add_to(raw) };
        }
        let session = Session::read_only(self);
        let builder = Builder::detached(&session);
        for op in ops {
            let (name, hooks) = (ffi::string(op.name()), (&raw const op).cast());
            let names = Vec::from_iter(op.property_names().into_iter().map(ffi::string));
            let defaults = builder.dictionary_attribute(&op.defaults(&builder)?);
            // SAFETY: As above. The names and the hooks are static.
            unsafe { opsmithAddOp(raw, name, hooks, names.as_ptr(), names.len(), defaults.raw) };
        }
        Ok(())
    }

    /// Fails unless a dialect `name` can be added now.
    fn check_is_free(&self, name: &str) -> Result<()> {
        let problem = if self.dialect_hooks(name).is_some() {
            format!("`{name}` is registered already")
        } else if self.dialect(name).is_some() {
            format!("`{name}` is the name of a stock dialect")
        } else if self.is_shared {
            format!("the dialect `{name}` must be registered before passes run on several threads")
        } else if self.unknown_dialects.borrow().contains(name) {
            // MLIR would free the names of those ops.
            format!("the dialect `{name}` must be registered before ops of that name are parsed")
        } else if !self.knows_all_ops && self.allows_unregistered_dialects() {
            format!(
                "in a melior context, the dialect `{name}` must be registered before unregistered dialects are allowed"
            )
        } else {
            return Ok(());
        };
        Err(Error::ir(problem))
    }

    /// The dialect `name`, loaded if need be.
    fn dialect(&self, name: &str) -> Option<MlirDialect> {
        // SAFETY: The context is live.
        let raw = unsafe { mlirContextGetOrLoadDialect(self.raw, ffi::string(name)) };
        (!raw.ptr.is_null()).then_some(raw)
    }

    /// Whether its IR can have a dialect or an op of this name.
    pub(crate) fn may_have(&self, name: &str) -> bool {
        self.allows_unregistered_dialects()
            || self.dialect(name).is_some()
            || name.contains('.') && self.op_name(name).is_some()
    }

    /// What the dialect `name` was added with. A stock one has nothing.
    pub(crate) fn dialect_hooks(&self, name: &str) -> Option<&'static dyn DialectHooks> {
        // SAFETY: The dialect is live, and the pointer is null or leads to what `add_dialect` gave.
        unsafe { read_hooks(opsmithDialectHooks(self.dialect(name)?)) }
    }

    /// Whether the type or attribute of this full name is one that an open dialect keeps as text.
    pub(super) fn is_opaque(&self, name: &str) -> bool {
        let (prefix, name) = name.split_once('.').unwrap_or((name, ""));
        self.dialect_hooks(prefix).is_some_and(|dialect| {
            dialect.is_open() && dialect.parametrics().iter().all(|own| own.name != name)
        })
    }

    /// Adds `dialect`, unless that has been done.
    pub(crate) fn ensure(&self, dialect: &'static dyn DialectHooks) -> Result<()> {
        match self.dialect_hooks(dialect.name()) {
            Some(existing) if ptr::addr_eq(existing, dialect) => Ok(()),
            _ => self.add_dialect(dialect),
        }
    }
}

/// MLIR aborts if two parts of a dialect share a name.
fn check_names(name: &str, ops: &[&dyn OpHooks], parametrics: &[&Parametric]) -> Result<()> {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && (name.chars()).all(|each| each.is_ascii_alphanumeric() || each == '_');
    let is_own = |op: &str| op.split_once('.').is_some_and(|(prefix, _)| prefix == name);
    let (ops, parametrics) = (ops.iter().map(|op| op.name()), parametrics.iter());
    let are_distinct = ops.clone().all_unique()
        && parametrics
            .map(|each| (each.name, each.is_type))
            .all_unique();
    if is_word && are_distinct && ops.into_iter().all(is_own) {
        return Ok(());
    }
    Err(Error::ir(format!(
        "the dialect `{name}` needs an ASCII name, and distinct names of its own for its parts"
    )))
}

/// # Safety
///
/// `raw` must be null, or point to a `&'static T`.
unsafe fn read_hooks<T: ?Sized>(raw: RawHooks) -> Option<&'static T> {
    // SAFETY: The caller vouches for the pointer.
    unsafe { raw.cast::<&T>().as_ref().copied() }
}

impl Op<'_> {
    /// How it behaves, unless it is a stock op or an undeclared one.
    pub(crate) fn hooks(self) -> Option<&'static dyn OpHooks> {
        // SAFETY: The op is live, and the pointer is null or leads to what `add_dialect` gave.
        unsafe { read_hooks(opsmithOpHooks(self.raw)) }
    }
}

impl Value<'_> {
    /// `false` only if no user is an op `name`. It takes the same time however many users there are,
    /// so a rule can ask it before it looks through [`uses`](Self::uses) for a rare op.
    ///
    /// It is `true` for a stock op, and for a declared one once the context has had any.
    pub fn may_be_used_by(self, name: &str) -> bool {
        // SAFETY: The value is live, and the name outlives the call.
        unsafe { opsmithMayHaveOp(mlirValueGetContext(self.raw), ffi::string(name)) }
    }
}
