//! What stock passes ask of a declared function, call, branch or loop, and what they assume of its form.
//!
//! MLIR asks only about ops that have verified, and [`check_form`] is part of that.

use super::OpHooks;
use super::callbacks::{constants, run_on};
use crate::ir::{Attribute, Op, ffi};
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn opsmithFlowIntoRegion(next: *mut c_void, region: MlirRegion, carried: usize);
    fn opsmithFlowOut(next: *mut c_void, op: MlirOperation);
}

/// What a declared op is to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// A symbol whose one region runs when it is called.
    Function,
    /// It calls the symbol in the attribute of this name, with all its operands.
    Call(&'static str),
    /// It ends a block, and goes on to one of its successors.
    Branch,
    /// It ends a region, and gives its operands to the op that holds it.
    Return,
    /// It runs one of its regions once, and gives what that returns.
    Choice,
    /// It runs its one region any number of times. It carries a value for each result, from its last
    /// operands through the last arguments of the region.
    Loop,
}

impl Control {
    /// The name of its trait or interface in C++.
    pub(super) fn mlir_name(self) -> &'static str {
        match self {
            Self::Function => "FunctionOpInterface",
            Self::Call(_) => "CallOpInterface",
            Self::Branch => "BranchOpInterface",
            Self::Return => "ReturnLike",
            Self::Choice => "RegionBranchOpInterface",
            Self::Loop => "LoopLikeOpInterface",
        }
    }
}

/// Fails unless `op` has the parts that MLIR takes for granted in such an op.
pub(super) fn check_form(control: Control, op: Op) -> Result<(), String> {
    let results = op.results().len();
    let mut exits = op.blocks().map(|block| block.last());
    let is_exit = |last: Op| last.is_return_like() || last.successors().next().is_some();
    let takes_carried = || {
        op.body(0)
            .is_some_and(|body| body.arguments().len() >= results)
    };
    let need = match control {
        Control::Function if op.signature().is_none() || op.region_count() != 1 => {
            "one region, and a function type for `function_type`"
        }
        Control::Function if !exits.all(|last| last.is_some_and(|last| returns_from(last, op))) => {
            "each of its blocks to end in a terminator, and each return to give its results"
        }
        Control::Return
            if op
                .parent()
                .is_some_and(|it| it.is_callable() && it.signature().is_none()) =>
        {
            "a function that has a builtin `function_type`"
        }
        Control::Function | Control::Call(_) if !has_lists(op) => {
            "lists for `arg_attrs` and `res_attrs`"
        }
        Control::Call(callee) if !op.attribute(callee).is_some_and(Attribute::is_symbol) => {
            "the symbol of its callee"
        }
        Control::Return
            if results > 0 || !op.is_terminator() || op.successors().next().is_some() =>
        {
            "to be a terminator with no results and no successors"
        }
        Control::Loop
            if op.region_count() != 1 || op.operand_count() < results || !takes_carried() =>
        {
            "one region, and for each result an operand and an argument of that region"
        }
        Control::Choice | Control::Loop if !exits.all(|last| last.is_some_and(is_exit)) => {
            "each of its blocks to end in a branch or a `return_like` op"
        }
        _ => return Ok(()),
    };
    Err(format!("needs {need}"))
}

/// Whether the inliner can take `last` for an end of `function`. A declared return checks its types itself.
fn returns_from<'f>(last: Op<'f>, function: Op<'f>) -> bool {
    let results = function.signature().unwrap_or_default().1;
    let fits = last.operands().iter().map(|it| it.type_ref()).eq(results);
    last.is_terminator() && (fits || !last.is_return_like() || last.hooks().is_some())
}

fn has_lists(op: Op) -> bool {
    let lists = ["arg_attrs", "res_attrs"].map(|name| op.attribute(name));
    lists
        .into_iter()
        .flatten()
        .all(|list| list.as_list().is_some())
}

