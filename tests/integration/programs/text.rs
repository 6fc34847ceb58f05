//! Writes a program as MLIR.

mod words;

pub use words::list;

use super::tree::{
    Block, Element, IfForm, LoopForm, Op, Program, Spelling, Statement, Structured, Value,
};
use std::collections::BTreeMap;
use words::{mixed, parameters, typed, types};

pub fn text(program: &Program) -> String {
    let mut writer = Writer {
        name: program.name(),
        callees: BTreeMap::new(),
        labels: 0,
    };
    let main = writer.function(&format!("@{}", program.name()), &program.body);
    main + &String::from_iter(writer.callees.into_values())
}

struct Writer {
    name: String,
    callees: BTreeMap<usize, String>,
    labels: usize,
}

fn indent(text: &str) -> String {
    let line = |line: &str| match line.starts_with('^') {
        true => format!("{line}\n"),
        false => format!("  {line}\n"),
    };
    text.lines().map(line).collect()
}

fn assigned(results: &[Value]) -> String {
    match results {
        [] => String::new(),
        _ => format!("{} = ", list(results)),
    }
}

/// As in `%argument = %initial, ...`.
fn bindings(arguments: &[Value], initial: &[Value]) -> String {
    let pairs = arguments.iter().zip(initial);
    list(pairs.map(|(argument, initial)| format!("{argument} = {initial}")))
}

fn jump(label: &str, values: &[Value]) -> String {
    match values {
        [] => label.into(),
        _ => format!("{label}({})", typed(values)),
    }
}

impl Writer {
    fn function(&mut self, head: &str, body: &Block) -> String {
        let (arguments, results) = (parameters(&body.arguments), types(&body.results));
        let body = self.region(body, "return");
        format!("func.func {head}({arguments}) -> ({results}) {body}\n")
    }

    fn statements(&mut self, block: &Block) -> String {
        let statements = block.statements.iter();
        statements.map(|each| self.statement(each) + "\n").collect()
    }

    fn region(&mut self, block: &Block, terminator: &str) -> String {
        let lines = self.statements(block) + terminator + " " + &typed(&block.results);
        format!("{{\n{}}}", indent(&lines))
    }

    fn labelled_region(&mut self, block: &Block, terminator: &str) -> String {
        let label = format!("{{\n^body({}):", parameters(&block.arguments));
        self.region(block, terminator).replacen('{', &label, 1)
    }

    fn statement(&mut self, statement: &Statement) -> String {
        match statement.op {
            Op::Loop(form) if form != LoopForm::For => self.counted_loop(form, statement),
            Op::If(IfForm::Branches) => self.branches(statement),
            _ => assigned(&statement.results) + &self.op(statement),
        }
    }

