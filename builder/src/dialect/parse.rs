//! Reads an op's custom syntax, as its format says.

use super::custom::Argument;
use super::port::divide;
use super::{AttributeSlot, Control, Count, Description, Implied, Port, Property, Traits};
use crate::ir::{Attribute, Builder, Parser, Reported, TypeRef};
use opsmith_model::format::{Part, Piece};

pub fn parse<'f>(
    builder: &Builder<'f>,
    description: &Description,
    parser: &mut Parser<'f>,
) -> Result<(), Reported> {
    let Some(pieces) = description.pieces() else {
        if description.control == Some(Control::Function) {
            return parser.function();
        }
        let name = description.name;
        let problem = format!("has no custom syntax; write it as `\"{name}\"(..)`");
        return Err(parser.error_at_name(&problem));
    };
    for _ in description.regions {
        parser.add_region();
    }
    let mut reader = Reader {
        builder,
        description,
        parser,
        operands: vec![Vec::new(); description.operands.len()],
        operand_types: Vec::new(),
        results: vec![None; description.results.len()],
    };
    reader.require(pieces)?;
    reader.finish()
}

struct Reader<'a, 'f> {
    builder: &'a Builder<'f>,
    description: &'a Description,
    parser: &'a mut Parser<'f>,
    /// For each group, the parser's number for each of its operands.
    operands: Vec<Vec<usize>>,
    /// Each list of operand types, which can be divided only when the operands are known.
    operand_types: Vec<(Vec<Part>, Vec<TypeRef<'f>>)>,
    results: Vec<Option<Vec<TypeRef<'f>>>>,
}

fn position(part: &Part) -> usize {
    let (Part::Operand(position)
    | Part::Result(position)
    | Part::Attribute(position)
    | Part::Region(position)
    | Part::Successor(position)) = *part;
    position
}

impl<'a, 'f> Reader<'a, 'f> {
    fn port(&self, part: &Part) -> &'static Port {
        match *part {
            Part::Operand(group) => &self.description.operands[group],
            _ => &self.description.results[position(part)],
        }
    }

    /// Returns whether the piece was there. If it is `required`, its absence is an error.
    fn piece(&mut self, piece: &'a Piece, required: bool) -> Result<bool, Reported> {
        let (found, expected) = match piece {
            Piece::Space(_) => return Ok(true),
            Piece::Token(token) => (self.parser.token(token), format!("`{token}`")),
            Piece::Custom { name, arguments } => {
                return self.custom(name, arguments).map(|()| true);
            }
            Piece::Dictionary { keyword } => {
                return Ok(
                    (!keyword || self.parser.token("attributes")) && self.parser.dictionary()?
                );
            }
            Piece::Parts(parts) => match parts[..] {
                [Part::Attribute(position)] => {
                    let slot = &self.description.attributes[position];
                    let Some(value) = slot.read(self.builder, self.parser, required)? else {
                        return if required {
                            Err(self.parser.error(&slot.expectation()))
                        } else {
                            Ok(false)
                        };
                    };
                    self.parser.add_attribute(slot.name, value);
                    return Ok(true);
                }
                [Part::Successor(position)] => return self.successor(position).map(|()| true),
                [Part::Region(_), ..] => (self.regions(parts)?, "a region".into()),
                _ => return self.operands(parts, required),
            },
            Piece::Types(parts) => {
                let types = self.list(parts, required, "a type", Parser::r#type)?;
                if types.is_empty() && !required {
                    return Ok(false);
                }
                self.types(parts, types)?;
                return Ok(true);
            }
            Piece::FunctionType(inputs, results) => {
                if let Some(signature) = self.parser.r#type()?.and_then(TypeRef::signature) {
                    self.types(inputs, signature.0)?;
                    self.types(results, signature.1)?;
                    return Ok(true);
                }
                (false, "a function type".into())
            }
            Piece::Group {
                anchor,
                then,
                otherwise,
            } => {
                if !self.group(anchor, then)? {
                    self.require(otherwise)?;
                }
                return Ok(true);
            }
        };
        if required && !found {
            return Err(self.parser.error(&format!("expected {expected}")));
        }
        Ok(found)
    }

    fn require(&mut self, pieces: impl IntoIterator<Item = &'a Piece>) -> Result<(), Reported> {
        for piece in pieces {
            self.piece(piece, true)?;
        }
        Ok(())
    }

