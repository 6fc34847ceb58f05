//! Reads IR into a graph of flows, and adds each change of the IR to it. A value that no interface
//! accounts for may come from anywhere, and such an operand may be used in any way.

use super::Change;
use super::graph::{Graph, News, Node};
use super::interfaces::{self, Edge, Trusted};
use crate::ir::session::Session;
use crate::ir::{Block, Op, TypeRef, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// A function whose calls can be followed.
struct Function<'f> {
    op: Op<'f>,
    body: Block<'f>,
    results: Vec<TypeRef<'f>>,
}

pub struct Reader<'f> {
    pub graph: Graph<'f>,
    /// Whether the IR has verified. If not, no interface is asked.
    is_valid: bool,
    known: FxHashSet<Op<'f>>,
    /// The operands that go along an edge that cannot be followed.
    also_used: FxHashSet<(Op<'f>, usize)>,
    /// By symbol table and name.
    functions: FxHashMap<(Op<'f>, String), Function<'f>>,
    /// The result types of each of those.
    returns: FxHashMap<Op<'f>, Vec<TypeRef<'f>>>,
    /// The functions of which all callers are known, and their names.
    closed: FxHashSet<Op<'f>>,
    closed_names: FxHashSet<String>,
}

fn types<'f>(values: impl IntoIterator<Item = Value<'f>>) -> Vec<TypeRef<'f>> {
    values.into_iter().map(Value::type_ref).collect()
}

fn ends_block(op: Op) -> bool {
    op.is_terminator() || op.successors().next().is_some()
}

/// Whether control goes straight through `op`.
fn is_plain(op: Op) -> bool {
    op.region_count() == 0 && !ends_block(op) && !interfaces::is_call(op)
}

/// The symbol table in which `op` looks names up. An unknown op might be one, and so counts as one.
fn table(op: Op) -> Option<Op> {
    let mut holders = op.ancestors().skip(1);
    holders.find(|&holder| interfaces::is_symbol_table(holder) || !holder.is_registered())
}

impl<'f> Reader<'f> {
    pub fn new(root: Op<'f>) -> Self {
        let trusted = Trusted::new(root);
        let mut reader = Self {
            graph: Graph::default(),
            is_valid: trusted.is_some(),
            known: FxHashSet::default(),
            also_used: FxHashSet::default(),
            functions: FxHashMap::default(),
            returns: FxHashMap::default(),
            closed: FxHashSet::default(),
            closed_names: FxHashSet::default(),
        };
        let Some(trusted) = trusted else {
            root.walk().into_iter().for_each(|op| reader.read(op, None));
            return reader;
        };
        let ops = Vec::from_iter(trusted.walk());
        let mut private = FxHashSet::default();
        for &op in &ops {
            if reader.add_function(op).is_some() && op.is_private() {
                private.insert(op.op());
            }
        }
        let escaping = |&op: &Trusted<'f>| reader.escaping_names(op.op(), Some(op));
        let searched = ops.iter().filter(|_| !private.is_empty());
        let escaped = FxHashSet::from_iter(searched.flat_map(escaping));
        for ((_, name), function) in &reader.functions {
            if private.contains(&function.op) && !escaped.contains(name) {
                reader.closed.insert(function.op);
                reader.closed_names.insert(name.clone());
            }
        }
        ops.into_iter()
            .for_each(|op| reader.read(op.op(), Some(op)));
        reader
    }

    fn add_function(&mut self, callable: Trusted<'f>) -> Option<()> {
        let (op, body) = (callable.op(), callable.callable_body()?);
        let name = op.attribute("sym_name")?.as_text()?.into_owned();
        let table = op
            .parent()
            .filter(|&holder| interfaces::is_symbol_table(holder))?;
        let returned = |exit| interfaces::is_return(exit).then(|| types(Op::operands(exit)));
        let mut exits = interfaces::exits(op.blocks()).map(returned);
        let results = exits.all_equal_value().ok()??;
        (op.region_count() == 1).then_some(())?;
        self.returns.insert(op, results.clone());
        self.functions
            .insert((table, name), Function { op, body, results });
        Some(())
    }

