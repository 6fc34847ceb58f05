//! The match of the rule that runs on this thread. A value leads to no builder, yet its sign can
//! rest on that match.

use super::Op;
use mlir_sys::MlirOperation;
use opsmith_model::Element;
use smallvec::SmallVec;
use std::cell::RefCell;

/// The integer values of a match, and the results that its right side has built since.
#[derive(Default)]
pub struct Table(pub Vec<Entry>);

pub struct Entry {
    pub address: usize,
    pub element: Element,
    pub sign: Option<bool>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Root,
    Matched,
    Built,
}

struct Match {
    /// The ops to work `signs` out from. They are live, since no op is freed while a rule runs.
    ops: SmallVec<[MlirOperation; 4]>,
    signs: Option<Table>,
    /// The linalg that was taken for a formula on other operands than its own.
    disguised: Vec<MlirOperation>,
}

thread_local! {
    static CURRENT: RefCell<Option<Match>> = const { RefCell::new(None) };
}

/// Runs one rule, whose match ends with it. `rule` must not panic.
pub fn scope<T>(rule: impl FnOnce() -> T) -> T {
    // A match is large, and rules seldom nest, so it is moved only then.
    let outer = if is_active() { CURRENT.take() } else { None };
    let result = rule();
    match outer {
        Some(outer) => CURRENT.set(Some(outer)),
        None => leave(),
    }
    result
}

/// Sets the match. Only code inside [`scope`] may call this.
pub fn enter(ops: &[Op], signs: Option<Table>) {
    CURRENT.with_borrow_mut(|current| {
        let entered = current.insert(Match {
            ops: SmallVec::new(),
            signs,
            disguised: Vec::new(),
        });
        for op in ops {
            entered.ops.push(op.raw);
        }
    });
}

/// Notes that the running rule, if any, has taken `op` for a formula on other operands than its own.
pub fn note_disguised(op: Op) {
    CURRENT.with_borrow_mut(|current| {
        if let Some(current) = current {
            current.disguised.push(op.raw);
        }
    });
}

pub fn is_disguised(op: Op) -> bool {
    CURRENT.with_borrow(|current| {
        let mut noted = current.iter().flat_map(|current| &current.disguised);
        noted.any(|noted| noted.ptr == op.raw.ptr)
    })
}

pub fn leave() {
    CURRENT.with_borrow_mut(|current| *current = None);
}

pub fn is_active() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

/// Gives `work` the signs of the match, if there is one. While `solve` finds them, there is none.
pub fn with_signs<T>(
    solve: impl for<'f> FnOnce(&[Op<'f>]) -> Table,
    work: impl FnOnce(&mut Table) -> T,
) -> Option<T> {
    let mut current = CURRENT.take()?;
    let wrapped = || Vec::from_iter(current.ops.iter().copied().map(Op::wrap));
    let result = work(current.signs.get_or_insert_with(|| solve(&wrapped())));
    CURRENT.set(Some(current));
    Some(result)
}
