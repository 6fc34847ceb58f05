//! Frees each buffer after its last use.
//!
//! A block owns what it allocates, and what is handed to it. It frees each such buffer, or hands it on
//! through its terminator. Where that is decided only as the code runs, an `i1` goes along with the
//! memref. A buffer has one owner at a time. One that goes where [`Aliases`] cannot follow has none.
//!
//! MLIR's own pass takes no loop of `cf` branches, and copies a memref that a function returns.

mod ownership;
mod reach;

use crate::aliasing::aliases::Aliases;
use crate::aliasing::overlap::root;
use crate::stock::control::blocks::{Stretch, pass_as_arguments};
use crate::stock::control::{callees_first, extend};
use crate::stock::layouts::row_major_copy;
use crate::stock::ops::{callee, cast, function_type, is_defined_function, ops_named};
use crate::workarounds::Boundaries;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::model::Element;
use opsmith_builder::{Builder, Op, Result, Value};
use ownership::{Exit, Owned, Owner};
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether the taker of a result owns it.
#[derive(Clone, Copy, PartialEq)]
enum Handing {
    Never,
    Always,
    /// One more result says so. Those follow the others, in order.
    Flagged,
}

impl Handing {
    fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::Never }
    }
}

struct Lifetimes<'a, 'f> {
    module: &'a Builder<'f>,
    aliases: Aliases<'f>,
    functions: FxHashMap<String, Vec<Handing>>,
    /// The ops that free buffers or compare them, which are no uses.
    added: FxHashSet<Op<'f>>,
}

/// The caller of a public function owns each result that was a tensor.
pub fn free_buffers(module: &Builder, boundaries: &Boundaries) -> Result<()> {
    let constants = ops_named(module, "func.constant")?.into_iter();
    let values = FxHashSet::from_iter(constants.filter_map(|op| op.attribute("value")?.as_text()));
    let (ordered, recursive) = callees_first(module.block()?);
    let mut lifetimes = Lifetimes {
        module,
        aliases: Aliases::with_borrowers(module.block()?, &boundaries.borrowers),
        functions: FxHashMap::default(),
        added: FxHashSet::default(),
    };
    let mut functions = [&ordered[..], &recursive].concat();
    functions.retain(is_defined_function);
    // These keep their signatures, and may be called before they are visited.
    for function in &functions {
        let name = function.symbol().unwrap_or_default();
        if function.is_public_function() || values.contains(&name) || recursive.contains(function) {
            let tensors = boundaries.tensor_results.get(&*name).into_iter().flatten();
            let handings = tensors.map(|&was_tensor| Handing::Always.only_if(was_tensor));
            lifetimes.functions.insert(name.into(), handings.collect());
        }
    }
    for function in functions {
        lifetimes.function(function)?;
    }
    Ok(())
}

