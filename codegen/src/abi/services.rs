//! Compiled code calls these functions for what it cannot do alone. [`opsmith_runtime::portable::call`]
//! has them.

use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::callee;

pub use opsmith_runtime::portable::call::LEAST_PARALLEL_WORK;

/// A function of the runtime. Its parameters and results are all of one machine word.
#[derive(Clone, Copy)]
pub enum Service {
    /// `(bytes) -> address`, which is zero if there is no such memory.
    Allocate,
    /// `(address)`
    Free,
    /// `(position, bytes) -> address`: the memory for a result.
    Result,
    /// `(code, left, right)`: notes that a check has failed on two numbers. The first failure counts.
    Fail,
    /// `() -> running`, which is zero once the call has failed.
    Running,
    /// `(kernel, frame, tiles, scratch bytes, work, number of the launch, operations) -> running`
    Launch,
}

impl Service {
    pub const ALL: [Self; 6] = [
        Self::Allocate,
        Self::Free,
        Self::Result,
        Self::Fail,
        Self::Running,
        Self::Launch,
    ];

    /// Its name, and its numbers of parameters and results.
    pub fn declaration(self) -> (&'static str, usize, usize) {
        match self {
            Self::Allocate => ("opsmith_allocate", 1, 1),
            Self::Free => ("opsmith_free", 1, 0),
            Self::Result => ("opsmith_result", 2, 1),
            Self::Fail => ("opsmith_fail", 3, 0),
            Self::Running => ("opsmith_running", 0, 1),
            Self::Launch => ("opsmith_launch", 7, 1),
        }
    }

    pub fn is_called_by(self, op: Op) -> bool {
        callee(op).is_some_and(|callee| callee == self.declaration().0)
    }

    pub fn declare_all(module: &Builder) -> Result<()> {
        let word = module.index_type();
        for (name, parameters, results) in Self::ALL.map(Self::declaration) {
            module.declare_function(name, &vec![word; parameters], &vec![word; results])?;
        }
        Ok(())
    }

    pub fn call<'f>(self, builder: &Builder<'f>, arguments: &[Value<'f>]) -> Result<Op<'f>> {
        let (name, _, results) = self.declaration();
        builder.call(name, arguments, &vec![builder.index_type(); results])
    }

    /// Calls it, and fails with `message` if it returns zero.
    pub fn require<'f>(
        self,
        builder: &Builder<'f>,
        arguments: &[Value<'f>],
        message: &str,
    ) -> Result<Value<'f>> {
        let result = self.call(builder, arguments)?.result()?;
        let succeeded =
            builder.compare_integers(IntegerPredicate::Ne, result, builder.index(0)?)?;
        builder.assert(succeeded, message)?;
        Ok(result)
    }
}
