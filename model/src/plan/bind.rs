//! Binds a formula's type variables, attributes, `[B]`s and sizes to what a call gives.

use super::empty::Risk;
use super::lockstep::Ring;
use super::repeat::Scope;
use super::{Array, Axis, Extent, Given, Plan, Signature};
use crate::declaration::{Attribute, Role};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::interface::OperandType;
use crate::quantity::solve;
use crate::quantity::{Quantity, Variable};
use crate::{AttributeKind, AttributeValue, Declaration, Element};
use std::collections::{BTreeMap, BTreeSet};

/// A formula with nothing left open, and the plan that is being made of it.
pub struct Planner<'a> {
    pub declaration: &'a Declaration,
    pub formula: &'a Formula,
    pub plan: Plan,
    generics: Vec<Element>,
    sizes: BTreeMap<usize, Quantity>,
    batches: BTreeMap<usize, Vec<Quantity>>,
    /// The inputs that give one value for the whole of their `[B]`.
    pub uniform: BTreeSet<TensorId>,
    /// What holds inside the loops that are open.
    pub scope: Scope,
    /// The temporaries of which only the latest steps exist.
    pub rings: BTreeMap<TensorId, Ring>,
    /// What can fail in the steps so far.
    pub risks: Vec<Risk>,
}

pub fn bind<'a>(
    declaration: &'a Declaration,
    formula: &'a Formula,
    signature: &Signature,
) -> Result<Planner<'a>> {
    if signature.operands.len() != declaration.operands.len()
        || signature.attributes.len() != declaration.attributes.len()
    {
        fail!("the signature does not list each operand and attribute once");
    }
    let attributes = declaration.attributes.iter().zip(&signature.attributes);
    let attributes = attributes
        .map(|(attribute, given)| bind_attribute(attribute, given.as_ref()))
        .collect::<Result<_>>()?;
    let mut planner = Planner {
        declaration,
        formula,
        plan: Plan {
            attributes,
            ..Plan::default()
        },
        generics: bind_generics(declaration, &signature.operands)?,
        sizes: BTreeMap::new(),
        batches: BTreeMap::new(),
        uniform: BTreeSet::new(),
        scope: Scope::default(),
        rings: BTreeMap::new(),
        risks: Vec::new(),
    };
    let equations = planner.bind_extents(&signature.operands)?;
    let inferred = planner.solve_sizes(&equations)?;
    planner.add_arrays(&signature.operands)?;
    planner.add_requirements(equations, &inferred);
    Ok(planner)
}

fn bind_attribute(attribute: &Attribute, given: Option<&AttributeValue>) -> Result<AttributeValue> {
    let Attribute {
        name,
        kind,
        default,
    } = attribute;
    match (given.or(default.as_ref()), kind) {
        (None, _) => fail!("the attribute `{name}` needs a value"),
        (Some(value), _) if kind.admits(value) => Ok(value.clone()),
        (Some(AttributeValue::Array(items)), AttributeKind::Array(_, length))
            if items.len() != *length =>
        {
            fail!(
                "the attribute `{name}` takes {}, but it is given {}",
                count(*length, "item"),
                items.len()
            )
        }
        _ => fail!("the attribute `{name}` needs a `{kind}`, and its value is not one"),
    }
}

fn bind_generics(declaration: &Declaration, operands: &[Given]) -> Result<Vec<Element>> {
    let mut typed: Vec<_> = declaration
        .operands
        .iter()
        .zip(operands)
        .filter_map(|(operand, given)| {
            Some((
                &operand.name,
                operand.element.as_ref()?,
                given.element?,
                given.signless,
            ))
        })
        .collect();
    // Operands that know their sign go first, so that the others follow them.
    typed.sort_by_key(|&(.., signless)| signless);
    let mut bound = BTreeMap::new();
    for (operand, variable, element, signless) in typed {
        let allowed = declaration.elements(&variable.text);
        let readings = if signless {
            [element.with_sign(true), element.with_sign(false)]
        } else {
            [element; 2]
        };
        let Some(&reading) = readings.iter().find(|&&reading| allowed.contains(reading)) else {
            fail!("`{operand}` needs {allowed}, but it has `{element}`")
        };
        let (earlier, other) = *bound.entry(&variable.text).or_insert((reading, operand));
        if !readings.contains(&earlier) {
            fail!("`{variable}` is `{earlier}` in `{other}` but `{element}` in `{operand}`");
        }
    }
    let element = |(name, _): &(crate::declaration::Name, _)| match bound.get(&name.text) {
        Some(&(element, _)) => Ok(element),
        None => fail!(
            "the type `{name}` cannot be inferred; pass the output with `.into(..)`, or give its type with `.result(..)`"
        ),
    };
    declaration.generics.iter().map(element).collect()
}

/// A declared size that is an expression, the extent that gives its value, and what to say if
/// the two differ.
type Equation = (Quantity, Quantity, String);

