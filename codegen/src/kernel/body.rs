//! Runs the scalar body on vectors. A branch becomes a mask, and a load a masked load or a gather.

use super::lanes::{Lanes, Vectors, uniform};
use super::nest::lane_element;
use super::{Kernel, balance, math};
use crate::abi::fault::{Evidence, message_of};
use opsmith_builder::ir::Block;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Op, Result, Value};
use rustc_hash::FxHashMap;

/// What the cells of one tile have computed so far, so that a row or a column is computed once.
pub type Shared<'f> =
    FxHashMap<(Op<'f>, Vec<Lanes<'f>>, Option<Lanes<'f>>, Option<Value<'f>>), Vec<Lanes<'f>>>;

/// The body at one vector of points.
pub struct Cell<'a, 'f> {
    pub kernel: &'a Kernel<'a, 'f>,
    pub vectors: Vectors<'f>,
    /// The index of each loop that the body counts.
    pub indices: FxHashMap<usize, Lanes<'f>>,
    /// The lanes that are inside the loop. At least one is.
    pub tail: Option<Value<'f>>,
    pub values: FxHashMap<Value<'f>, Lanes<'f>>,
    pub shared: &'a mut Shared<'f>,
}

impl<'f> Cell<'_, 'f> {
    fn look_up(&self, value: Value<'f>) -> Lanes<'f> {
        self.values
            .get(&value)
            .copied()
            .unwrap_or_else(|| Lanes::Uniform(self.kernel.captures[&value]))
    }

    /// Runs `block` in the lanes where `taken` holds, and returns what it yields.
    pub fn run(&mut self, block: Block<'f>, taken: Option<Lanes<'f>>) -> Result<Vec<Lanes<'f>>> {
        for op in block.ops() {
            let operands: Vec<_> = op
                .operands()
                .into_iter()
                .map(|operand| self.look_up(operand))
                .collect();
            let results = match op.loop_index() {
                _ if op.is_terminator() => return Ok(operands),
                Some(index) => vec![self.indices[&index]],
                None if op.name() == "scf.if" => self.branch(op, operands[0], taken)?,
                None => {
                    let tail = self
                        .tail
                        .filter(|_| taken.is_some() || uniform(&operands).is_none());
                    let key = (op, operands, taken, tail);
                    match self.shared.get(&key) {
                        Some(results) => results.clone(),
                        None => self
                            .compute(op, &key.1, taken)
                            .inspect(|results| _ = self.shared.insert(key, results.clone()))?,
                    }
                }
            };
            self.values.extend(op.results().zip(results));
        }
        Ok(Vec::new())
    }

    fn boolean(&self, value: bool) -> Result<Lanes<'f>> {
        let builder = &self.vectors.builder;
        builder
            .constant(
                Constant::Integer(value.into()),
                builder.element_type(Element::Bool),
            )
            .map(Lanes::Uniform)
    }

    /// The lanes that run. Masks are joined with selects, which ignore poison in the other lanes.
    fn active(&self, taken: Option<Lanes<'f>>) -> Result<Option<Lanes<'f>>> {
        match (self.tail.map(Lanes::Varying), taken) {
            (Some(tail), Some(taken)) => self
                .vectors
                .select(tail, taken, self.boolean(false)?)
                .map(Some),
            (tail, taken) => Ok(tail.or(taken)),
        }
    }

    fn branch(
        &mut self,
        op: Op<'f>,
        condition: Lanes<'f>,
        taken: Option<Lanes<'f>>,
    ) -> Result<Vec<Lanes<'f>>> {
        let (vectors, never) = (self.vectors, self.boolean(false)?);
        let opposite = vectors.select(condition, never, self.boolean(true)?)?;
        let mut sides = Vec::new();
        for (block, test) in op.blocks().zip([condition, opposite]) {
            sides.push(self.run(
                block,
                Some(taken.map_or(Ok(test), |taken| vectors.select(taken, test, never))?),
            )?);
        }
        let pairs = sides[0].iter().zip(sides.get(1).into_iter().flatten());
        pairs
            .map(|(&then, &otherwise)| vectors.select(condition, then, otherwise))
            .collect()
    }

    fn compute(
        &self,
        op: Op<'f>,
        operands: &[Lanes<'f>],
        taken: Option<Lanes<'f>>,
    ) -> Result<Vec<Lanes<'f>>> {
        let (vectors, mut operands) = (
            Vectors {
                builder: self.vectors.builder.located(op.location()),
                ..self.vectors
            },
            operands.to_vec(),
        );
        let builder = &vectors.builder;
        // The tail has a lane that runs, so it cannot make a uniform op unsafe.
        let active = if taken.is_none() && uniform(&operands).is_some() {
            None
        } else {
            self.active(taken)?
        };
        match (op.name(), &operands[..]) {
            ("memref.load", _) => return Ok(vec![self.load(op, &operands, taken, active)?]),
            ("memref.dim", _) => {
                let size = self
                    .kernel
                    .nest
                    .buffer(op.operands()[0])
                    .zip(op.operands()[1].as_integer())
                    .and_then(|(buffer, axis)| buffer.sizes.get(axis as usize));
                return Ok(vec![Lanes::Uniform(
                    self.kernel
                        .symbols
                        .compute(builder, &size.cloned().unwrap_or_default())?,
                )]);
            }
            ("cf.assert", &[holds]) => {
                self.assert(&vectors, op, holds, active)?;
                return Ok(Vec::new());
            }
            ("arith.addi", &[left, right])
                if [left, right]
                    .iter()
                    .any(|side| matches!(side, Lanes::Consecutive(_))) =>
            {
                return Ok(vec![vectors.add(left, right)?]);
            }
            ("arith.subi", &[Lanes::Consecutive(first), Lanes::Uniform(less)]) => {
                return Ok(vec![Lanes::Consecutive(
                    builder.apply(ScalarOp::SubI, &[first, less])?,
                )]);
            }
            (name, &[_, divisor])
                if let Some(active) = active
                    && is_division(name)
                    && op.operands()[1]
                        .as_integer()
                        .is_none_or(|divisor| divisor < 1) =>
            {
                let one = builder.constant(Constant::Integer(1), op.operands()[1].type_ref())?;
                operands[1] = vectors.select(active, divisor, Lanes::Uniform(one))?;
            }
            _ => {}
        }
        let scalars = uniform(&operands);
        let is_uniform = scalars.is_some();
        let values = scalars.map_or_else(
            || {
                operands
                    .iter()
                    .map(|&lanes| vectors.vector(lanes))
                    .collect()
            },
            Ok,
        )?;
        let wrap = if is_uniform {
            Lanes::Uniform
        } else {
            Lanes::Varying
        };
        if !is_uniform && self.kernel.moved_additions.contains(&op) {
            return Ok(vec![wrap(balance::multiply_add(builder, op, &values)?)]);
        }
        if let Some(result) = math::expand(builder, self.kernel.target, op, &values)? {
            return Ok(vec![wrap(result)]);
        }
        let types = op.results().map(|result| {
            if is_uniform {
                Ok(result.type_ref())
            } else {
                vectors.of(result.type_ref())
            }
        });
        let new = builder
            .remake(op)
            .operands(&values)
            .results(&types.collect::<Result<Vec<_>>>()?);

        Ok(new.build()?.results().map(wrap).collect())
    }

    /// Fails unless `holds` in each active lane, with the numbers of the first in which it does not.
    fn assert(
        &self,
        vectors: &Vectors<'f>,
        assertion: Op<'f>,
        holds: Lanes<'f>,
        active: Option<Lanes<'f>>,
    ) -> Result<()> {
        let (never, always) = (self.boolean(false)?, self.boolean(true)?);
        let fails = vectors.select(holds, never, always)?;
        let fails = vectors.select(active.unwrap_or(always), fails, never)?;
        // A test that is made outside the kernel does not bring its sides.
        let is_known =
            |side| self.values.contains_key(side) || self.kernel.captures.contains_key(side);
        let evidence = Evidence::of(assertion);
        let evidence = evidence
            .as_ref()
            .filter(|found| found.comparisons.as_flattened().iter().all(is_known));
        let message = message_of(assertion);
        vectors
            .builder
            .if_else(vectors.any(fails)?, &[], |&builder, has_failed| {
                if has_failed {
                    if let Some(evidence) = evidence {
                        let vectors = Vectors {
                            builder,
                            ..*vectors
                        };
                        let first = |side| vectors.first(fails, self.look_up(side));
                        let [left, right] = evidence.sides(&builder, first)?;
                        builder.assert(
                            builder.compare_integers(evidence.predicate, left, right)?,
                            &message,
                        )?;
                    }
                    // This tells LLVM that the branch never comes back.
                    builder.assert(builder.truth(false)?, &message)?;
                }
                Ok(Vec::new())
            })?;
        Ok(())
    }

    fn load(
        &self,
        op: Op<'f>,
        operands: &[Lanes<'f>],
        taken: Option<Lanes<'f>>,
        active: Option<Lanes<'f>>,
    ) -> Result<Lanes<'f>> {
        let (vectors, memref) = (&self.vectors, op.operands()[0]);
        let (builder, pointer, element) = (
            &vectors.builder,
            operands[0].value(),
            lane_element(memref).unwrap_or(Element::I8),
        );
        let mut offset = Lanes::Uniform(builder.index(0)?);
        for (&index, step) in operands[1..].iter().zip(
            self.kernel
                .nest
                .buffer(memref)
                .iter()
                .flat_map(|buffer| &buffer.steps),
        ) {
            let scaled = match step.as_constant() {
                Some(1) => index,
                _ => vectors.map(
                    &[
                        index,
                        Lanes::Uniform(self.kernel.symbols.compute(builder, step)?),
                    ],
                    |factors| builder.apply(ScalarOp::MulI, factors),
                )?,
            };
            offset = vectors.add(offset, scaled)?;
        }
        let (Lanes::Uniform(_), Some(active)) = (offset, active.filter(|_| taken.is_some())) else {
            return vectors.load(
                pointer,
                element,
                offset,
                active.map(|active| vectors.vector(active)).transpose()?,
            );
        };
        let of = builder.element_type(element);
        let loaded = builder.if_else(vectors.any(active)?, &[of], |builder, runs| match runs {
            true => Ok(vec![
                Vectors {
                    builder: *builder,
                    ..*vectors
                }
                .load(pointer, element, offset, None)?
                .value(),
            ]),
            false => Ok(vec![builder.constant(Constant::Integer(0), of)?]),
        });
        Ok(Lanes::Uniform(loaded?[0]))
    }
}

/// Whether the op traps on a divisor of zero.
fn is_division(name: &str) -> bool {
    ["divsi", "divui", "remsi", "remui"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}
