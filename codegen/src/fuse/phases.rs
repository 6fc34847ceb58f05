//! Exporters spell a transposed convolution as an ordinary one, over an input with zeros put between
//! its elements. Each phase of the output meets that input with only some of the taps, so it becomes a
//! small convolution of its own, and no such zero is multiplied.

use super::with_accesses;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::fusion::producers::is_free;
use opsmith_transforms::fusion::{for_each_generic, is_elementwise, on_tensors};
use opsmith_transforms::stock::ops::is_plain;
use opsmith_transforms::stock::slices::{Amount, Slice};
use opsmith_transforms::stock::structured::{Access, Generic, assign, combiner};

const MOST_PHASES: i64 = 64;

/// With more, each phase copies its weights, since those of the others would fill the cache.
const MOST_MINGLED_PHASES: i64 = 4;

/// A dimension of the input whose elements lie apart, and which is read at `place + tap`.
struct Spread {
    axis: usize,
    step: i64,
    offset: i64,
    /// The two loops, each with its extent.
    place: (usize, i64),
    tap: (usize, i64),
}

struct Transposed<'f> {
    generic: Generic<'f>,
    /// Which input has the zeros, the op that makes it, and one of those zeros.
    input: usize,
    insertion: Op<'f>,
    slice: Slice<'f>,
    zero: Value<'f>,
    spreads: Vec<Spread>,
}

pub fn split_phases(module: &Builder) -> Result<()> {
    for_each_generic(module, |generic| {
        match (0..generic.inputs.len()).find_map(|input| Transposed::of(&generic, input)) {
            Some(found) => module.replace(generic.op, &[found.build(&module.at(generic.op))?]),
            None => Ok(()),
        }
    })
}

