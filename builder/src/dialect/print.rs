//! Writes an op's custom syntax, as its format says. MLIR asks only for ops that verify.

use super::custom::Argument;
use super::{AttributeSlot, Control, Description, Traits};
use crate::Region;
use crate::ir::{Attribute, Builder, Op, Printer, TypeRef, Value};
use opsmith_model::format::{Part, Piece, Spacing};

pub fn print<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
    printer: &mut Printer<'f>,
) {
    let Some(pieces) = description.pieces() else {
        if description.control != Some(Control::Function) {
            return printer.generic(op);
        }
        printer.text(description.name);
        return printer.function(op);
    };
    printer.text(description.name);
    let mut writer = Writer {
        builder,
        description,
        op,
        printer,
        spacing: Spacing::default(),
        inline: Vec::new(),
    };
    writer.find_inline(pieces);
    writer.pieces(pieces);
}

struct Writer<'a, 'f> {
    builder: &'a Builder<'f>,
    description: &'a Description,
    op: Op<'f>,
    printer: &'a mut Printer<'f>,
    spacing: Spacing<'a>,
    /// The attributes that have a place of their own, and so stay out of the dictionary.
    inline: Vec<&'static str>,
}

impl<'a, 'f> Writer<'a, 'f> {
    fn values(&self, parts: &[Part]) -> Vec<Value<'f>> {
        let (description, op) = (self.description, self.op);
        let (operands, results) = (op.operands(), Vec::from_iter(op.results()));
        let group = |part: &Part| match *part {
            Part::Operand(group) => operands.get(description.operand_ranges(op)?[group].clone()),
            Part::Result(group) => results.get(description.result_ranges(op)?[group].clone()),
            _ => None,
        };
        parts.iter().filter_map(group).flatten().copied().collect()
    }

    fn types(&self, parts: &[Part]) -> Vec<TypeRef<'f>> {
        self.values(parts)
            .into_iter()
            .map(Value::type_ref)
            .collect()
    }

    fn is_default(&self, name: &str, value: Attribute<'f>) -> bool {
        let slot = (self.description.attributes.iter()).find(|slot| slot.name == name);
        slot.and_then(|slot| slot.default?(self.builder).ok()) == Some(value)
    }

    fn branch(&self, piece: &'a Piece) -> Option<&'a [Piece]> {
        let Piece::Group {
            anchor,
            then,
            otherwise,
        } = piece
        else {
            return None;
        };
        let is_spelt = |piece: &Piece| matches!(piece, Piece::Token(_));
        let is_present = match anchor[..] {
            [Part::Attribute(slot)] => {
                let slot = &self.description.attributes[slot];
                let value = self.op.attribute(slot.name);
                // Only a literal can stand for a flag. Without one, it goes to the dictionary.
                (!slot.is_flag(self.builder) || then.iter().any(is_spelt))
                    && value.is_some_and(|value| !self.is_default(slot.name, value))
            }
            [Part::Region(region), ..] => self.op.body(region).is_some(),
            _ => !self.values(anchor).is_empty(),
        };
        Some(if is_present { then } else { otherwise })
    }

    fn find_inline(&mut self, pieces: &'a [Piece]) {
        for piece in pieces {
            match (piece, self.branch(piece)) {
                (_, Some(taken)) => self.find_inline(taken),
                (Piece::Parts(parts), _) if let [Part::Attribute(slot)] = parts[..] => {
                    self.inline.push(self.description.attributes[slot].name)
                }
                (Piece::Custom { arguments, .. }, _) => {
                    for &(part, _) in arguments {
                        if let Part::Attribute(slot) = part {
                            self.inline.push(self.description.attributes[slot].name)
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Starts `token`, or something else if it is empty, with a space where ODS would put one.
    fn space(&mut self, token: &'a str) {
        self.printer.text(self.spacing.before(token));
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, print: impl Fn(&mut Printer<'f>, T)) {
        for (position, item) in items.into_iter().enumerate() {
            if position == 0 {
                self.space("")
            } else {
                self.printer.text(", ")
            }
            print(self.printer, item);
        }
    }

    fn pieces(&mut self, pieces: &'a [Piece]) {
        let op = self.op;
        for piece in pieces {
            match piece {
                Piece::Group { .. } => self.pieces(self.branch(piece).unwrap_or_default()),
                Piece::Token(token) => {
                    self.space(token);
                    self.printer.text(token);
                }
                Piece::Space(space) => {
                    match space {
                        Some('\n') => self.printer.newline(),
                        _ => self.printer.text(space.map_or("", |_| " ")),
                    }
                    self.spacing = Spacing::tight();
                }
                Piece::Parts(parts) => match parts[..] {
                    [Part::Attribute(slot)] => self.attribute(slot),
                    [Part::Successor(position)] => self.successor(position),
                    [Part::Region(_), ..] => self.list(parts, |printer, part| {
                        if let Part::Region(region) = part {
                            printer.region(op, *region, true)
                        }
                    }),
                    _ => self.list(self.values(parts), Printer::operand),
                },
                Piece::Types(parts) => self.list(self.types(parts), Printer::r#type),
                Piece::FunctionType(inputs, results) => {
                    let (inputs, results) = (self.types(inputs), self.types(results));
                    let signature = self.builder.function_type(&inputs, &results);
                    self.list([signature], Printer::r#type);
                }
                Piece::Dictionary { keyword } => self.dictionary(*keyword),
                Piece::Custom { name, arguments } => self.custom(name, arguments),
            }
        }
    }

    fn attribute(&mut self, slot: usize) {
        let slot = &self.description.attributes[slot];
        let value = self.op.attribute(slot.name);
        let Some(value) = value.filter(|_| !slot.is_flag(self.builder)) else {
            return;
        };
        self.space("");
        slot.write(value, self.printer);
    }

    fn custom(&mut self, name: &str, arguments: &[(Part, bool)]) {
        let (description, op) = (self.description, self.op);
        let argument = |&(part, is_type): &(Part, bool)| match part {
            _ if is_type => Argument::Types(self.types(&[part])),
            Part::Attribute(slot) => {
                Argument::Attribute(op.attribute(description.attributes[slot].name))
            }
            Part::Region(position) => Argument::Region(Region { op, position }),
            _ => Argument::Operands(self.values(&[part])),
        };
        if let Some(directive) = description.format.directive(name, arguments) {
            let arguments = arguments.iter().map(argument).collect();
            directive.write(self.printer, Some(op), self.spacing.before(""), arguments);
        }
    }

    fn successor(&mut self, position: usize) {
        self.list(self.op.successors().nth(position), Printer::successor);
        let group = self.description.successors[position].operands;
        let parts = Vec::from_iter(group.map(Part::Operand));
        if !self.values(&parts).is_empty() {
            self.printer.text("(");
            self.spacing = Spacing::tight();
            self.list(self.values(&parts), Printer::operand);
            self.printer.text(" :");
            self.list(self.types(&parts), Printer::r#type);
            self.printer.text(")");
        }
    }

    fn dictionary(&mut self, keyword: bool) {
        let mut entries = self.op.attributes();
        let is_implied = |name: &str| {
            name == "operandSegmentSizes" && self.description.traits.has(Traits::OPERAND_SEGMENTS)
        };
        entries.retain(|&(name, value)| {
            !self.inline.contains(&name) && !self.is_default(name, value) && !is_implied(name)
        });
        if !entries.is_empty() {
            self.printer
                .text(if keyword { " attributes " } else { " " });
            self.printer
                .attribute(self.builder.dictionary_attribute(&entries), true);
            self.spacing = Spacing::default();
        }
    }
}

impl AttributeSlot {
    pub(super) fn write<'f>(&self, value: Attribute<'f>, printer: &mut Printer<'f>) {
        match (self.short_text)(value) {
            Some(text) => printer.text(&text),
            None => printer.attribute(value, self.element.is_none()),
        }
    }
}