impl Planner<'_> {
    pub fn element(&self, slot: TypeSlot) -> Element {
        match self.formula.types[slot.0] {
            ElementType::Fixed(element) => element,
            ElementType::Generic(generic) => self.generics[generic],
            ElementType::PartOf(generic) => self.generics[generic].part(),
            ElementType::WideOf(generic) => self.generics[generic].wide(),
        }
    }

    /// `quantity` with the attributes, and the sizes that are known, filled in.
    pub fn lower(&self, quantity: &Quantity) -> Quantity {
        quantity.substitute(|variable| match variable {
            Variable::Size(size) => self.sizes.get(&size).cloned(),
            _ => AttributeValue::item(&self.plan.attributes, variable).map(Quantity::from),
        })
    }

    /// The sizes that a dimension of the formula stands for.
    pub fn sizes_of(&self, dimension: &Dimension) -> Vec<Quantity> {
        match dimension {
            Dimension::Size(size) => vec![self.lower(size)],
            Dimension::Batch(batch) => self.batches.get(batch).cloned().unwrap_or_default(),
        }
    }

    /// Notes which dimensions of which operands give each size. The first extents are the
    /// formula's own sizes, in the same order.
    fn bind_extents(&mut self, operands: &[Given]) -> Result<Vec<Equation>> {
        let formula = self.formula;
        let mut extents: Vec<_> = formula
            .sizes
            .iter()
            .map(|size| Extent {
                name: size.name.clone(),
                sources: Vec::new(),
            })
            .collect();
        let new_extent = |name: String, extents: &mut Vec<Extent>| {
            extents.push(Extent {
                name,
                sources: Vec::new(),
            });
            extents.len() - 1
        };
        let (mut equations, mut batches) = (Vec::new(), BTreeMap::new());
        for (operand, (tensor, given)) in formula.tensors.iter().zip(operands).enumerate() {
            let Some(axes) = &given.shape else { continue };
            let (name, port) = (
                &tensor.name,
                OperandType::of(self.declaration, &self.declaration.operands[operand]),
            );
            if axes.len() < port.rank || axes.len() > port.rank && !port.batched {
                let least = if port.batched { "at least " } else { "" };
                fail!(
                    "`{name}` needs {least}{}, but it has {}",
                    count(port.rank, "dimension"),
                    axes.len()
                );
            }
            if axes.is_empty() && self.declaration.operands[operand].broadcasts() {
                self.uniform.insert(operand);
                continue;
            }
            let mut owners = Vec::new();
            for dimension in &tensor.shape {
                match dimension {
                    Dimension::Batch(batch) => {
                        let (label, rank) = (&formula.batches[*batch], axes.len() - port.rank);
                        let (group, other) = batches.entry(*batch).or_insert_with(|| {
                            (
                                (0..rank)
                                    .map(|axis| {
                                        new_extent(format!("{label}[{axis}]"), &mut extents)
                                    })
                                    .collect::<Vec<_>>(),
                                name,
                            )
                        });
                        if group.len() != rank {
                            fail!(
                                "`[{label}]` is {} in `{other}` but {rank} in `{name}`",
                                count(group.len(), "dimension")
                            );
                        }
                        owners.extend_from_slice(group);
                    }
                    Dimension::Size(size) => match size.as_variable() {
                        Some(Variable::Size(size)) => owners.push(size),
                        _ => {
                            let (axis, text) = (owners.len(), formula.show(self.declaration, size));
                            let message = format!(
                                "dimension {axis} of `{name}` is not its declared size `{text}`"
                            );
                            owners.push(new_extent(text, &mut extents));
                            if axes[axis] != Axis::Inferred {
                                equations.push((self.lower(size), owners[axis], message));
                            }
                        }
                    },
                }
            }
            for (axis, owner) in owners
                .into_iter()
                .enumerate()
                .filter(|&(axis, _)| axes[axis] != Axis::Inferred)
            {
                extents[owner].sources.push((operand, axis));
            }
        }
        for tensor in self
            .uniform
            .iter()
            .map(|&operand| &formula.tensors[operand])
        {
            if let [Dimension::Batch(batch)] = tensor.shape[..] {
                batches.entry(batch).or_insert((Vec::new(), &tensor.name));
            }
        }
        let value = |extent: usize| {
            let size =
                |&(operand, axis): &(usize, usize)| match operands[operand].shape.as_ref()?[axis] {
                    Axis::Static(size) => Some(Quantity::from(size as i128)),
                    _ => None,
                };
            let sources = &extents[extent].sources;
            sources
                .iter()
                .find_map(size)
                .or_else(|| sources.first().map(|_| Quantity::size(extent)))
        };
        self.sizes = (0..formula.sizes.len())
            .filter_map(|size| Some((size, value(size)?)))
            .collect();
        let batch = |(&batch, (group, _)): (&usize, &(Vec<usize>, _))| {
            Some((
                batch,
                group
                    .iter()
                    .map(|&extent| value(extent))
                    .collect::<Option<_>>()?,
            ))
        };
        self.batches = batches.iter().filter_map(batch).collect();
        let equations = equations
            .into_iter()
            .filter_map(|(size, extent, message)| Some((size, value(extent)?, message)))
            .collect();
        self.plan.extents = extents;
        Ok(equations)
    }

    /// Gives every size a value. Returns those that were inferred from ranges.
    fn solve_sizes(&mut self, equations: &[Equation]) -> Result<BTreeSet<usize>> {
        let mut open: BTreeSet<_> = (0..self.formula.sizes.len())
            .filter(|size| !self.sizes.contains_key(size))
            .collect();
        let pairs: Vec<_> = equations
            .iter()
            .map(|(declared, actual, _)| (self.lower(declared), actual.clone()))
            .collect();
        self.sizes.extend(solve(&pairs, &open));
        open.retain(|size| !self.sizes.contains_key(size));
        let inferred = open.clone();
        while let Some(&first) = open.first() {
            let is_open = |variable: &Variable| matches!(variable, Variable::Size(size) if open.contains(size));
            let rule = |&size: &usize| {
                Some((
                    size,
                    self.formula.sizes[size]
                        .inferred
                        .as_ref()
                        .filter(|rule| !rule.variables().iter().any(is_open))?,
                ))
            };
            let Some((size, rule)) = open.iter().find_map(rule) else {
                let stuck = open
                    .iter()
                    .find(|&&size| self.formula.sizes[size].inferred.is_none());
                return uninferred(&self.formula.sizes[*stuck.unwrap_or(&first)].name);
            };
            self.sizes.insert(size, self.lower(rule));
            open.remove(&size);
        }
        Ok(inferred)
    }

    fn add_arrays(&mut self, operands: &[Given]) -> Result<()> {
        if let Some(batch) =
            (0..self.formula.batches.len()).find(|batch| !self.batches.contains_key(batch))
        {
            return uninferred(&format!("[{}]", self.formula.batches[batch]));
        }
        for (position, tensor) in self.formula.tensors.iter().enumerate() {
            let lent = operands
                .get(position)
                .and_then(|given| given.element)
                .filter(|_| tensor.role == Some(Role::Shape));
            let shape = tensor
                .shape
                .iter()
                .filter(|_| !self.uniform.contains(&position))
                .flat_map(|dimension| self.sizes_of(dimension))
                .collect();
            self.plan.arrays.push(Array {
                element: lent.unwrap_or_else(|| self.element(tensor.element)),
                shape,
            });
        }
        Ok(())
    }

    fn add_requirements(&mut self, equations: Vec<Equation>, inferred: &BTreeSet<usize>) {
        let formula = self.formula;
        let mut requirements = Vec::new();
        let declared = formula
            .tensors
            .iter()
            .flat_map(|tensor| &tensor.shape)
            .chain(formula.indices.iter().map(|index| &index.extent));
        let declared = declared.filter_map(|dimension| match dimension {
            Dimension::Size(size) => Some(size),
            Dimension::Batch(_) => None,
        });
        // Divisors come first, so that nothing is divided before its divisor is checked.
        for (size, value) in &self.sizes {
            for divisor in value.divisors() {
                let message = format!(
                    "`{}` cannot be inferred, since a stride or a size that scales it is not positive",
                    formula.sizes[*size].name
                );
                requirements.push(Requirement::new(
                    1.into(),
                    Relation::AtMost,
                    divisor.clone(),
                    message,
                ));
            }
        }
        for size in declared.clone() {
            for divisor in size.divisors() {
                let message = format!(
                    "a size is divided by `{}`, which is not positive",
                    formula.show(self.declaration, divisor)
                );
                requirements.push(Requirement::new(
                    1.into(),
                    Relation::AtMost,
                    self.lower(divisor),
                    message,
                ));
            }
        }
        let derived = self.sizes.keys().map(|&size| Quantity::size(size));
        for size in derived.chain(declared.cloned()) {
            let message = format!(
                "the size `{}` is negative",
                formula.show(self.declaration, &size)
            );
            requirements.push(Requirement::new(
                0.into(),
                Relation::AtMost,
                self.lower(&size),
                message,
            ));
        }
        requirements.extend(equations.into_iter().map(|(declared, actual, message)| {
            Requirement::equal(actual, self.lower(&declared), message)
        }));
        let needed = formula.requirements.iter().filter(|requirement| {
            requirement
                .implied_by
                .is_none_or(|size| !inferred.contains(&size))
        });
        requirements
            .extend(needed.map(|requirement| requirement.map(|quantity| self.lower(quantity))));
        let mut seen = BTreeSet::new();
        requirements.retain(|requirement| {
            let key = (
                requirement.left.clone(),
                requirement.right.clone(),
                requirement.unless_empty.clone(),
                requirement.relation == Relation::Equal,
            );
            requirement.verdict() != Some(true) && seen.insert(key)
        });
        self.plan.requirements = requirements;
    }
}

fn uninferred<T>(size: &str) -> Result<T> {
    fail!(
        "the size `{size}` cannot be inferred; pass the output with `.into(..)`, or give its type with `.result(..)`"
    )
}