/// The zero that each element of `tensor` is.
fn zero_of(tensor: Value<'_>) -> Option<Value<'_>> {
    let fill = on_tensors(tensor.definition()?).filter(|it| is_elementwise(it) && is_free(it))?;
    let element = fill.yields()[0];
    let input = fill.body.arguments().position(|each| each == element);
    let zero = input.map_or(element, |input| fill.inputs[input].value);
    let is_zero = matches!(
        zero.as_constant()?,
        Constant::Integer(0) | Constant::Float(0.0)
    );
    (is_zero && !zero.type_ref().is_tensor()).then_some(zero)
}

/// Whether `generic` only sums products that have its input `input` as a factor.
fn sums_multiples(generic: &Generic, input: usize) -> bool {
    use ScalarOp::{AddF, AddI, ExtF, ExtSI, ExtUI, MulF, MulI};
    let (Some((sum, _)), Some(mut term)) =
        (combiner(generic, 0), generic.body.arguments().nth(input))
    else {
        return false;
    };
    while let Some(user) = term.only_user()
        && matches!(user.scalar(), Some(ExtF | ExtSI | ExtUI | MulF | MulI))
        && let Ok(result) = user.result()
    {
        term = result;
    }
    term.only_user() == Some(sum)
        && matches!(sum.scalar(), Some(AddF | AddI))
        && generic.scalar_ops().all(|op| op.scalar().is_some())
}

impl<'f> Transposed<'f> {
    fn of(generic: &Generic<'f>, input: usize) -> Option<Self> {
        let (read, [output]) = (&generic.inputs[input], &generic.outputs[..]) else {
            return None;
        };
        let insertion = read.value.definition()?;
        let slice = Slice::read(insertion).filter(|_| insertion.name() == "tensor.insert_slice")?;
        let (zero, mut spreads) = (zero_of(slice.whole)?, Vec::new());
        let static_loop = |index| Some((index, generic.static_extent(index)? as i64));
        for (axis, subscript) in read.subscripts.iter().enumerate() {
            let (step, offset) = (slice.steps[axis].known()?, slice.offsets[axis].known()?);
            if step == 1 {
                continue;
            }
            let place = subscript
                .indices()
                .into_iter()
                .find(|&it| output.has_loop(it))?;
            let tap = (subscript.clone() - Quantity::index(place)).as_index()?;
            let mentions = |it: &&Quantity| it.indices().iter().any(|&at| at == place || at == tap);
            if step < 1
                || output.has_loop(tap)
                || read.subscripts.iter().filter(mentions).count() > 1
            {
                return None;
            }
            spreads.push(Spread {
                axis,
                step,
                offset,
                place: static_loop(place)?,
                tap: static_loop(tap)?,
            });
        }
        let is_simple = |(position, access): (usize, &Access)| {
            let is_cut = |at| spreads.iter().any(|it| it.place.0 == at || it.tap.0 == at);
            let can_slice =
                |it: &Quantity| it.as_index().is_some() || !it.indices().into_iter().any(is_cut);
            position == input || access.subscripts.iter().all(can_slice)
        };
        let is_static = |access: &Access| {
            is_plain(access.value) && access.value.shape().iter().all(|&size| size > Some(0))
        };
        let phases = spreads
            .iter()
            .map(|it| it.step)
            .fold(1, i64::saturating_mul);
        let is_fit = (2..=MOST_PHASES).contains(&phases)
            && insertion.operands()[0].shape().len() == slice.sizes.len()
            && generic.accesses().enumerate().all(is_simple)
            && generic.accesses().all(is_static)
            && sums_multiples(generic, input);
        is_fit.then(|| Self {
            generic: generic.clone(),
            input,
            insertion,
            slice,
            zero,
            spreads,
        })
    }

    fn build(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let (generic, dense) = (&self.generic, self.dense(builder)?);
        let mut whole = generic.outputs[0].value;
        let phases = self.spreads.iter().map(|it| it.step).product();
        'phases: for mut phase in 0..phases {
            let (mut ranges, mut window) = (Vec::new(), entire(dense));
            for spread in self.spreads.iter().rev() {
                let (step, first_place) = (spread.step, phase % spread.step);
                let first_tap = (spread.offset - first_place).rem_euclid(step);
                let [places, taps] = [(spread.place, first_place), (spread.tap, first_tap)].map(
                    |((index, extent), first)| {
                        (index, [first, (extent - first + step - 1) / step, step])
                    },
                );
                if places.1[1] < 1 || taps.1[1] < 1 {
                    continue 'phases;
                }
                window.offsets[spread.axis] = Amount::Static((first_place + first_tap) / step);
                window.sizes[spread.axis] = Amount::Static(places.1[1] + taps.1[1] - 1);
                ranges.extend([places, taps]);
                phase /= step;
            }
            let mut inputs = generic.inputs.clone();
            for (position, input) in inputs.iter_mut().enumerate() {
                if position == self.input {
                    input.value = window.extract(builder)?;
                } else if input.value.type_ref().is_tensor() {
                    input.value = part(input, &ranges).extract(builder)?;
                    if phases > MOST_MINGLED_PHASES {
                        let sizes = builder.dimensions(input.value)?;
                        input.value = assign(
                            builder,
                            input.value,
                            builder.allocate_like(input.value, &sizes)?,
                        )?;
                    }
                }
            }
            let mut output = generic.outputs[0].clone();
            output.value = whole;
            let written = part(&output, &ranges);
            output.value = written.extract(builder)?;
            whole = written.insert(
                builder,
                with_accesses(builder, generic, &inputs, &[output])?[0],
            )?;
        }
        Ok(whole)
    }

    /// The input with only the zeros that pad it.
    fn dense(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let (mut slice, mut sizes) = (self.slice.clone(), builder.dimensions(self.slice.whole)?);
        for &Spread {
            axis, step, offset, ..
        } in &self.spreads
        {
            let size = sizes[axis].known().unwrap_or(0) as i64 - offset % step;
            sizes[axis] = Size::Static(((size + step - 1) / step) as usize);
            (slice.offsets[axis], slice.steps[axis]) =
                (Amount::Static(offset / step), Amount::Static(1));
        }
        slice.whole = builder.fill(self.zero, builder.allocate_like(slice.whole, &sizes)?)?;
        slice.insert(builder, self.insertion.operands()[0])
    }
}

/// All of a tensor of static sizes.
fn entire(tensor: Value<'_>) -> Slice<'_> {
    let sizes = tensor.shape().into_iter().flatten();
    let sizes = Vec::from_iter(sizes.map(|size| Amount::Static(size as i64)));
    Slice::dense(tensor, vec![Amount::Static(0); sizes.len()], sizes)
}

/// What `access` takes when some loops run only these `ranges`: a first index, a count and a step.
fn part<'f>(access: &Access<'f>, ranges: &[(usize, [i64; 3])]) -> Slice<'f> {
    let mut slice = entire(access.value);
    for (axis, subscript) in access.subscripts.iter().enumerate() {
        if let Some((_, range)) = ranges.iter().find(|it| subscript.as_index() == Some(it.0)) {
            [slice.offsets[axis], slice.sizes[axis], slice.steps[axis]] = range.map(Amount::Static);
        }
    }
    slice
}
