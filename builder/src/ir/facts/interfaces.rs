//! What MLIR's interfaces say of where operands go. They trust an op to verify, so only a
//! [`Trusted`] op can be asked.

use crate::ir::{Attribute, Block, Op, Value, Values, ffi};
use mlir_sys::*;
use std::ffi::c_void;
use std::ops::Range;

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    count: usize,
}

impl Span {
    fn positions(self) -> Range<usize> {
        self.start..self.start + self.count
    }
}

type TakeEdge = unsafe extern "C" fn(*mut c_void, Span, MlirRegion, *const MlirValue, usize);

// These are in interfaces.cpp.
unsafe extern "C" {
    fn opsmithFlowIsBranch(op: MlirOperation) -> bool;
    fn opsmithFlowIsRegionBranch(op: MlirOperation) -> bool;
    fn opsmithFlowIsRegionExit(op: MlirOperation) -> bool;
    fn opsmithFlowIsReturn(op: MlirOperation) -> bool;
    fn opsmithFlowIsCall(op: MlirOperation) -> bool;
    fn opsmithFlowIsCallable(op: MlirOperation) -> bool;
    fn opsmithFlowIsSymbolTable(op: MlirOperation) -> bool;
    fn opsmithFlowIsPrivate(op: MlirOperation) -> bool;
    fn opsmithFlowSuccessorOperands(op: MlirOperation, to: u32, produced: &mut usize) -> Span;
    fn opsmithFlowRegionEdges(
        op: MlirOperation,
        from: MlirOperation,
        take: TakeEdge,
        data: *mut c_void,
    );
    fn opsmithFlowCallee(op: MlirOperation, arguments: &mut Span) -> MlirAttribute;
    fn opsmithFlowCallableRegion(op: MlirOperation) -> MlirRegion;
    fn opsmithFlowSymbolUses(op: MlirOperation, take: MlirStringCallback, data: *mut c_void);
}

/// One way for control to leave the op `from`.
pub struct Edge<'f> {
    pub from: Op<'f>,
    /// The operands that it passes on, and the values that they become.
    pub operands: Range<usize>,
    pub inputs: Values<'f>,
    /// All arguments of the block that it enters, or all results of the op that it leaves.
    pub targets: Values<'f>,
}

pub fn is_call(op: Op) -> bool {
    // SAFETY: The op is live, and only its kind is asked.
    unsafe { opsmithFlowIsCall(op.raw) }
}

pub fn is_callable(op: Op) -> bool {
    // SAFETY: As above.
    unsafe { opsmithFlowIsCallable(op.raw) }
}

pub fn is_return(op: Op) -> bool {
    // SAFETY: As above.
    unsafe { opsmithFlowIsReturn(op.raw) }
}

pub fn is_symbol_table(op: Op) -> bool {
    // SAFETY: As above.
    unsafe { opsmithFlowIsSymbolTable(op.raw) }
}

/// The names of the symbols that the attributes of `op` refer to.
pub fn symbol_uses(op: Op) -> Vec<String> {
    unsafe extern "C" fn take(name: MlirStringRef, names: *mut c_void) {
        // SAFETY: `names` is the vector below, and the context owns `name`.
        let (names, name) = unsafe { (&mut *names.cast::<Vec<String>>(), ffi::bytes(name)) };
        names.push(String::from_utf8_lossy(name).into_owned());
    }
    let mut names = Vec::<String>::new();
    // SAFETY: The op is live, and its attributes can be listed whatever they are.
    unsafe { opsmithFlowSymbolUses(op.raw, Some(take), (&raw mut names).cast()) };
    names
}

/// The last op of each of `blocks` that branches to no other block.
pub fn exits<'f>(blocks: impl Iterator<Item = Block<'f>>) -> impl Iterator<Item = Op<'f>> {
    let last = blocks.filter_map(Block::last);
    last.filter(|op| op.successors().next().is_none())
}

/// An op that verifies, with all that is inside it. It must not outlast a change of the IR.
#[derive(Clone, Copy)]
pub struct Trusted<'f>(Op<'f>);

impl<'f> Trusted<'f> {
    pub fn new(op: Op<'f>) -> Option<Self> {
        op.verify().is_ok().then_some(Self(op))
    }

