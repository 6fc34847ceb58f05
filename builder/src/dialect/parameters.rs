//! The syntax and the checks of a declared type or attribute.

use super::custom::Argument;
use super::{AttributeSlot, Count, Format};
use crate::ir::{Attribute, Builder, ParameterHooks, Parser, Printer, Reported};
use itertools::Itertools;
use opsmith_model::format::{self, Part, Piece};

/// The fields of an `#[mlir_type]` or an `#[mlir_attribute]`.
#[derive(Debug)]
pub struct Parameters {
    /// Each field, and how many items its text has in a format. A `Vec` has any number.
    pub fields: &'static [(AttributeSlot, Count)],
    /// What follows its name. With none, that is each field as an attribute, between `<` and `>`.
    pub format: Format,
    /// Checks that the parameters are of the right types, and then what else it requires.
    pub verify: for<'f> fn(&[Attribute<'f>]) -> Result<(), String>,
}

impl Parameters {
    fn pieces(&self) -> Option<&[Piece]> {
        let names = Vec::from_iter(self.fields.iter().map(|(slot, count)| (slot.name, *count)));
        self.format
            .pieces(|text| format::parse_parameters(text, &names).ok())
    }

    /// Equal parameters must be equal attributes, for there to be one type for them.
    fn normalize<'f>(&self, builder: &Builder<'f>, parameters: &mut [Attribute<'f>]) {
        for (parameter, (slot, _)) in parameters.iter_mut().zip(self.fields) {
            *parameter = (slot.normalize)(builder, *parameter).unwrap_or(*parameter);
        }
    }
}

/// Any number of attributes, with commas between them.
fn list<'f>(parser: &mut Parser<'f>) -> Result<Vec<Attribute<'f>>, Reported> {
    let mut items = Vec::from_iter(parser.attribute(None)?);
    while !items.is_empty() && parser.token(",") {
        items.push(
            parser
                .attribute(None)?
                .ok_or_else(|| parser.error("expected a parameter"))?,
        );
    }
    Ok(items)
}

fn print_list<'f>(printer: &mut Printer<'f>, items: &[Attribute<'f>]) {
    for (position, &item) in items.iter().enumerate() {
        printer.text(if position == 0 { "" } else { ", " });
        printer.attribute(item, true);
    }
}

impl ParameterHooks for Parameters {
    fn verify(&self, parameters: &[Attribute]) -> Result<(), String> {
        (self.verify)(parameters)
    }

    fn parse<'f>(
        &self,
        builder: &Builder<'f>,
        parser: &mut Parser<'f>,
    ) -> Result<Vec<Attribute<'f>>, Reported> {
        let mut parameters = Vec::new();
        if let Some(pieces) = self.pieces() {
            parameters.resize(self.fields.len(), builder.unit_attribute());
            for piece in pieces {
                match piece {
                    Piece::Token(token) => parser.require(token)?,
                    Piece::Custom { name, arguments } => {
                        let directive = self.format.directive(name, arguments).ok_or(Reported)?;
                        for found in arguments.iter().zip(directive.read(builder, parser)?) {
                            if let (
                                &(Part::Attribute(field), _),
                                Argument::Attribute(Some(value)),
                            ) = found
                            {
                                parameters[field] = value;
                            }
                        }
                    }
                    Piece::Parts(parts) if let [Part::Attribute(field)] = parts[..] => {
                        parameters[field] = match &self.fields[field] {
                            (_, Count::Variadic) => builder.list_attribute(&list(parser)?),
                            (slot, _) => slot
                                .read(builder, parser, true)?
                                .ok_or_else(|| parser.error(&slot.expectation()))?,
                        }
                    }
                    _ => {}
                }
            }
        } else if parser.token("<") {
            parameters = list(parser)?;
            parser.require(">")?;
        }
        self.normalize(builder, &mut parameters);
        Ok(parameters)
    }

    fn print<'f>(&self, parameters: &[Attribute<'f>], printer: &mut Printer<'f>) {
        let Some(pieces) = self.pieces() else {
            if !parameters.is_empty() {
                printer.text("<");
                print_list(printer, parameters);
                printer.text(">");
            }
            return;
        };
        let mut spacing = format::Spacing::tight();
        for piece in pieces {
            match piece {
                Piece::Token(token) => {
                    printer.text(spacing.before(token));
                    printer.text(token);
                }
                Piece::Custom { name, arguments }
                    if let Some(directive) = self.format.directive(name, arguments) =>
                {
                    let argument = |&(part, _): &(Part, bool)| match part {
                        Part::Attribute(field) => {
                            Argument::Attribute(parameters.get(field).copied())
                        }
                        _ => Argument::Attribute(None),
                    };
                    directive.write(
                        printer,
                        None,
                        spacing.before(""),
                        arguments.iter().map(argument).collect(),
                    );
                }
                Piece::Space(space) => {
                    printer.text(space.map_or("", |_| " "));
                    spacing = format::Spacing::tight();
                }
                Piece::Parts(parts)
                    if let [Part::Attribute(field)] = parts[..]
                        && let Some(&value) = parameters.get(field) =>
                {
                    printer.text(spacing.before(""));
                    match (&self.fields[field], value.as_list()) {
                        ((_, Count::Variadic), Some(items)) => print_list(printer, &items),
                        ((_, Count::Variadic), None) => {
                            printer.text(&value.as_integers().unwrap_or_default().iter().join(", "))
                        }
                        ((slot, _), _) => slot.write(value, printer),
                    }
                }
                _ => {}
            }
        }
    }
}
