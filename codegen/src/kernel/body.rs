//! Runs the scalar body on vectors. A branch becomes a mask, and a load a masked load or a gather.

use super::cost::LoopId;
use super::lanes::{Lanes, Vectors, uniform};
use super::member::lane_element;
use super::windows::{ByLookup, Near, convert_picked};
use super::{Kernel, balance, dot, extremes, math};
use crate::abi::fault::{Evidence, message_of};
use crate::abi::frame::RawMemory;
use crate::scalars::linear::predicate;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::ScalarOp::{self, AddI, IndexCast, SubI};
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Ne};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// What the cells of one tile have computed so far, so that a row or a column is computed once.
pub type Shared<'f> =
    FxHashMap<(Op<'f>, Vec<Lanes<'f>>, Option<Lanes<'f>>, Option<Value<'f>>), Vec<Lanes<'f>>>;

/// The body at one vector of points.
pub struct Cell<'a, 'f> {
    pub kernel: &'a Kernel<'a, 'f>,
    pub vectors: Vectors<'f>,
    /// The index of each loop that the body counts.
    pub indices: FxHashMap<LoopId, Lanes<'f>>,
    /// The lanes that are inside the loop. At least one is.
    pub tail: Option<Value<'f>>,
    pub values: FxHashMap<Value<'f>, Lanes<'f>>,
    pub windows: &'a ByLookup<'f, Near<'f>>,
    /// Whether minima and maxima may be the bare instructions.
    pub is_watched: bool,
}