    fn op(&mut self, statement: &Statement) -> String {
        let Statement {
            results,
            op,
            operands,
            blocks,
        } = statement;
        let (all, to) = (list(operands), types(results));
        let [first, second] = [0, 1].map(|position| list(operands.get(position)));
        let [from, second_type] =
            [0, 1].map(|position| list(operands.get(position).map(|operand| &operand.of)));
        let after = |count: usize| operands.iter().skip(count);
        let is_memref = operands
            .iter()
            .chain(results)
            .any(|value| value.of.is_memref());
        let either = |tensor, memref| if is_memref { memref } else { tensor };
        let dialect = either("tensor", "memref");
        match op {
            Op::Constant(numbers) => {
                let of = &results[0].of;
                let literal = words::literal(of.element, &of.shape, numbers);
                match (of.is_scalar(), of.element) {
                    (true, Element::I1) => format!("arith.constant {literal}"),
                    (true, _) => format!("arith.constant {literal} : {to}"),
                    (false, _) => format!("arith.constant dense<{literal}> : {to}"),
                }
            }
            Op::Binary(binary) => {
                let name = words::binary(*binary, operands[0].of.element);
                format!("arith.{name} {all} : {from}")
            }
            Op::Select if operands[0].of.is_scalar() => format!("arith.select {all} : {to}"),
            Op::Select => format!("arith.select {all} : {from}, {to}"),
            Op::Convert(sign) => {
                let name = words::conversion(*sign, operands[0].of.element, results[0].of.element);
                format!("arith.{name} {all} : {from} to {to}")
            }
            Op::LoopIndex(index) => format!("linalg.index {index} : index"),
            Op::Size => format!("{dialect}.dim {all} : {from}"),
            Op::Read => {
                let name = either("tensor.extract", "memref.load");
                format!("{name} {first}[{}] : {from}", list(after(1)))
            }
            Op::Write => {
                let (name, into) = (
                    either("tensor.insert", "memref.store"),
                    either(" into", ","),
                );
                format!(
                    "{name} {first}{into} {second}[{}] : {second_type}",
                    list(after(2))
                )
            }
            Op::Empty => format!("{}({all}) : {to}", either("tensor.empty", "memref.alloc")),
            Op::Splat if operands.len() == 1 => format!("tensor.splat {first} : {to}"),
            Op::Splat => format!("tensor.splat {first}[{}] : {to}", list(after(1))),
            Op::FromElements => format!("tensor.from_elements {all} : {to}"),
            Op::Generate => {
                let body = self.labelled_region(&blocks[0], "tensor.yield");
                format!("tensor.generate {all} {body} : {to}")
            }
            Op::Structured(op) => self.structured(op, statement),
            Op::Slice(slice) => {
                let (name, mut dynamic) =
                    (either("tensor.extract_slice", "memref.subview"), after(1));
                let lists = [&slice.offsets, &slice.sizes, &slice.strides];
                let lists = lists.map(|list| mixed(list, &mut dynamic)).join(" ");
                format!("{name} {first}{lists} : {from} to {to}")
            }
            Op::InsertSlice(slice) => {
                let (lists, mut dynamic) =
                    ([&slice.offsets, &slice.sizes, &slice.strides], after(2));
                let lists = lists.map(|list| mixed(list, &mut dynamic)).join(" ");
                format!("tensor.insert_slice {first} into {second}{lists} : {from} into {to}")
            }
            Op::Pad { low, high } => {
                let mut dynamic = after(1);
                let [low, high] = [low, high].map(|list| mixed(list, &mut dynamic));
                let body = self.labelled_region(&blocks[0], "tensor.yield");
                format!("tensor.pad {first} low{low} high{high} {body} : {from} to {to}")
            }
            Op::Concat(axis) => {
                format!(
                    "tensor.concat dim({axis}) {all} : ({}) -> {to}",
                    types(operands)
                )
            }
            Op::Collapse(groups) => {
                format!("{dialect}.collapse_shape {first} {groups:?} : {from} into {to}")
            }
            Op::Expand(groups) => {
                let sizes = mixed(&results[0].of.shape, &mut after(1));
                format!(
                    "{dialect}.expand_shape {first} {groups:?} output_shape {sizes} : {from} into {to}"
                )
            }
            Op::Reshape => {
                format!("tensor.reshape {first}({second}) : ({from}, {second_type}) -> {to}")
            }
            Op::Cast => format!("{dialect}.cast {first} : {from} to {to}"),
            Op::Copy => format!("memref.copy {all} : {from} to {second_type}"),
            Op::Call(number) => {
                let name = format!("@{}_{number}", self.name);
                let callee = self.function(&format!("private {name}"), &blocks[0]);
                self.callees.insert(*number, callee);
                format!("func.call {name}({all}) : ({}) -> ({to})", types(operands))
            }
            Op::Loop(_) => {
                let (counter, carried) = blocks[0].arguments.split_first().unwrap();
                let carried = match carried {
                    [] => String::new(),
                    _ => format!(
                        "iter_args({}) -> ({to}) ",
                        bindings(carried, &operands[3..])
                    ),
                };
                let (step, body) = (&operands[2], self.region(&blocks[0], "scf.yield"));
                format!("scf.for {counter} = {first} to {second} step {step} {carried}{body}")
            }
            Op::If(form) => {
                let [then, otherwise] = [0, 1].map(|arm| self.region(&blocks[arm], "scf.yield"));
                match form {
                    IfForm::Switch => format!(
                        "scf.index_switch {first} -> {to} case 0 {otherwise} default {then}"
                    ),
                    _ => format!("scf.if {first} -> ({to}) {then} else {otherwise}"),
                }
            }
        }
    }