    fn custom(&mut self, name: &str, arguments: &[(Part, bool)]) -> Result<(), Reported> {
        let directive = self
            .description
            .format
            .directive(name, arguments)
            .ok_or(Reported)?;
        for (&(part, _), found) in arguments
            .iter()
            .zip(directive.read(self.builder, self.parser)?)
        {
            match found {
                Argument::Operands(names) => {
                    self.operands[position(&part)] = names.iter().map(|name| name.0).collect()
                }
                Argument::Types(types) => self.types(&[part], types)?,
                Argument::Attribute(Some(value)) => {
                    let name = self.description.attributes[position(&part)].name;
                    self.parser.add_attribute(name, value)
                }
                Argument::Attribute(None) | Argument::Region(()) => {}
            }
        }
        Ok(())
    }

    /// Reads an optional group, if its first piece is there.
    fn group(&mut self, anchor: &[Part], pieces: &'a [Piece]) -> Result<bool, Reported> {
        let flag = match anchor {
            [Part::Attribute(slot)] => Some(&self.description.attributes[*slot]),
            _ => None,
        };
        let flag = flag.filter(|slot| slot.is_flag(self.builder));
        // A flag has no text of its own: the rest of its group stands for it.
        let mut pieces = pieces.iter().filter(|piece| match piece {
            Piece::Space(_) => false,
            Piece::Parts(parts) => flag.is_none() || parts != anchor,
            _ => true,
        });
        let Some(first) = pieces.next() else {
            return Ok(false);
        };
        if !self.piece(first, false)? {
            return Ok(false);
        }
        if let Some(flag) = flag {
            self.parser
                .add_attribute(flag.name, self.builder.unit_attribute());
        }
        self.require(pieces)?;
        Ok(true)
    }