    /// The name and the function that `call` calls, and the edge into that, if their types agree.
    fn follow(&self, call: Trusted<'f>) -> Option<(String, Op<'f>, Edge<'f>)> {
        let (from, (name, operands)) = (call.op(), call.callee()?);
        let key = (table(from)?, name);
        let function = self.functions.get(&key)?;
        let passed = types(
            operands
                .clone()
                .filter_map(|position| from.operand(position)),
        );
        let fits = passed == types(function.body.arguments())
            && function.results == types(from.results())
            && from.region_count() == 0
            && !ends_block(from);
        let edge = Edge {
            from,
            operands,
            inputs: function.body.arguments().collect(),
            targets: function.body.arguments().collect(),
        };
        fits.then_some((key.1, function.op, edge))
    }

    /// The symbols that `op` uses other than by a call that is followed.
    fn escaping_names(&self, op: Op<'f>, trusted: Option<Trusted<'f>>) -> Vec<String> {
        let mut names = interfaces::symbol_uses(op);
        if let Some((callee, ..)) = trusted.and_then(|call| self.follow(call))
            && let Some(position) = names.iter().position(|name| *name == callee)
        {
            names.swap_remove(position);
        }
        names
    }

    /// Reads one op. The op that holds it has been read.
    fn read(&mut self, op: Op<'f>, trusted: Option<Trusted<'f>>) {
        self.known.insert(op);
        for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
            self.graph.add(Node::Value(value));
        }
        if is_plain(op) {
            self.graph.note(News::Changed, Node::Compute(op));
            for result in op.results() {
                self.graph.link(Node::Compute(op), Node::Value(result));
            }
        } else {
            self.read_control(op, trusted);
        }
        (0..op.operand_count()).for_each(|position| self.read_operand(op, position));
    }

    fn read_control(&mut self, op: Op<'f>, trusted: Option<Trusted<'f>>) {
        if let Some((_, function, edge)) = trusted.and_then(|call| self.follow(call)) {
            self.read_edge(&edge);
            for (position, result) in op.results().enumerate() {
                self.graph
                    .link(Node::Returned(function, position), Node::Value(result));
            }
            return;
        }
        match trusted.and_then(Trusted::branches) {
            Some(edges) => edges.iter().for_each(|edge| self.read_edge(edge)),
            None => (op.successors().flat_map(Block::arguments)).for_each(|value| self.open(value)),
        }
        if let Some(function) = op
            .parent()
            .filter(|holder| self.returns.contains_key(holder))
            && interfaces::is_return(op)
        {
            for position in 0..op.operand_count() {
                self.graph.link(
                    Node::Operand(op, position),
                    Node::Returned(function, position),
                );
            }
        }
        if let Some(edges) = trusted.and_then(Trusted::region_edges) {
            edges.iter().for_each(|edge| self.read_edge(edge));
            return;
        }
        op.results().for_each(|result| self.open(result));
        if !self.closed.contains(&op) {
            let entries = (0..op.region_count()).filter_map(|region| op.body(region));
            entries
                .flat_map(Block::arguments)
                .for_each(|argument| self.make_up(argument));
        }
    }

    fn read_edge(&mut self, edge: &Edge<'f>) {
        let mut passed = FxHashSet::default();
        let has_type = |&(position, input): &(usize, &Value<'f>)| {
            edge.from.operand(position).map(Value::type_ref) == Some(input.type_ref())
        };
        let pairs = edge.operands.clone().zip(&edge.inputs);
        if edge.operands.len() == edge.inputs.len() && pairs.clone().all(|pair| has_type(&pair)) {
            for (position, &input) in pairs {
                self.graph
                    .link(Node::Operand(edge.from, position), Node::Value(input));
                passed.insert(input);
            }
        } else {
            self.also_used
                .extend(edge.operands.clone().map(|position| (edge.from, position)));
        }
        for &target in edge
            .targets
            .iter()
            .filter(|target| !passed.contains(target))
        {
            match target.definition().is_some() || edge.from.successors().next().is_some() {
                true => self.open(target),
                false => self.make_up(target),
            }
        }
    }

    fn read_operand(&mut self, op: Op<'f>, position: usize) {
        let Some(value) = op.operand(position).map(Node::Value) else {
            return;
        };
        if is_plain(op) {
            self.graph.link(value, Node::Compute(op));
            self.graph.note(News::Changed, Node::Compute(op));
            return;
        }
        let is_passed = self.is_passed(op, position);
        if is_passed {
            self.graph.link(value, Node::Operand(op, position));
        }
        let is_open =
            |holder: Op<'f>| self.returns.contains_key(&holder) && !self.closed.contains(&holder);
        let leaves = interfaces::is_return(op) && op.parent().is_some_and(is_open);
        if !is_passed || leaves || self.also_used.contains(&(op, position)) {
            self.graph.note(News::Sink, value);
        }
        if self.graph.find(Node::Enter(op)).is_some() {
            self.graph.link(value, Node::Enter(op));
            self.graph.note(News::Changed, Node::Enter(op));
        }
    }

    fn is_passed(&self, op: Op<'f>, position: usize) -> bool {
        self.graph.find(Node::Operand(op, position)).is_some()
    }

    fn open(&mut self, value: Value<'f>) {
        self.graph.note(News::Source, Node::Value(value));
    }

    /// Notes that the op which holds the block of `argument` may give it a value of its own.
    fn make_up(&mut self, argument: Value<'f>) {
        if let Some(holder) = argument.block().and_then(Block::parent) {
            self.graph.link(Node::Enter(holder), Node::Value(argument));
        }
    }

    /// Adds `change`. Gives `None` if all must be read again.
    pub fn update(&mut self, session: &Session, change: Change<'f>) -> Option<()> {
        match change {
            Change::Other(op) => (!self.known.contains(&op)).then_some(()),
            Change::Operand(op, _) | Change::Inserted(op) if session.has_erased_op(op) => Some(()),
            Change::Operand(op, _) if !self.known.contains(&op) => Some(()),
            // Which regions run may depend on a constant operand.
            Change::Operand(op, position)
                if op.region_count() > 0 && !self.is_passed(op, position) =>
            {
                self.read_again(op)
            }
            Change::Operand(op, position) => {
                self.read_operand(op, position);
                Some(())
            }
            Change::Inserted(op) => match op.parent() {
                Some(holder) if self.known.contains(&holder) && !self.known.contains(&op) => {
                    self.read_new(op, holder)
                }
                _ => Some(()),
            },
        }
    }

    /// Reads the edges of the regions of `op` once more.
    fn read_again(&mut self, op: Op<'f>) -> Option<()> {
        let trusted = match self.is_valid {
            true => Some(Trusted::new(op)?),
            false => None,
        };
        self.read(op, trusted);
        for last in op.blocks().filter_map(Block::last) {
            (0..last.operand_count()).for_each(|position| self.read_operand(last, position));
        }
        Some(())
    }

    fn read_new(&mut self, new: Op<'f>, holder: Op<'f>) -> Option<()> {
        let ops = match self.is_valid && !is_plain(new) {
            true => Vec::from_iter(Trusted::new(new)?.walk().map(|op| (op.op(), Some(op)))),
            false => Vec::from_iter(new.walk().into_iter().map(|op| (op, None))),
        };
        if new.next().is_none() && new.successors().next().is_none() {
            match self.returns.get(&holder) {
                Some(results)
                    if interfaces::is_return(new) && *results == types(new.operands()) => {}
                Some(_) => return None,
                None if ends_block(new) || !new.is_registered() => self.read_again(holder)?,
                None => {}
            }
        }
        for (op, trusted) in ops {
            let is_closed = |name: &String| self.closed_names.contains(name);
            let may_open = !self.closed_names.is_empty()
                && self.escaping_names(op, trusted).iter().any(is_closed);
            if may_open || self.is_valid && interfaces::is_callable(op) {
                return None;
            }
            self.read(op, trusted);
        }
        Some(())
    }
}