impl<'f> Cell<'_, 'f> {
    pub fn look_up(&self, value: Value<'f>) -> Lanes<'f> {
        match self.values.get(&value) {
            Some(&lanes) => lanes,
            None => Lanes::Uniform(self.kernel.captures[&value]),
        }
    }

    /// What the terminator of `block` takes.
    pub fn yields(&self, block: Block<'f>) -> Vec<Lanes<'f>> {
        let operands = block.last().into_iter().flat_map(Op::operands);
        operands.map(|each| self.look_up(each)).collect()
    }

    /// Runs `op` in the lanes where `taken` holds.
    pub fn run(
        &mut self,
        op: Op<'f>,
        taken: Option<Lanes<'f>>,
        shared: &mut Shared<'f>,
    ) -> Result<()> {
        // The tile may have decided a comparison.
        if op.results().any(|result| self.values.contains_key(&result)) {
            return Ok(());
        }
        let operands = Vec::from_iter(op.operands().into_iter().map(|each| self.look_up(each)));
        let results = if op.is_terminator() {
            Vec::new()
        } else if let Some(index) = op.loop_index() {
            vec![self.indices[&index.into()]]
        } else if op.name() == "scf.if" {
            self.branch(op, operands[0], taken, shared)?
        } else {
            // The tail has a lane that runs, so it cannot make a uniform op unsafe.
            let is_masked = taken.is_some() || uniform(&operands).is_none();
            let tail = if is_masked { self.tail } else { None };
            let key = (op, operands, taken, tail);
            if !shared.contains_key(&key) {
                let results = self.compute(op, key.1.clone(), taken, tail)?;
                shared.insert(key.clone(), results);
            }
            shared[&key].clone()
        };
        self.values.extend(op.results().zip(results));
        Ok(())
    }

    fn boolean(&self, value: bool) -> Result<Lanes<'f>> {
        self.vectors.builder.truth(value).map(Lanes::Uniform)
    }

    /// The lanes of both masks. They are joined with a select, which ignores poison in the other lanes.
    fn within(&self, outer: Option<Lanes<'f>>, inner: Lanes<'f>) -> Result<Lanes<'f>> {
        match outer {
            Some(outer) => self.vectors.select(outer, inner, self.boolean(false)?),
            None => Ok(inner),
        }
    }

    fn opposite(&self, mask: Lanes<'f>) -> Result<Lanes<'f>> {
        let (never, always) = (self.boolean(false)?, self.boolean(true)?);
        self.vectors.select(mask, never, always)
    }

    fn branch(
        &mut self,
        op: Op<'f>,
        condition: Lanes<'f>,
        taken: Option<Lanes<'f>>,
        shared: &mut Shared<'f>,
    ) -> Result<Vec<Lanes<'f>>> {
        let is_float = |result: Value| lane_element(result).is_some_and(Element::is_float);
        if let (Lanes::Uniform(test), None) = (condition, taken)
            && op.results().len() > 0
            && op.results().all(is_float)
            && self.kernel.schedule.reduced.is_empty()
        {
            return self.jump(op, test);
        }
        let mut sides = Vec::new();
        for (block, test) in op.blocks().zip([condition, self.opposite(condition)?]) {
            let taken = Some(self.within(taken, test)?);
            for op in block.ops() {
                self.run(op, taken, shared)?;
            }
            sides.push(self.yields(block));
        }
        let mut results = Vec::new();
        for (&then, &otherwise) in sides[0].iter().zip(sides.get(1).into_iter().flatten()) {
            results.push(self.vectors.select(condition, then, otherwise)?);
        }
        Ok(results)
    }

    /// Runs only the side of `op` that all lanes take, so that its loads need no mask.
    fn jump(&self, op: Op<'f>, test: Value<'f>) -> Result<Vec<Lanes<'f>>> {
        let types = op.results().map(|it| self.vectors.of(it.type_ref()));
        let types = types.collect::<Result<Vec<_>>>()?;
        let sides = Vec::from_iter(op.blocks());
        let results = self
            .vectors
            .builder
            .if_else(test, &types, |builder, holds| {
                let mut side = Cell {
                    vectors: self.kernel.vectors(builder),
                    indices: self.indices.clone(),
                    values: self.values.clone(),
                    windows: &[],
                    ..*self
                };
                let (block, mut shared) = (sides[usize::from(!holds)], Shared::default());
                for op in block.ops() {
                    side.run(op, None, &mut shared)?;
                }
                let results = side.yields(block);
                side.vectors.vectors(&results)
            })?;
        Ok(results.into_iter().map(Lanes::Varying).collect())
    }

    fn compute(
        &self,
        op: Op<'f>,
        mut operands: Vec<Lanes<'f>>,
        taken: Option<Lanes<'f>>,
        tail: Option<Value<'f>>,
    ) -> Result<Vec<Lanes<'f>>> {
        let builder = &self.vectors.builder.located(op.location());
        let vectors = self.kernel.vectors(builder);
        if let Some(vector) = dot::expand(&vectors, op, |it| vectors.vector(self.look_up(it)))? {
            return Ok(vec![Lanes::Varying(vector)]);
        }
        let mut active = tail.map(Lanes::Varying);
        if let Some(taken) = taken {
            active = Some(self.within(active, taken)?);
        }
        match op.name() {
            "memref.load" => return Ok(vec![self.load(op, &operands, taken, active)?]),
            "memref.dim" => return Ok(vec![Lanes::Uniform(self.size(builder, op)?)]),
            "cf.assert" => {
                self.assert(&vectors, op, operands[0], active)?;
                return Ok(Vec::new());
            }
            _ => {}
        }
        match (op.scalar(), &operands[..]) {
            (Some(AddI), &[Lanes::Consecutive(_), _] | &[_, Lanes::Consecutive(_)]) => {
                return Ok(vec![vectors.add(operands[0], operands[1])?]);
            }
            (Some(SubI), &[Lanes::Consecutive(first), Lanes::Uniform(less)]) => {
                let first = builder.apply(SubI, &[first, less])?;
                return Ok(vec![Lanes::Consecutive(first)]);
            }
            (Some(IndexCast), &[Lanes::Consecutive(first)])
                if let Some(word @ (Element::Index | Element::I64)) =
                    lane_element(op.result()?) =>
            {
                return Ok(vec![Lanes::Consecutive(builder.index_cast(first, word)?)]);
            }
            (
                Some(ScalarOp::CmpI),
                &[Lanes::Consecutive(first), Lanes::Uniform(wanted)]
                | &[Lanes::Uniform(wanted), Lanes::Consecutive(first)],
            ) if let Some(test @ (Eq | Ne)) = predicate(op) => {
                return Ok(vec![vectors.compare_count(test, first, wanted)?]);
            }
            // A lane that does not run must not trap.
            (_, &[_, divisor])
                if let Some(active) = active
                    && may_trap(op) =>
            {
                let one = builder.constant(Constant::Integer(1), op.operands()[1].type_ref())?;
                operands[1] = vectors.select(active, divisor, Lanes::Uniform(one))?;
            }
            _ => {}
        }
        let mut types = Vec::from_iter(op.results().map(Value::type_ref));
        if let Some(scalars) = uniform(&operands) {
            let results = self.apply(builder, op, &scalars, &types)?;
            return Ok(results.into_iter().map(Lanes::Uniform).collect());
        }
        let values = vectors.vectors(&operands)?;
        if self.kernel.moved_additions.contains(&op) {
            let sum = balance::multiply_add(builder, op, &values)?;
            return Ok(vec![Lanes::Varying(sum)]);
        }
        for of in &mut types {
            *of = vectors.of(*of)?;
        }
        let results = self.apply(builder, op, &values, &types)?;
        Ok(results.into_iter().map(Lanes::Varying).collect())
    }

    fn apply(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        operands: &[Value<'f>],
        types: &[TypeRef<'f>],
    ) -> Result<Vec<Value<'f>>> {
        if self.is_watched && extremes::is_extreme(op) {
            return Ok(vec![extremes::bare(builder, op, operands)?]);
        }
        if let Some(floats) = convert_picked(builder, op, operands, types)? {
            return Ok(vec![floats]);
        }
        if let Some(result) = math::expand(builder, self.kernel.target, op, operands)? {
            return Ok(vec![result]);
        }
        let new = builder.remake(op).operands(operands).results(types);
        Ok(new.build()?.results().collect())
    }

    /// What a `memref.dim` gives.
    fn size(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
        if let Some(buffer) = self.kernel.member.buffer(op.operands()[0])
            && let Some(axis) = op.operands()[1].as_integer()
            && let Some(size) = buffer.sizes.get(axis as usize)
        {
            return self.kernel.symbols.compute(builder, size);
        }
        builder.index(0)
    }

    /// Fails unless `holds` in each active lane, with the numbers of the first in which it does not.
    fn assert(
        &self,
        vectors: &Vectors<'f>,
        assertion: Op<'f>,
        holds: Lanes<'f>,
        active: Option<Lanes<'f>>,
    ) -> Result<()> {
        let fails = self.within(active, self.opposite(holds)?)?;
        // A test that is made outside the kernel does not bring its sides.
        let is_known =
            |side: &_| self.values.contains_key(side) || self.kernel.captures.contains_key(side);
        let mut evidence = Evidence::of(assertion);
        evidence.take_if(|found| !found.comparisons.as_flattened().iter().all(is_known));
        let message = message_of(assertion);
        let fail = |builder: &Builder<'f>, has_failed| {
            if has_failed {
                if let Some(evidence) = &evidence {
                    let vectors = self.kernel.vectors(builder);
                    let first = |side| vectors.first(fails, self.look_up(side));
                    let [left, right] = evidence.sides(builder, first)?;
                    let holds = builder.compare_integers(evidence.predicate, left, right)?;
                    builder.assert(holds, &message)?;
                }
                // This tells LLVM that the branch never comes back.
                builder.assert(builder.truth(false)?, &message)?;
            }
            Ok(Vec::new())
        };
        vectors.builder.if_else(vectors.any(fails)?, &[], fail)?;
        Ok(())
    }

    /// Where the element at `position` is in `memref`.
    fn offset(&self, memref: Value<'f>, position: &[Lanes<'f>]) -> Result<Lanes<'f>> {
        let (vectors, builder) = (&self.vectors, &self.vectors.builder);
        let buffer = self.kernel.member.buffer(memref);
        let steps = buffer.iter().flat_map(|buffer| &buffer.steps);
        let mut offset = Lanes::Uniform(builder.index(0)?);
        for (&index, step) in position.iter().zip(steps) {
            let scaled = match step.as_constant() {
                Some(1) => index,
                _ => vectors.scale(index, self.kernel.symbols.compute(builder, step)?)?,
            };
            offset = vectors.add(offset, scaled)?;
        }
        Ok(offset)
    }

    /// The load `op` of all the lanes, if the tile has windows that hold them.
    fn load_near(
        &self,
        op: Op<'f>,
        operands: &[Lanes<'f>],
        element: Element,
    ) -> Result<Option<Value<'f>>> {
        let (builder, body) = (&self.vectors.builder, self.kernel.member.generic.body);
        let Some(lookup) = self.kernel.lookup(op) else {
            return Ok(None);
        };
        let entry = body
            .arguments()
            .nth(lookup.table.into())
            .map(|it| self.look_up(it));
        let mut windows = self.windows.iter();
        let near =
            windows.find(|&&((each, positions), _)| each == lookup && Some(positions) == entry);
        let mut position = operands[1..].to_vec();
        position[lookup.axis] = Lanes::Uniform(builder.index(0)?);
        let Some((_, near)) = near.filter(|_| uniform(&position).is_some()) else {
            return Ok(None);
        };
        let start = self.offset(op.operands()[0], &position)?.value();
        let pointer = builder.offset(operands[0].value(), element, start)?;
        near.pick(&self.vectors, pointer, element).map(Some)
    }

    fn load(
        &self,
        op: Op<'f>,
        operands: &[Lanes<'f>],
        taken: Option<Lanes<'f>>,
        active: Option<Lanes<'f>>,
    ) -> Result<Lanes<'f>> {
        let (vectors, builder) = (&self.vectors, &self.vectors.builder);
        let (memref, pointer) = (op.operands()[0], operands[0].value());
        let element = lane_element(memref).unwrap_or(Element::I8);
        let offset = self.offset(memref, &operands[1..])?;
        let Some(active) = active else {
            return match self.load_near(op, operands, element)? {
                Some(loaded) => Ok(Lanes::Varying(loaded)),
                None => vectors.load(pointer, element, offset, None),
            };
        };
        if taken.is_none() || !matches!(offset, Lanes::Uniform(_)) {
            return vectors.load(pointer, element, offset, Some(vectors.vector(active)?));
        }
        // One element serves every lane, and may be out of range if none runs.
        let of = builder.element_type(element);
        let loaded = builder.if_else(vectors.any(active)?, &[of], |builder, runs| {
            if !runs {
                return Ok(vec![builder.constant(Constant::Integer(0), of)?]);
            }
            let vectors = self.kernel.vectors(builder);
            Ok(vec![vectors.load(pointer, element, offset, None)?.value()])
        })?;
        Ok(Lanes::Uniform(loaded[0]))
    }
}

/// Whether `op` is a division of integers whose divisor is not known to be safe.
pub fn may_trap(op: Op) -> bool {
    op.scalar().is_some_and(ScalarOp::is_division)
        && op.operands()[1]
            .as_integer()
            .is_none_or(|divisor| divisor < 1)
}