    /// As many items, between commas, as `parts` can hold.
    fn list<T>(
        &mut self,
        parts: &[Part],
        required: bool,
        what: &str,
        item: fn(&mut Parser<'f>) -> Result<Option<T>, Reported>,
    ) -> Result<Vec<T>, Reported> {
        let counts: Vec<_> = parts.iter().map(|part| self.port(part).count).collect();
        let has_room = |found| found < counts.len() || counts.contains(&Count::Variadic);
        let mut items = Vec::new();
        while has_room(items.len()) && (items.is_empty() || self.parser.token(",")) {
            match item(self.parser)? {
                Some(found) => items.push(found),
                None if items.is_empty() && !(required && counts.contains(&Count::One)) => break,
                None => return Err(self.parser.error(&format!("expected {what}"))),
            }
        }
        Ok(items)
    }

    fn divide<T: Clone>(
        &mut self,
        parts: &[Part],
        items: &[T],
        what: &str,
    ) -> Result<Vec<Vec<T>>, Reported> {
        let count = items.len();
        let Some(ranges) = divide(parts.iter().map(|part| self.port(part)), count) else {
            return Err(self
                .parser
                .error(&format!("cannot have {count} {what} here")));
        };
        let group = |range: std::ops::Range<usize>| items[range].to_vec();
        Ok(ranges.into_iter().map(group).collect())
    }

    fn operands(&mut self, parts: &[Part], required: bool) -> Result<bool, Reported> {
        let operands = self.list(parts, required, "an operand", Parser::operand)?;
        if required || !operands.is_empty() {
            let groups = self.divide(parts, &operands, "operand(s)")?;
            for (part, group) in parts.iter().zip(groups) {
                self.operands[position(part)] = group;
            }
        }
        Ok(!operands.is_empty())
    }

    fn types(&mut self, parts: &[Part], types: Vec<TypeRef<'f>>) -> Result<(), Reported> {
        if matches!(parts.first(), Some(Part::Operand(_))) {
            self.operand_types.push((parts.into(), types));
            return Ok(());
        }
        for (part, group) in parts.iter().zip(self.divide(parts, &types, "type(s)")?) {
            self.results[position(part)] = Some(group);
        }
        Ok(())
    }

    fn regions(&mut self, parts: &[Part]) -> Result<bool, Reported> {
        for (count, part) in parts.iter().enumerate() {
            let is_there = (count == 0 || self.parser.token(","))
                && self.parser.region(position(part), &[])?;
            if !is_there && count == 0 {
                return Ok(false);
            } else if !is_there {
                return Err(self.parser.error("expected another region"));
            }
        }
        Ok(true)
    }

    /// Reads `^block`, or `^block(%a, %b : A, B)`.
    fn successor(&mut self, position: usize) -> Result<(), Reported> {
        self.parser.successor()?;
        let group = self.description.successors[position].operands;
        let Some(group) = group.filter(|_| self.parser.token("(")) else {
            return Ok(());
        };
        let parts = [Part::Operand(group)];
        self.operands(&parts, true)?;
        self.parser.require(":")?;
        let types = self.list(&parts, true, "a type", Parser::r#type)?;
        self.operand_types.push((parts.into(), types));
        self.parser.require(")")
    }

    fn finish(self) -> Result<(), Reported> {
        let Self {
            builder,
            description,
            parser,
            operands,
            ..
        } = self;
        let mut groups = vec![Vec::new(); operands.len()];
        for (parts, types) in self.operand_types {
            let size = |part| operands[position(part)].len();
            let (wanted, found) = (parts.iter().map(size).sum::<usize>(), types.len());
            if wanted != found {
                let problem = format!("has {wanted} operand(s) but {found} type(s) for them");
                return Err(parser.error_at_name(&problem));
            }
            let mut types = types.into_iter();
            for part in &parts {
                groups[position(part)] = types.by_ref().take(size(part)).collect();
            }
        }
        let mut written = groups.iter().chain(self.results.iter().flatten()).flatten();
        let is_uniform = description.traits.has(Traits::SAME_TYPE);
        let shared = written.next().filter(|_| is_uniform).map(|&of| vec![of]);
        let unwritten = |parser: &mut Parser, port: &Port, groups: &[Vec<_>]| {
            let types = Description::implied(builder, port, groups).or(shared.clone());
            let problem = || format!("does not say the type of `{}`", port.name);
            types.ok_or_else(|| parser.error_at_name(&problem()))
        };
        for (group, (port, operands)) in description.operands.iter().zip(&operands).enumerate() {
            if groups[group].len() < operands.len() {
                groups[group] = unwritten(parser, port, &groups)?.repeat(operands.len());
            }
            for (&operand, &of) in operands.iter().zip(&groups[group]) {
                parser.add_operand(operand, of)?;
            }
        }
        if description.traits.has(Traits::OPERAND_SEGMENTS) {
            let sizes = Vec::from_iter(operands.iter().map(|group| group.len() as i32));
            parser.add_attribute("operandSegmentSizes", builder.i32_array_attribute(&sizes));
        }
        let mut results = Vec::new();
        if self.results.iter().all(Option::is_none)
            && let Some(inferred) =
                description.infer(builder, &groups.concat(), || parser.attributes())
        {
            results = inferred.map_err(|error| parser.error_at_name(error.message()))?;
        } else {
            for (port, written) in description.results.iter().zip(self.results) {
                if let Some(types) = written {
                    results.extend(types);
                } else if port.count == Count::One || port.implied != Implied::No {
                    results.extend(unwritten(parser, port, &groups)?);
                }
            }
        }
        for of in results {
            parser.add_result(of);
        }
        Ok(())
    }
}

impl AttributeSlot {
    /// Reads its value, if that is next.
    pub(super) fn read<'f>(
        &self,
        builder: &Builder<'f>,
        parser: &mut Parser<'f>,
        required: bool,
    ) -> Result<Option<Attribute<'f>>, Reported> {
        let (name, cases) = (self.name, self.keywords);
        // A case goes first, since MLIR would take `none` or `index` for a type.
        let found = match cases.iter().find(|case| parser.token(case)) {
            Some(case) => Some(builder.string_attribute(case)),
            None if cases.is_empty() => parser.attribute(self.unwritten_type(builder))?,
            None if required => {
                let problem = format!("expected one of `{}` for `{name}`", cases.join("`, `"));
                return Err(parser.error(&problem));
            }
            None => None,
        };
        let Some(found) = found else { return Ok(None) };
        let Some(value) = (self.normalize)(builder, found) else {
            let problem = format!("`{name}` needs a `{}`, not `{found}`", self.type_name);
            return Err(parser.error(&problem));
        };
        Ok(Some(value))
    }

    /// The error where its value is missing.
    pub(super) fn expectation(&self) -> String {
        format!("expected a `{}` for `{}`", self.type_name, self.name)
    }

    /// Whether it takes `probe`, and is not one that takes anything.
    fn is_like<'f>(&self, builder: &Builder<'f>, probe: Attribute<'f>) -> bool {
        let takes = |probe| (self.normalize)(builder, probe).is_some();
        takes(probe) && !0i64.write(builder).is_ok_and(takes)
    }

    /// Whether it is a unit attribute, which is only set or absent.
    pub(super) fn is_flag(&self, builder: &Builder) -> bool {
        self.is_like(builder, builder.unit_attribute())
    }

    /// The type that custom syntax leaves out. Without one, MLIR takes a `:` that follows a number
    /// or a string for the start of its type.
    fn unwritten_type<'f>(&self, builder: &Builder<'f>) -> Option<TypeRef<'f>> {
        match self.element {
            Some(element) => Some(builder.element_type(element)),
            None if self.is_like(builder, builder.string_attribute("")) => {
                builder.parse_type("none").ok()
            }
            None => None,
        }
    }
}