    fn structured(&mut self, op: &Structured, statement: &Statement) -> String {
        let (inputs, outputs) = statement.operands.split_at(op.inputs);
        let operands = match inputs {
            [] => format!("outs({})", typed(outputs)),
            _ => format!("ins({}) outs({})", typed(inputs), typed(outputs)),
        };
        let results = match &statement.results[..] {
            [] => String::new(),
            results => format!(" -> ({})", types(results)),
        };
        let body = &statement.blocks[0];
        let (arguments, region) = (
            parameters(&body.arguments),
            self.region(body, "linalg.yield"),
        );
        match &op.spelling {
            Spelling::Named(name) => format!("linalg.{name} {operands}{results}"),
            Spelling::Map => format!("linalg.map {operands} ({arguments}) {region}"),
            Spelling::Transpose(order) => {
                format!("linalg.transpose {operands} permutation = {order:?}")
            }
            Spelling::Broadcast(added) => {
                format!("linalg.broadcast {operands} dimensions = {added:?}")
            }
            Spelling::Reduce(axes) => {
                format!("linalg.reduce {operands} dimensions = {axes:?} ({arguments}) {region}")
            }
            Spelling::Generic => {
                let loops = list((0..op.reduces.len()).map(|index| format!("d{index}")));
                let map = |map| format!("affine_map<({loops}) -> ({})>", list(map));
                let kind = |&reduces: &bool| if reduces { "reduction" } else { "parallel" };
                format!(
                    "linalg.generic {{indexing_maps = [{}], iterator_types = {:?}}} {operands} {}{results}",
                    list(op.maps.iter().map(map)),
                    Vec::from_iter(op.reduces.iter().map(kind)),
                    self.labelled_region(body, "linalg.yield")
                )
            }
        }
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn branches(&mut self, statement: &Statement) -> String {
        let label = self.label();
        let [then, otherwise] = [0, 1].map(|arm| {
            let block = &statement.blocks[arm];
            let end = jump(&format!("^end{label}"), &block.results);
            format!("^arm{label}_{arm}:\n{}cf.br {end}", self.statements(block))
        });
        let (condition, results) = (&statement.operands[0], parameters(&statement.results));
        format!(
            "cf.cond_br {condition}, ^arm{label}_0, ^arm{label}_1\n{then}\n{otherwise}\n^end{label}({results}):"
        )
    }

    /// A loop that counts its own rounds.
    fn counted_loop(&mut self, form: LoopForm, statement: &Statement) -> String {
        let (label, body) = (self.label(), &statement.blocks[0]);
        let (operands, arguments) = (&statement.operands, &body.arguments);
        let (counter, end, step) = (&arguments[0], &operands[1], &operands[2]);
        let initial = [&operands[..1], &operands[3..]].concat();
        let with = |first: &str, rest: &[Value]| {
            list(
                [first.into()]
                    .into_iter()
                    .chain(rest.iter().map(Value::to_string)),
            )
        };
        let (state, declared) = (types(arguments), parameters(arguments));
        let work =
            self.statements(body) + &format!("%next{label} = arith.addi {counter}, {step} : index");
        let next = with(&format!("%next{label}"), &body.results);
        let test =
            |counter: &str| format!("%more{label} = arith.cmpi slt, {counter}, {end} : index");
        let (test_first, test_last) = (test(&counter.to_string()), test(&format!("%next{label}")));
        let same = list(arguments);
        let (before, after) = match form {
            LoopForm::Branches => {
                let (start, exit) = (
                    typed(&initial),
                    jump(&format!("^end{label}"), &arguments[1..]),
                );
                let results = parameters(&statement.results);
                return format!(
                    "cf.br ^head{label}({start})\n^head{label}({declared}):\n{test_first}\n\
                     cf.cond_br %more{label}, ^round{label}, {exit}\n^round{label}:\n{work}\n\
                     cf.br ^head{label}({next} : {state})\n^end{label}({results}):"
                );
            }
            LoopForm::DoWhile => (
                format!("{work}\n{test_last}\nscf.condition(%more{label}) {next} : {state}"),
                format!("scf.yield {same} : {state}"),
            ),
            _ => (
                format!("{test_first}\nscf.condition(%more{label}) {same} : {state}"),
                format!("{work}\nscf.yield {next} : {state}"),
            ),
        };
        format!(
            "{} = scf.while ({}) : ({state}) -> ({state}) {{\n{}}} do {{\n^body({declared}):\n{}}}",
            with(&format!("%last{label}"), &statement.results),
            bindings(arguments, &initial),
            indent(&before),
            indent(&after)
        )
    }
}
