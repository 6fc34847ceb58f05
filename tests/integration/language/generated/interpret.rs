//! Computes a generated formula straight from its syntax. It knows no order for a recurrence: an
//! element is computed when it is first read.

use super::super::borders::{clamped, mirrored, wrapped};
use super::arithmetic::Arithmetic;
use super::generate::dimension_of;
use opsmith::model::Declaration;
use opsmith::model::Function;
use opsmith::model::declaration::{
    Border, Expression, Name, Reducer, Reduction, Statement, Syntax,
};
use opsmith::ndarray::{ArrayD, Axis, Dimension, indices};
use std::collections::HashMap;

/// The scalars in scope, innermost last. A tuple has an entry for each field.
type Scope = Vec<(String, i64)>;

/// A statement that writes each element of its target once.
struct Recurrence<'d> {
    target: &'d str,
    indices: Vec<String>,
    operator: Option<Function>,
    value: &'d Expression,
    finished: HashMap<Vec<usize>, i64>,
    /// The elements that are being computed, innermost last.
    open: Vec<Vec<usize>>,
}

pub struct Machine<'d> {
    arithmetic: &'d Arithmetic,
    globals: Scope,
    tensors: HashMap<String, ArrayD<i64>>,
    recurrence: Option<Recurrence<'d>>,
}

fn text(name: &Expression) -> &str {
    match &*name.syntax {
        Syntax::Name(text) => text,
        other => unreachable!("{other:?} is no name"),
    }
}

fn with_pair(scope: &Scope, name: &Name, pair: [i64; 2]) -> Scope {
    let fields = [0, 1].map(|position| (format!("{name}.{position}"), pair[position]));
    [&scope[..], &fields].concat()
}

/// Adds the indices of `subscript` to `names`, in order of first use.
fn collect_indices(subscript: &Expression, names: &mut Vec<String>) {
    match &*subscript.syntax {
        Syntax::Name(name) if name.len() > 1 && !names.contains(name) => names.push(name.clone()),
        Syntax::Apply(_, _, parts) | Syntax::Read(_, parts) => {
            parts.iter().for_each(|part| collect_indices(part, names))
        }
        _ => {}
    }
}

impl<'d> Machine<'d> {
    pub fn new([m, n]: [usize; 2], arithmetic: &'d Arithmetic) -> Self {
        let globals = vec![("M".into(), m as i64), ("N".into(), n as i64)];
        Self {
            arithmetic,
            globals,
            tensors: HashMap::new(),
            recurrence: None,
        }
    }

    pub fn shape(&mut self, sizes: &[Expression]) -> Vec<usize> {
        self.position(sizes, &self.globals.clone())
    }

    /// What `y` holds after the statements.
    pub fn run(
        mut self,
        declaration: &'d Declaration,
        tensors: [(&str, &ArrayD<i64>); 3],
        s: i64,
    ) -> ArrayD<i64> {
        self.tensors
            .extend(tensors.map(|(name, tensor)| (name.into(), tensor.clone())));
        self.globals.push(("s".into(), s));
        let mut declared = None;
        for statement in &declaration.statements {
            match statement {
                Statement::Temporary(temporary) => declared = Some(self.shape(&temporary.shape)),
                Statement::Let(name, sorted) => {
                    let sorted = self.sorted(sorted);
                    self.tensors.insert(name.text.clone(), sorted);
                }
                Statement::Assign {
                    target,
                    indices,
                    operator,
                    value,
                } => {
                    if let Some(shape) = declared.take() {
                        self.tensors.insert(
                            target.text.clone(),
                            ArrayD::from_elem(shape, self.arithmetic.identity(*operator)),
                        );
                    }
                    self.assign(&target.text, indices, *operator, value);
                }
            }
        }
        self.tensors["y"].clone()
    }