impl<'f> Lifetimes<'_, 'f> {
    fn function(&mut self, function: Op<'f>) -> Result<()> {
        let name = function.symbol().unwrap_or_default().into_owned();
        let promised = self.functions.get(&name).cloned();
        let exits = self.region(function, 0, Vec::new())?;
        if let Some(promised) = promised {
            for exit in &exits {
                self.keep_promise(exit, &promised)?;
            }
            return Ok(());
        }
        let handings = self.hand_on(&exits)?;
        let (inputs, mut results) = function_type(function);
        let flags = self.flag_types(&handings);
        if !flags.is_empty() {
            let module = self.module;
            results.extend(flags);
            let of = module.type_attribute(module.function_type(&inputs, &results));
            module.set_attribute(function, "function_type", of)?;
            if let Some(mut listed) = function.attribute("res_attrs").and_then(Attribute::as_list) {
                listed.resize(results.len(), module.dictionary_attribute(&[]));
                module.set_attribute(function, "res_attrs", module.list_attribute(&listed))?;
            }
        }
        self.functions.insert(name, handings);
        Ok(())
    }

    /// An `i1` for each of `handings` that is flagged.
    fn flag_types(&self, handings: &[Handing]) -> Vec<TypeRef<'f>> {
        let flagged = handings.iter().filter(|&&each| each == Handing::Flagged);
        vec![self.module.element_type(Element::Bool); flagged.count()]
    }

    /// Copies each result that the caller will own, unless it is the function's to give.
    fn keep_promise(&mut self, exit: &Exit<'f>, promised: &[Handing]) -> Result<()> {
        let builder = self.module.at(exit.first_free);
        for (position, result) in exit.op.operands().into_iter().enumerate() {
            let copy = |builder: &Builder<'f>| {
                let copy = row_major_copy(builder, result)?;
                cast(builder, "memref.cast", copy, result.type_ref())
            };
            let own = match exit.owned[position] {
                _ if promised.get(position) != Some(&Handing::Always) => continue,
                Owned::Always => continue,
                Owned::Never => copy(&builder)?,
                Owned::If(is_owned) => {
                    builder.if_else(is_owned, &[result.type_ref()], |inside, is_owned| {
                        Ok(vec![if is_owned { result } else { copy(inside)? }])
                    })?[0]
                }
            };
            builder.set_operand(exit.op, position, own)?;
        }
        Ok(())
    }

    /// Decides how the operands of `exits` are handed on, and has them pass the flags that this takes.
    fn hand_on(&self, exits: &[Exit<'f>]) -> Result<Vec<Handing>> {
        let count = exits.first().map_or(0, |exit| exit.owned.len());
        let handing = |position: usize| {
            let all = |wanted| exits.iter().all(|exit| exit.owned[position] == wanted);
            match (all(Owned::Never), all(Owned::Always)) {
                (true, _) => Handing::Never,
                (_, true) => Handing::Always,
                _ => Handing::Flagged,
            }
        };
        let handings: Vec<_> = (0..count).map(handing).collect();
        for exit in exits {
            exit.pass_flags(self.module, |position| {
                handings[position] == Handing::Flagged
            })?;
        }
        Ok(handings)
    }

    /// Gives `op` a result for each flag, and returns what it makes its block own.
    fn take_results(
        &self,
        op: Op<'f>,
        starts: &[Value<'f>],
        handings: &[Handing],
    ) -> Result<Vec<Owner<'f>>> {
        let own = op.results().len();
        let op = extend(self.module, op, starts, &self.flag_types(handings))?;
        let mut flags = op.results().skip(own);
        let owner = |(buffer, handing): (_, &Handing)| {
            let owned = match handing {
                Handing::Never => return None,
                Handing::Always => Owned::Always,
                Handing::Flagged => Owned::If(flags.next()?),
            };
            Some(Owner { buffer, owned })
        };
        Ok(op.results().zip(handings).filter_map(owner).collect())
    }

    /// Frees the buffers of a region, whose first block also owns `given`. Returns the ways out of it.
    fn region(
        &mut self,
        op: Op<'f>,
        region: usize,
        given: Vec<Owner<'f>>,
    ) -> Result<Vec<Exit<'f>>> {
        let known = Stretch::all(self.module, op, region)?;
        let hands_on = known.as_ref().is_some_and(|stretches| stretches.len() > 1);
        let stretches = known.unwrap_or_else(|| Stretch::each_block(op, region));
        if hands_on {
            pass_as_arguments(self.module, &stretches, |value| {
                may_be_owned(value, stretches[0].block)
            })?;
        }
        let (mut given, mut leaving) = (Some(given), Vec::new());
        for stretch in &stretches {
            let mut owners = match given.take() {
                Some(given) => given,
                None if hands_on => self.flag_arguments(stretch.block)?,
                None => Vec::new(),
            };
            for op in Vec::from_iter(stretch.block.ops()) {
                owners.extend(self.op(op)?);
            }
            let mut exits = stretch.exits();
            exits.retain(|exit| hands_on || exit.successors().next().is_none());
            for exit in self.free(stretch, &exits, owners)? {
                match exit.op.name() {
                    "cf.br" => exit.flag_memrefs(self.module)?,
                    _ => leaving.push(exit),
                }
            }
        }
        Ok(leaving)
    }

    /// Visits the regions of `op`, and returns the buffers that it makes its block own.
    fn op(&mut self, op: Op<'f>) -> Result<Vec<Owner<'f>>> {
        match op.name() {
            "memref.alloc" => Ok(vec![Owner {
                buffer: op.result()?,
                owned: Owned::Always,
            }]),
            "func.call" => {
                let handings = callee(op).and_then(|name| self.functions.get(&*name));
                self.take_results(op, &[], handings.map_or(&[], Vec::as_slice))
            }
            "scf.for" | "scf.while" if carries_new_buffers(op) => self.carry(op),
            name => {
                let mut exits = Vec::new();
                for region in 0..op.region_count() {
                    exits.extend(self.region(op, region, Vec::new())?);
                }
                match name {
                    "scf.if" | "scf.index_switch" | "scf.execute_region" => {
                        self.take_results(op, &[], &self.hand_on(&exits)?)
                    }
                    _ => Ok(Vec::new()),
                }
            }
        }
    }

    /// Has a loop carry a flag for each memref. What it starts from stays with the block around it.
    fn carry(&mut self, op: Op<'f>) -> Result<Vec<Owner<'f>>> {
        let is_memref = |value: &Value| value.type_ref().is_memref();
        for region in 0..op.region_count() {
            let body = op.body(region);
            let owners = body.map(|body| self.flag_arguments(body)).transpose()?;
            for exit in self.region(op, region, owners.unwrap_or_default())? {
                exit.flag_memrefs(self.module)?;
            }
        }
        let unowned = self.module.at(op).truth(false)?;
        let starts = vec![unowned; op.operands().into_iter().filter(is_memref).count()];
        let handing = |result| Handing::Flagged.only_if(is_memref(&result));
        self.take_results(op, &starts, &Vec::from_iter(op.results().map(handing)))
    }

    /// Gives `block` one more argument for each memref, which says whether the block owns it.
    fn flag_arguments(&self, block: Block<'f>) -> Result<Vec<Owner<'f>>> {
        let (flag, mut owners) = (self.module.element_type(Element::Bool), Vec::new());
        for buffer in Vec::from_iter(block.arguments()) {
            if buffer.type_ref().is_memref() {
                let owned = Owned::If(self.module.add_argument(block, flag)?);
                owners.push(Owner { buffer, owned });
            }
        }
        Ok(owners)
    }
}

/// Whether a round of the loop may pass on a memref that it has made.
fn carries_new_buffers(op: Op) -> bool {
    let passed = op.blocks().filter_map(Block::last).flat_map(Op::operands);
    passed
        .filter(|value| value.type_ref().is_memref())
        .filter_map(|memref| root(memref).definition())
        .any(|maker| maker.parent() == Some(op))
}

fn may_be_owned<'f>(value: Value<'f>, entry: Block<'f>) -> bool {
    let is_lent = match root(value).definition() {
        Some(maker) => maker.name() == "memref.get_global",
        None => root(value).block() == Some(entry),
    };
    value.type_ref().is_memref() && !is_lent
}