    /// Itself and every op inside it, each before those that it holds.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        self.0.walk().into_iter().map(Self)
    }

    pub fn op(self) -> Op<'f> {
        self.0
    }

    /// The edges to its successors, if it has `BranchOpInterface`.
    pub fn branches(self) -> Option<Vec<Edge<'f>>> {
        let from = self.0;
        let edge = |(number, block): (usize, Block<'f>)| {
            let mut produced = 0;
            // SAFETY: The op verifies, and it has the interface and this successor.
            let span =
                unsafe { opsmithFlowSuccessorOperands(from.raw, number as u32, &mut produced) };
            Edge {
                from,
                operands: span.positions(),
                inputs: block.arguments().skip(produced).collect(),
                targets: block.arguments().collect(),
            }
        };
        // SAFETY: The op is live.
        let is_branch = unsafe { opsmithFlowIsBranch(from.raw) };
        is_branch.then(|| from.successors().enumerate().map(edge).collect())
    }

    /// The edges into, between and out of its regions, if it has `RegionBranchOpInterface` and each
    /// of their exits has the interface that goes with that.
    pub fn region_edges(self) -> Option<Vec<Edge<'f>>> {
        type Taken<'f> = Vec<(Span, MlirRegion, Values<'f>)>;
        unsafe extern "C" fn take(
            taken: *mut c_void,
            operands: Span,
            region: MlirRegion,
            inputs: *const MlirValue,
            count: usize,
        ) {
            // SAFETY: `taken` is the vector below, and there are `count` live inputs.
            unsafe {
                let inputs = (0..count).map(|position| Value::wrap(*inputs.add(position)));
                (*taken.cast::<Taken>()).push((operands, region, inputs.collect()));
            }
        }
        let op = self.0;
        // SAFETY: The ops are live.
        let is_known = unsafe {
            opsmithFlowIsRegionBranch(op.raw)
                && exits(op.blocks()).all(|exit| opsmithFlowIsRegionExit(exit.raw))
        };
        if !is_known {
            return None;
        }
        // SAFETY: The op is live.
        let leaves = |last: &Op| unsafe { opsmithFlowIsRegionExit(last.raw) };
        let mut edges = Vec::new();
        for from in op
            .blocks()
            .filter_map(Block::last)
            .filter(leaves)
            .chain([op])
        {
            let mut taken = Taken::new();
            // SAFETY: Both ops verify, and have their interfaces.
            unsafe { opsmithFlowRegionEdges(op.raw, from.raw, take, (&raw mut taken).cast()) };
            edges.extend(taken.into_iter().map(|(operands, region, inputs)| {
                Edge {
                    from,
                    operands: operands.positions(),
                    inputs,
                    targets: match region.ptr.is_null() {
                        true => op.results().collect(),
                        false => entry(region)
                            .into_iter()
                            .flat_map(Block::arguments)
                            .collect(),
                    },
                }
            }));
        }
        Some(edges)
    }

    /// The name that it calls and the operands that it passes, if it calls a symbol of the nearest table.
    pub fn callee(self) -> Option<(String, Range<usize>)> {
        let (op, mut arguments) = (is_call(self.0).then_some(self.0)?, Span::default());
        // SAFETY: The op verifies, and it has the interface.
        let callee = Attribute::optional(unsafe { opsmithFlowCallee(op.raw, &mut arguments) })?;
        Some((callee.as_text()?.into_owned(), arguments.positions()))
    }

    /// The block that a call of it enters, if it has `CallableOpInterface`.
    pub fn callable_body(self) -> Option<Block<'f>> {
        let op = is_callable(self.0).then_some(self.0)?;
        // SAFETY: The op verifies, and it has the interface.
        entry(unsafe { opsmithFlowCallableRegion(op.raw) })
    }

    /// Whether it is a symbol that nothing outside its table can refer to.
    pub fn is_private(self) -> bool {
        // SAFETY: The op verifies.
        unsafe { opsmithFlowIsPrivate(self.0.raw) }
    }
}

/// The first block of `region`, which is null or belongs to a live op.
fn entry<'f>(region: MlirRegion) -> Option<Block<'f>> {
    let region = Some(region).filter(|region| !region.ptr.is_null())?;
    // SAFETY: The region is live.
    Block::optional(unsafe { mlirRegionGetFirstBlock(region) })
}