    fn sorted(&mut self, field: &Expression) -> ArrayD<i64> {
        let Syntax::Field(pair, position) = &*field.syntax else {
            unreachable!("a `let` takes one result of a sort")
        };
        let Syntax::Sort(sorting) = &*pair.syntax else {
            unreachable!("a `let` takes one result of a sort")
        };
        let mut tensor = self.tensors[text(&sorting.tensor)].clone();
        let axis = Axis(sorting.dimension as usize);
        for mut lane in tensor.lanes_mut(axis) {
            let mut pairs =
                Vec::from_iter(lane.iter().zip(0..).map(|(&value, place)| [value, place]));
            pairs.sort_by_key(|pair| {
                if sorting.descending {
                    !pair[0]
                } else {
                    pair[0]
                }
            });
            lane.iter_mut()
                .zip(pairs)
                .for_each(|(element, pair)| *element = pair[*position]);
        }
        if let Some(&count) = self.shape(sorting.count.as_slice()).first() {
            tensor.slice_axis_inplace(axis, (..count).into());
        }
        tensor
    }

    fn scope(&self, names: &[String], point: &[usize]) -> Scope {
        let own = names
            .iter()
            .cloned()
            .zip(point.iter().map(|&value| value as i64));
        self.globals.iter().cloned().chain(own).collect()
    }

    fn assign(
        &mut self,
        target: &'d str,
        subscripts: &[Expression],
        operator: Option<Function>,
        value: &'d Expression,
    ) {
        let mut names = Vec::new();
        subscripts
            .iter()
            .for_each(|subscript| collect_indices(subscript, &mut names));
        let is_index = |(subscript, name): (&Expression, _)| matches!(&*subscript.syntax, Syntax::Name(text) if text == name);
        if names.len() == subscripts.len() && subscripts.iter().zip(&names).all(is_index) {
            self.recurrence = Some(Recurrence {
                target,
                indices: names,
                operator,
                value,
                finished: HashMap::new(),
                open: Vec::new(),
            });
            let new = ArrayD::from_shape_fn(self.tensors[target].raw_dim(), |at| {
                self.element(target, at.slice())
            });
            self.tensors.insert(target.into(), new);
            self.recurrence = None;
            return;
        }
        let [m, n] = [0, 1].map(|position| self.globals[position].1 as usize);
        let extent = |name: &String| match dimension_of(name) {
            'm' => m,
            'n' => n,
            'k' => 3,
            _ => 2 * m + n + 2,
        };
        for point in indices(Vec::from_iter(names.iter().map(extent))) {
            let scope = self.scope(&names, point.slice());
            let (at, value) = (self.position(subscripts, &scope), self.value(value, &scope));
            let element = &mut self.tensors.get_mut(target).unwrap()[&at[..]];
            *element = self.arithmetic.assign(operator, *element, value);
        }
    }

    fn element(&mut self, tensor: &str, at: &[usize]) -> i64 {
        let old = self.tensors[tensor][at];
        let Some(recurrence) = self.recurrence.as_mut().filter(|own| own.target == tensor) else {
            return old;
        };
        if let Some(&value) = recurrence.finished.get(at) {
            return value;
        }
        assert!(
            !recurrence.open.contains(&at.into()),
            "{tensor}{at:?} needs itself"
        );
        recurrence.open.push(at.into());
        let (names, operator, value) = (
            recurrence.indices.clone(),
            recurrence.operator,
            recurrence.value,
        );
        let value = self.value(value, &self.scope(&names, at));
        let value = self.arithmetic.assign(operator, old, value);
        let recurrence = self.recurrence.as_mut().unwrap();
        recurrence
            .finished
            .insert(recurrence.open.pop().unwrap(), value);
        value
    }

    fn position(&mut self, subscripts: &[Expression], scope: &Scope) -> Vec<usize> {
        subscripts
            .iter()
            .map(|subscript| self.value(subscript, scope) as usize)
            .collect()
    }

