//! The left side of an assignment introduces its indices, and says which element each point writes.

use super::{Binding, Resolver, Rest};
use crate::declaration::{Expression, Name, Reducer, Syntax};
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Function, Origin};

/// An index on the left.
#[derive(Clone, Copy)]
pub(super) struct LeftIndex {
    pub index: IndexId,
    pub origin: Origin,
    /// Whether it runs over a dimension that the target already has. If not, the reads give its range.
    pub spans_target: bool,
}

/// The indices on the left, in order of first use.
#[derive(Default)]
struct Left {
    /// `None` stands for those of `..`, which a read may still have to fix.
    indices: Vec<(Option<IndexId>, Origin, bool)>,
    is_scatter: bool,
}

impl Resolver<'_> {
    pub(super) fn assign(
        &mut self,
        target: &Name,
        subscripts: &[Expression],
        operator: Option<Function>,
        expression: &Expression,
    ) -> Result<()> {
        let mut writable = self.frame.writable.iter();
        let known = writable
            .find(|(name, _)| name.text == target.text)
            .map(|(_, tensor)| *tensor);
        if known.is_none() && self.frame.lookup(&target.text, true).is_some() {
            fail!(
                target.origin,
                "`{target}` is not an output, so it cannot be written; declare it as `Out<..>`, or choose a new name"
            );
        }
        if known.is_none() && operator.is_some() {
            fail!(
                target.origin,
                "`{target}` has no value to accumulate into; assign it with `=` first, or declare it, as in `let {target}: Tensor<T, N>;`"
            );
        }
        self.frame.target = known;
        let (indices, scattered, mut value) = self.nested(target.origin, |resolver| {
            let left = resolver.bind_left(target, known, subscripts)?;
            let mut scattered = None;
            if let Some(tensor) = known
                && left.is_scatter
            {
                let place = resolver.subscripted(tensor, target.origin, subscripts)?;
                scattered = Some(resolver.read_node(place));
            }
            if known.is_none() && reads_tensor(expression, &target.text) {
                resolver.start_recurrence(target, &left)?;
            }
            let value = resolver.value(expression)?;
            Ok((resolver.left_indices(left)?, scattered, value))
        })?;
        let roots = Vec::from_iter(scattered.into_iter().chain([value]));
        self.infer_target(&indices, &roots)?;
        let indices = Vec::from_iter(indices.iter().map(|left| left.index));
        let shape = Vec::from_iter(
            indices
                .iter()
                .map(|&index| self.formula.indices[index].extent.clone()),
        );
        let tensor = match (known, self.frame.target.take()) {
            (Some(tensor), _) => tensor,
            (None, Some(recurring)) => {
                self.formula.tensors[recurring].shape = shape;
                self.frame.bind(&target.text, Binding::Tensor(recurring));
                recurring
            }
            (None, None) => self.add_temporary(target, self.type_of(value), shape),
        };
        let place = scattered.unwrap_or_else(|| self.element_at(tensor, &indices, target.origin));
        if let Some(function) = operator {
            self.note_accumulation(tensor, function);
            let sides = [(place, target.origin), (value, expression.origin)];
            value = self.apply(function, &sides, target.origin)?;
        }
        let element = self.formula.tensors[tensor].element;
        self.types
            .unify(element, self.type_of(value), expression.origin)?;
        self.record(place, indices, value, scattered.is_some())
    }

    /// Assigns `value` to each element of `target`, which has a dimension for each of `indices`.
    pub(super) fn assign_whole(
        &mut self,
        target: TensorId,
        indices: Vec<IndexId>,
        value: NodeId,
    ) -> Result<()> {
        let place = self.element_at(target, &indices, Origin::default());
        self.record(place, indices, value, false)
    }

    /// The read of `tensor` at `indices`.
    pub(super) fn element_at(
        &mut self,
        tensor: TensorId,
        indices: &[IndexId],
        origin: Origin,
    ) -> NodeId {
        self.read_node(Read {
            tensor,
            subscripts: indices
                .iter()
                .map(|&index| self.formula.plain(index))
                .collect(),
            guard: Guard::Sizes,
            origins: vec![origin; indices.len()],
        })
    }

    fn is_value(&self, name: &str) -> bool {
        matches!(self.frame.lookup(name, false), Some(Binding::Value(_)))
    }

    fn bind_index(&mut self, name: &str, extent: Option<&Dimension>) -> IndexId {
        let index = match extent {
            Some(extent) => self.index(name, extent.clone()),
            None => self.open_index(name),
        };
        let node = self.quantity(Quantity::index(index));
        self.frame.bind(name, Binding::Value(node));
        index
    }

    fn bind_left(
        &mut self,
        target: &Name,
        tensor: Option<TensorId>,
        subscripts: &[Expression],
    ) -> Result<Left> {
        let mut spread = None;
        if let Some(tensor) = tensor {
            spread = Some(self.spread(tensor, &target.text, subscripts, target.origin)?);
        }
        let dimensions = |position: usize| Some(&spread.as_ref()?[position][..]);
        // An index that is a whole subscript anywhere runs over that dimension.
        let is_whole = |name: &str, subscript: &Expression| matches!(&*subscript.syntax, Syntax::Name(whole) if whole == name);
        let mut left = Left::default();
        self.frame.rest = Rest::Absent;
        for (position, subscript) in subscripts.iter().enumerate() {
            let (origin, spans) = (subscript.origin, tensor.is_some());
            match (&*subscript.syntax, dimensions(position)) {
                (Syntax::Rest, _) if !matches!(self.frame.rest, Rest::Absent) => {
                    fail!(origin, "`..` can stand only once among the subscripts")
                }
                (Syntax::Rest, covered) => {
                    self.frame.rest = match covered {
                        Some(covered) => Rest::Indices(self.rest_indices(covered)),
                        None => Rest::Open,
                    };
                    left.indices.push((None, origin, spans));
                }
                (Syntax::Name(name), covered) if !self.is_value(name) => {
                    let index = self.bind_index(name, covered.and_then(<[_]>::first));
                    left.indices.push((Some(index), origin, spans));
                }
                (Syntax::Integer(0), Some([only])) if *only == Dimension::Size(1.into()) => {
                    left.indices
                        .push((Some(self.index("0", only.clone())), origin, spans));
                }
                (_, None) => fail!(
                    origin,
                    "nothing gives `{target}` its sizes, since this is not a new index; declare it first, as in `let {target}: Tensor<T, N>;`"
                ),
                _ => {
                    left.is_scatter = true;
                    let mut names = Vec::new();
                    self.new_names(subscript, &mut Vec::new(), &mut names);
                    for (name, origin) in names {
                        let whole = subscripts.iter().position(|each| is_whole(name, each));
                        let extent = whole.and_then(dimensions).and_then(<[_]>::first);
                        left.indices.push((
                            Some(self.bind_index(name, extent)),
                            origin,
                            extent.is_some(),
                        ));
                    }
                }
            }
        }
        Ok(left)
    }

    /// Adds to `names` those in `expression` that can only be new indices. `local` are bound inside it.
    fn new_names<'e>(
        &self,
        expression: &'e Expression,
        local: &mut Vec<&'e str>,
        names: &mut Vec<(&'e str, Origin)>,
    ) {
        let (outer, mut parts) = (local.len(), expression.syntax.parts());
        let is_bound = |part: &Expression| matches!(&*part.syntax, Syntax::Name(name) if self.frame.lookup(name, true).is_some());
        match &*expression.syntax {
            Syntax::Name(name) => {
                let is_free = matches!(
                    self.frame.lookup(name, false),
                    None | Some(Binding::Tensor(_))
                );
                let is_new =
                    !local.contains(&name.as_str()) && names.iter().all(|(other, _)| other != name);
                if is_free && is_new && !name.starts_with(char::is_uppercase) {
                    names.push((name, expression.origin));
                }
            }
            Syntax::Read(..)
            | Syntax::Get(..)
            | Syntax::Beyond(..)
            | Syntax::Lookup(..)
            | Syntax::Sort(_) => {
                if matches!(*parts[0].syntax, Syntax::Name(_)) {
                    parts.remove(0);
                }
            }
            Syntax::Call(_) => parts.retain(|part| !is_bound(part)),
            Syntax::Let(name, ..) => local.push(&name.text),
            Syntax::Reduce(reduction) => {
                local.extend(reduction.indices.iter().map(|name| name.text.as_str()));
                if let Reducer::Fold(_, accumulator) = &reduction.reducer {
                    local.push(&accumulator.text);
                }
            }
            _ => {}
        }
        for part in parts {
            self.new_names(part, local, names);
        }
        local.truncate(outer);
    }

    /// Makes a temporary before its first statement is resolved, since that reads it.
    fn start_recurrence(&mut self, target: &Name, left: &Left) -> Result<()> {
        let mut shape = Vec::new();
        for &(index, origin, _) in &left.indices {
            let Some(index) = index else {
                fail!(
                    origin,
                    "nothing fixes `..` before `{target}` is read; declare it first, as in `let {target}: Tensor<T, [B], N>;`"
                );
            };
            shape.push(self.formula.indices[index].extent.clone());
        }
        let element = self.types.open(None);
        self.frame.target = Some(self.add_temporary(target, element, shape));
        Ok(())
    }

    /// The indices on the left, now that `..` has its meaning.
    fn left_indices(&mut self, left: Left) -> Result<Vec<LeftIndex>> {
        let (rest, mut indices) = (std::mem::take(&mut self.frame.rest), Vec::new());
        for (index, origin, spans_target) in left.indices {
            let group = match (&index, &rest) {
                (Some(_), _) => index.as_slice(),
                (None, Rest::Indices(rest)) => rest,
                (None, _) => fail!(
                    origin,
                    "nothing fixes the dimensions of `..`; use it in a read on the right"
                ),
            };
            // A `..` takes its extents from a read, even where only the caller can give them.
            let spans_target = spans_target || index.is_none();
            indices.extend(group.iter().map(|&index| LeftIndex {
                index,
                origin,
                spans_target,
            }));
        }
        Ok(indices)
    }

    /// Notes what a compound assignment starts from, if it is the first to write `tensor`.
    fn note_accumulation(&mut self, tensor: TensorId, function: Function) {
        use Function::*;
        let contents = &mut self.formula.tensors[tensor].contents;
        if !self.written.contains(&tensor) && *contents == Contents::Ignored {
            *contents = match function {
                Add | Sub => Contents::Accumulated(Add),
                Mul | Div => Contents::Accumulated(Mul),
                And | Or | Xor | Max | Min | MaxUnsigned | MinUnsigned => {
                    Contents::Accumulated(function)
                }
                _ => Contents::Required,
            };
        }
    }

    fn record(
        &mut self,
        place: NodeId,
        indices: Vec<IndexId>,
        value: NodeId,
        is_scatter: bool,
    ) -> Result<()> {
        let NodeKind::Read(written) = self.formula.nodes[place].kind.clone() else {
            unreachable!("a place is a read");
        };
        let mut assignment = Assignment {
            target: written.tensor,
            indices,
            subscripts: written.subscripts.clone(),
            value,
            order: Order::default(),
        };
        let reads_old = self.order(&mut assignment, place)?;
        // In `y[[i + 0]]` the reads give `i` its range, which may not be that of `y`.
        let (formula, indices) = (&self.formula, &assignment.indices);
        let extents = indices.iter().map(|&index| &formula.indices[index].extent);
        let is_whole = formula.is_plain(indices, &assignment.subscripts)
            && (!is_scatter || extents.eq(&formula.tensors[written.tensor].shape));
        if !is_whole {
            self.require_writable(&assignment.indices, place)?;
        }
        for root in assignment.roots() {
            self.require_in_range(&assignment.indices, root, place)?;
        }
        let contents = &mut self.formula.tensors[written.tensor].contents;
        if self.written.insert(written.tensor) {
            if reads_old && is_whole {
                *contents = Contents::Required;
            } else if !is_whole && *contents == Contents::Ignored {
                *contents = Contents::Kept;
            }
        }
        self.formula.actions.push(Action::Assign(assignment));
        Ok(())
    }
}

/// Whether `expression` reads an element of something called `name`.
fn reads_tensor(expression: &Expression, name: &str) -> bool {
    let mut pending = vec![expression];
    while let Some(expression) = pending.pop() {
        if let Syntax::Read(base, _) | Syntax::Get(base, ..) | Syntax::Beyond(_, base, _) =
            &*expression.syntax
            && matches!(&*base.syntax, Syntax::Name(read) if read == name)
        {
            return true;
        }
        pending.extend(expression.syntax.parts());
    }
    false
}
