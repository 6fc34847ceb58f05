//! Applies a choice of MLIR's canonicalization patterns.

use super::{Module, Op, ffi};
use crate::Result;
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn opsmithChoosePatterns(
        context: MlirContext,
        choose: unsafe extern "C" fn(*mut c_void, MlirStringRef, MlirStringRef) -> *const c_void,
        chooser: *mut c_void,
        holds: unsafe extern "C" fn(*const c_void, MlirOperation) -> bool,
    ) -> MlirFrozenRewritePatternSet;
}

/// One of MLIR's canonicalization patterns, and where it may apply.
pub struct StockPattern {
    /// The op that it rewrites. It is empty for a pattern on an interface.
    pub root: &'static str,
    /// Its C++ class, with no namespace or template arguments. It is empty for a plain function.
    pub class: &'static str,
    /// Whether it may be tried on an op.
    pub condition: fn(Op) -> bool,
}

/// The patterns that are wanted, and whether MLIR has offered each.
type Chooser<'a> = Vec<(&'a StockPattern, bool)>;

/// # Safety
///
/// `chooser` must be a [`Chooser`] that nothing else uses, and the texts must be live.
unsafe extern "C" fn choose(
    chooser: *mut c_void,
    root: MlirStringRef,
    name: MlirStringRef,
) -> *const c_void {
    // SAFETY: The caller vouches for the chooser.
    let chooser = unsafe { &mut *chooser.cast::<Chooser>() };
    // SAFETY: The caller vouches for the texts.
    let (root, name) = unsafe { (ffi::bytes(root), ffi::bytes(name)) };
    let path = name.split(|&byte| byte == b'<').next().unwrap_or_default();
    let class = path.rsplit(|&byte| byte == b':').next().unwrap_or_default();
    for (pattern, is_offered) in chooser {
        if (pattern.root.as_bytes(), pattern.class.as_bytes()) == (root, class) {
            *is_offered = true;
            return std::ptr::from_ref(*pattern).cast();
        }
    }
    std::ptr::null()
}

/// # Safety
///
/// `pattern` must come from [`choose`], and `op` must be live.
unsafe extern "C" fn holds(pattern: *const c_void, op: MlirOperation) -> bool {
    // SAFETY: The pattern outlives the rewriting. The handle cannot leave the condition.
    (unsafe { &*pattern.cast::<StockPattern>() }.condition)(Op::wrap(op))
}

impl Module<'_> {
    /// Does what `canonicalize` does, but with only `patterns`. The result is not verified.
    ///
    /// Returns those that no loaded dialect has.
    ///
    /// # Errors
    ///
    /// If the module does not verify.
    pub fn apply_stock_patterns<'a>(
        &mut self,
        patterns: &'a [StockPattern],
    ) -> Result<Vec<&'a StockPattern>> {
        self.verify()?;
        self.symbols = None;
        let mut chooser: Chooser = patterns.iter().map(|pattern| (pattern, false)).collect();
        // SAFETY: The module is live and verifies, and `&mut` shows that no handle on it exists.
        // The callbacks run on this thread, during the call.
        let apply = || unsafe {
            let set =
                opsmithChoosePatterns(self.context.raw, choose, (&raw mut chooser).cast(), holds);
            // These are the settings of `canonicalize`.
            let settings = mlirGreedyRewriteDriverConfigCreate();
            let level = MlirGreedySimplifyRegionLevel_MLIR_GREEDY_SIMPLIFY_REGION_LEVEL_NORMAL;
            mlirGreedyRewriteDriverConfigSetUseTopDownTraversal(settings, true);
            mlirGreedyRewriteDriverConfigSetRegionSimplificationLevel(settings, level);
            mlirApplyPatternsAndFoldGreedilyWithOp(self.op(), set, settings);
            mlirGreedyRewriteDriverConfigDestroy(settings);
            mlirFrozenRewritePatternSetDestroy(set);
        };
        // Some folders report what they decline to fold.
        self.context.capture(apply);
        let missing = chooser.into_iter().filter(|(_, is_offered)| !is_offered);
        Ok(missing.map(|(pattern, _)| pattern).collect())
    }
}