    fn value(&mut self, expression: &Expression, scope: &Scope) -> i64 {
        let look_up = |name: &str| scope.iter().rfind(|(other, _)| other == name).unwrap().1;
        match &*expression.syntax {
            Syntax::Integer(number) => *number as i64,
            Syntax::Name(name) => look_up(name),
            Syntax::Apply(function, _, parts) => {
                let left = self.value(&parts[0], scope);
                let right = parts.get(1).map_or(0, |part| self.value(part, scope));
                self.arithmetic.apply(*function, left, right)
            }
            Syntax::Let(name, tuple, body) => {
                let pair = self.pair(tuple, scope);
                self.value(body, &with_pair(scope, name, pair))
            }
            Syntax::If(test, then, otherwise) => match self.value(test, scope) {
                0 => self.value(otherwise, scope),
                _ => self.value(then, scope),
            },
            Syntax::Read(tensor, subscripts) | Syntax::Get(tensor, subscripts, _) => {
                let at = self.position(subscripts, scope);
                match &*expression.syntax {
                    Syntax::Get(.., Some(padding))
                        if self.tensors[text(tensor)].get(&at[..]).is_none() =>
                    {
                        self.value(padding, scope)
                    }
                    _ => self.element(text(tensor), &at),
                }
            }
            Syntax::Beyond(border, tensor, subscripts) => {
                let bring_inside = match border {
                    Border::Clamped => clamped,
                    Border::Mirrored => mirrored,
                    Border::Wrapped => wrapped,
                };
                let at = self
                    .position(subscripts, scope)
                    .into_iter()
                    .zip(self.tensors[text(tensor)].shape());
                let at =
                    Vec::from_iter(at.map(|(position, &size)| bring_inside(position as i64, size)));
                self.element(text(tensor), &at)
            }
            Syntax::Lookup(table, subscripts) => {
                let at = self.position(subscripts, scope);
                let item = at
                    .into_iter()
                    .fold(table, |table, at| match &*table.syntax {
                        Syntax::List(items) => &items[at],
                        other => unreachable!("{other:?} is no table"),
                    });
                self.value(item, scope)
            }
            Syntax::Reduce(reduction) => self.reduce(reduction, scope)[0],
            Syntax::Field(tuple, position) => match &*tuple.syntax {
                Syntax::Reduce(reduction) => self.reduce(reduction, scope)[*position],
                _ => look_up(&format!("{}.{position}", text(tuple))),
            },
            other => unreachable!("{other:?} is not generated"),
        }
    }

    fn pair(&mut self, tuple: &Expression, scope: &Scope) -> [i64; 2] {
        match &*tuple.syntax {
            Syntax::Tuple(parts) => [0, 1].map(|position| self.value(&parts[position], scope)),
            Syntax::If(test, then, otherwise) => match self.value(test, scope) {
                0 => self.pair(otherwise, scope),
                _ => self.pair(then, scope),
            },
            other => unreachable!("{other:?} is no pair"),
        }
    }

    /// The result, and the second field if it is a fold.
    fn reduce(&mut self, reduction: &Reduction, scope: &Scope) -> [i64; 2] {
        let Reduction {
            reducer,
            ranges,
            indices,
            body,
        } = reduction;
        let range = self.value(&ranges[0].0, scope)..self.value(&ranges[0].1, scope);
        let mut state = match reducer {
            Reducer::Fold(start, _) => self.pair(start, scope),
            Reducer::With(function) => [self.arithmetic.identity(Some(*function)), 0],
            _ => [range.start, i64::MIN],
        };
        for index in range {
            let mut scope = scope.clone();
            scope.push((indices[0].text.clone(), index));
            state = match reducer {
                Reducer::Fold(_, name) => self.pair(body, &with_pair(&scope, name, state)),
                Reducer::With(function) => {
                    let term = self.value(body, &scope);
                    [self.arithmetic.apply(*function, state[0], term), 0]
                }
                _ => {
                    let value = self.arithmetic.wrap(self.value(body, &scope));
                    let is_least = matches!(reducer, Reducer::ArgMin);
                    let merit = if is_least { !value } else { value };
                    if merit > state[1] {
                        [index, merit]
                    } else {
                        state
                    }
                }
            };
        }
        state
    }
}
