//! Runs a Rust pass from a melior user's own pass manager.

use super::{Context, Location, Module, Op, ffi};
use crate::{Error, Place, Result};
use mlir_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

type Run = dyn Fn(&mut Module) -> Result<()> + Send + Sync;

/// A pass as MLIR holds it.
#[derive(Clone)]
pub struct ExternalPass {
    pub name: String,
    pub doc: &'static str,
    pub run: Arc<Run>,
}

impl ExternalPass {
    /// Adds it to the end of `manager`, which runs on modules of `context`.
    pub fn add_to(&self, context: &Context, manager: &melior::pass::PassManager) {
        /// Its address is the id. A static of no size would share its address with others.
        static ID: u64 = 0;
        let callbacks = MlirExternalPassCallbacks {
            construct: Some(construct),
            destruct: Some(destruct),
            initialize: None,
            clone: Some(clone),
            run: Some(run),
        };
        let name = ffi::string(&self.name);
        // SAFETY: The context is live. MLIR copies the names, except that of the op, which is
        // static. The data is a boxed copy, which is `Send + Sync`, and `destruct` frees it.
        let pass = unsafe {
            if !context.is_shared {
                // A pass must not load a dialect.
                mlirContextLoadAllAvailableDialects(context.raw);
            }
            melior::pass::Pass::from_raw(mlirCreateExternalPass(
                mlirTypeIDCreate((&raw const ID).cast()),
                name,
                name,
                ffi::string(self.doc),
                ffi::string(""),
                0,
                std::ptr::null_mut(),
                callbacks,
                Box::into_raw(Box::new(self.clone())).cast(),
            ))
        };
        manager.add_pass(pass);
    }
}

unsafe extern "C" fn construct(_: *mut c_void) {}

unsafe extern "C" fn destruct(pass: *mut c_void) {
    // SAFETY: It is the box of `add_to` or `clone`, and MLIR is done with it.
    drop(unsafe { Box::from_raw(pass.cast::<ExternalPass>()) });
}

unsafe extern "C" fn clone(pass: *mut c_void) -> *mut c_void {
    // SAFETY: It is the box of `add_to` or `clone`.
    Box::into_raw(Box::new(unsafe { &*pass.cast::<ExternalPass>() }.clone())).cast()
}

unsafe extern "C" fn run(op: MlirOperation, external: MlirExternalPass, pass: *mut c_void) {
    // SAFETY: The data is the box of `add_to` or `clone`, and MLIR lends the op for this call.
    unsafe {
        if let Err(error) = run_on(&*pass.cast::<ExternalPass>(), op) {
            let location = match error.place() {
                Some(Place { file, line, column }) => {
                    let context = mlirOperationGetContext(op);
                    mlirLocationFileLineColGet(context, ffi::string(file), *line, *column)
                }
                None => mlirOperationGetLocation(op),
            };
            let mut message = error.message().to_owned();
            for (_, note) in error.notes() {
                message += &format!("\nnote: {note}");
            }
            Location::wrap(location).report(&message);
            mlirExternalPassSignalFailure(external);
        }
    }
}

/// The pass works on a copy, since it could drop a module that it is lent.
///
/// # Safety
///
/// `op` must be live, and no other thread may be in its context.
unsafe fn run_on(pass: &ExternalPass, op: MlirOperation) -> Result<()> {
    let (original, name) = (Op::wrap(op), &pass.name);
    if original.name() != "builtin.module" {
        return Err(Error::ir(format!("the pass `{name}` runs on a module")));
    }
    // SAFETY: The caller vouches for the op, which is a module and so has one region.
    unsafe {
        let mut context = Context::shared(mlirOperationGetContext(op));
        context.is_shared = false;
        let mut module = Module::own(&context, mlirModuleFromOperation(mlirOperationClone(op)));
        (pass.run)(&mut module)?;
        if module.context.raw.ptr != context.raw.ptr || !module.is_in_its_context() {
            let problem = format!("the pass `{name}` left a module of another context");
            return Err(Error::ir(problem));
        }
        let [old, new] = [op, module.op()].map(|op| mlirOperationGetRegion(op, 0));
        mlirRegionTakeBody(old, new);
        for (name, _) in original.attributes() {
            mlirOperationRemoveAttributeByName(op, ffi::string(name));
        }
        for (name, value) in Op::wrap(module.op()).attributes() {
            mlirOperationSetAttributeByName(op, ffi::string(name), value.raw);
        }
    }
    Ok(())
}
