//! An infinity or a NaN at a point that a mask rules out can still reach the result, as in `0 * inf`.
//! So points are skipped only after a pass over the inputs has shown that none can arise.

use opsmith_builder::model::plan::FloatPredicate::Ole;
use opsmith_builder::model::{Constant, Container, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashSet;

/// The greatest magnitude of a moderate input. Sums of products of such numbers are finite.
pub const MODERATE: f64 = (1_u64 << 32) as f64;

pub struct Guard<'f> {
    /// One if every input is moderate, and zero if not.
    pub holds: Value<'f>,
    /// The generics that find that out, which need kernels.
    pub passes: Vec<Generic<'f>>,
}

impl<'f> Guard<'f> {
    /// Builds the test of `inputs`, which are floats and memrefs of floats.
    pub fn build(builder: &Builder<'f>, inputs: &[Value<'f>]) -> Result<Self> {
        let (mut holds, mut passes, mut seen) =
            (builder.index(1)?, Vec::new(), FxHashSet::default());
        for &input in inputs.iter().filter(|&&input| seen.insert(input)) {
            let own = if input.type_ref().is_memref() {
                let all = builder.allocate(Container::MemRef, Element::I32, &[])?;
                let one = builder.constant(Constant::Integer(1), all.type_ref().element_type())?;
                builder.store(one, all, &[])?;
                let (reduces, accesses) = (
                    vec![true; input.shape().len()],
                    [input, all].map(Access::whole),
                );
                let pass = Generic::build(
                    builder,
                    &reduces,
                    &accesses[..1],
                    &accesses[1..],
                    |inside, both| {
                        let own = is_moderate(inside, both[0])?;
                        Ok(vec![inside.apply(ScalarOp::AndI, &[both[1], own])?])
                    },
                )?;
                passes.push(pass);
                let own = builder.load(all, &[])?;
                builder.op("memref.dealloc").operands(&[all]).build()?;
                own
            } else {
                is_moderate(builder, input)?
            };
            holds = builder.apply(
                ScalarOp::AndI,
                &[holds, builder.index_cast(own, Element::Index)?],
            )?;
        }
        Ok(Self { holds, passes })
    }
}

/// As an `i32`, which fills the lanes as the floats do.
fn is_moderate<'f>(builder: &Builder<'f>, mut float: Value<'f>) -> Result<Value<'f>> {
    if float
        .type_ref()
        .element()
        .is_some_and(|element| element.bytes() < 4)
    {
        float = builder.convert(ScalarOp::ExtF, float, Element::F32)?;
    }
    let most = builder.constant(Constant::Float(MODERATE), float.type_ref())?;
    let holds = builder.compare_floats(Ole, builder.apply(ScalarOp::AbsF, &[float])?, most)?;
    builder.convert(ScalarOp::ExtUI, holds, Element::I32)
}