#[unsafe(no_mangle)]
extern "C" fn opsmithCalleeHook(hooks: &&dyn OpHooks) -> MlirStringRef {
    match hooks.control() {
        Some(Control::Call(callee)) => ffi::string(callee),
        _ => ffi::string(""),
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmithVerifyCallHook(hooks: &&dyn OpHooks, op: Op, callee: MlirOperation) -> bool {
    let checked = run_on(op, |_, op| hooks.verify_call(op, Op::optional(callee)));
    super::callbacks::report(op, checked)
}

/// Some operands of an op, and their number in `operandSegmentSizes`, or -1 if it has none.
#[repr(C)]
struct Segment {
    start: usize,
    length: usize,
    number: isize,
}

#[unsafe(no_mangle)]
extern "C" fn opsmithSuccessorOperandsHook(
    hooks: &&dyn OpHooks,
    op: Op,
    successor: usize,
) -> Segment {
    let found = hooks.successor_operands(op, successor);
    let (group, range) = found
        .filter(|(_, range)| range.end <= op.operand_count())
        .unwrap_or_default();
    let sizes = op
        .attribute("operandSegmentSizes")
        .and_then(Attribute::as_i32_array);
    let is_listed = |group: &usize| sizes.as_ref().is_some_and(|sizes| *group < sizes.len());
    Segment {
        start: range.start.min(range.end),
        length: range.len(),
        number: group.filter(is_listed).map_or(-1, |group| group as isize),
    }
}

/// # Safety
///
/// As for [`constants`].
unsafe fn choice(
    hooks: &dyn OpHooks,
    op: Op,
    given: *const MlirAttribute,
    count: usize,
) -> Option<usize> {
    let chosen = run_on(op, |_, op| {
        // SAFETY: The caller vouches for the list.
        hooks.choose(op, &unsafe { constants(op, given, count) })
    });
    chosen.ok().flatten()
}

/// The successor that `op` takes, or -1 if its constant operands do not show that.
#[unsafe(no_mangle)]
extern "C" fn opsmithChoiceHook(
    hooks: &&dyn OpHooks,
    op: Op,
    given: *const MlirAttribute,
    count: usize,
) -> isize {
    // SAFETY: MLIR lends the list for this call.
    let chosen = unsafe { choice(*hooks, op, given, count) };
    chosen
        .filter(|&it| it < op.successors().count())
        .map_or(-1, |it| it as isize)
}

#[unsafe(no_mangle)]
extern "C" fn opsmithCarriedHook(hooks: &&dyn OpHooks, op: Op) -> usize {
    let arguments = op
        .body(0)
        .filter(|_| hooks.control() == Some(Control::Loop));
    // A stock pass may ask while it has removed only some of a carried value.
    let arguments = arguments.map_or(0, |body| body.arguments().len());
    op.results().len().min(op.operand_count()).min(arguments)
}

/// Lists where control may go when `op` starts, or else when one of its regions ends.
#[unsafe(no_mangle)]
extern "C" fn opsmithFlowHook(
    hooks: &&dyn OpHooks,
    op: Op,
    is_entry: bool,
    given: *const MlirAttribute,
    count: usize,
    next: *mut c_void,
) {
    let is_loop = hooks.control() == Some(Control::Loop);
    let mut regions = Vec::from_iter((0..op.region_count()).filter(|_| is_entry || is_loop));
    // SAFETY: MLIR lends the list for this call.
    if let Some(chosen) = unsafe { choice(*hooks, op, given, count) }
        && !is_loop
        && regions.contains(&chosen)
    {
        regions = vec![chosen];
    }
    let leaves = is_loop || regions.is_empty() || regions.iter().any(|&it| op.body(it).is_none());
    let filled = regions.into_iter().filter(|&it| op.body(it).is_some());
    // SAFETY: MLIR lends `next` for this call. Each region is live, and has the carried arguments.
    unsafe {
        for region in filled.filter_map(|it| op.region(it)) {
            opsmithFlowIntoRegion(next, region, opsmithCarriedHook(hooks, op));
        }
        if leaves {
            opsmithFlowOut(next, op.raw);
        }
    }
}
