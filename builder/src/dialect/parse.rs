//! Reads an op's custom syntax, as its format says.

use super::port::divide;
use super::{Count, Description, Implied, Traits};
use crate::ir::{Builder, Parser, Reported, TypeRef};
use opsmith_model::format::{Part, Piece};

pub fn parse<'f>(
    builder: &Builder<'f>,
    description: &Description,
    parser: &mut Parser<'f>,
) -> Result<(), Reported> {
    let Some(pieces) = description.pieces() else {
        return Err(parser.error_at_name(&format!(
            "has no custom syntax; write it as `\"{}\"(..)`",
            description.name
        )));
    };
    description.regions.iter().for_each(|_| parser.add_region());
    let (operands, results) = (
        vec![Vec::new(); description.operands.len()],
        vec![None; description.results.len()],
    );
    let mut reader = Reader {
        builder,
        description,
        parser,
        operands,
        operand_types: Vec::new(),
        results,
    };
    pieces
        .iter()
        .try_for_each(|piece| reader.piece(piece, true).map(drop))?;
    reader.finish()
}

struct Reader<'a, 'f> {
    builder: &'a Builder<'f>,
    description: &'a Description,
    parser: &'a mut Parser<'f>,
    /// For each group, the parser's number for each of its operands.
    operands: Vec<Vec<usize>>,
    /// Each list of operand types, which can be divided only when the operands are known.
    operand_types: Vec<(&'a [Part], Vec<TypeRef<'f>>)>,
    results: Vec<Option<Vec<TypeRef<'f>>>>,
}

fn position(part: &Part) -> usize {
    let (Part::Operand(position)
    | Part::Result(position)
    | Part::Attribute(position)
    | Part::Region(position)) = *part;
    position
}

impl<'a, 'f> Reader<'a, 'f> {
    fn port(&self, part: &Part) -> &'static super::Port {
        &(if matches!(part, Part::Operand(_)) {
            self.description.operands
        } else {
            self.description.results
        })[position(part)]
    }

    /// Returns whether the piece was there. If it is `required`, its absence is an error.
    fn piece(&mut self, piece: &'a Piece, required: bool) -> Result<bool, Reported> {
        let (found, expected) = match piece {
            Piece::Space(_) => return Ok(true),
            Piece::Token(token) => (self.parser.token(token), format!("`{token}`")),
            Piece::Dictionary { keyword } => {
                return if *keyword && !self.parser.token("attributes") {
                    Ok(false)
                } else {
                    self.parser.dictionary().map(|()| true)
                };
            }
            Piece::Parts(parts) => match parts[..] {
                [Part::Attribute(position)] => {
                    let slot = &self.description.attributes[position];
                    (
                        self.attribute(position, required)?,
                        format!("a `{}` for `{}`", slot.type_name, slot.name),
                    )
                }
                [Part::Region(_), ..] => (self.regions(parts)?, "a region".into()),
                _ => return self.operands(parts, required),
            },
            Piece::Types(parts) => {
                let types = self.list(parts, required, "a type", Parser::r#type)?;
                return (!types.is_empty() || required)
                    .then(|| self.types(parts, types))
                    .transpose()
                    .map(|found| found.is_some());
            }
            Piece::FunctionType(inputs, results) => {
                match self.parser.r#type()?.and_then(TypeRef::signature) {
                    Some(signature) => {
                        return self
                            .types(inputs, signature.0)
                            .and_then(|()| self.types(results, signature.1))
                            .map(|()| true);
                    }
                    None => (false, "a function type".into()),
                }
            }
            Piece::Group {
                anchor,
                then,
                otherwise,
            } => return self.group(anchor, then, otherwise).map(|()| true),
        };
        if required && !found {
            Err(self.parser.error(&format!("expected {expected}")))
        } else {
            Ok(found)
        }
    }

    fn group(
        &mut self,
        anchor: &[Part],
        then: &'a [Piece],
        otherwise: &'a [Piece],
    ) -> Result<(), Reported> {
        let flag = match anchor {
            [Part::Attribute(slot)] => {
                Some(&self.description.attributes[*slot]).filter(|slot| slot.is_flag(self.builder))
            }
            _ => None,
        };
        // A flag has no text of its own: the rest of its group stands for it.
        let mut pieces = then.iter().filter(|piece| {
            !matches!(piece, Piece::Space(_))
                && (flag.is_none() || **piece != Piece::Parts(anchor.to_vec()))
        });
        if !pieces
            .next()
            .map_or(Ok(false), |first| self.piece(first, false))?
        {
            return otherwise
                .iter()
                .try_for_each(|piece| self.piece(piece, true).map(drop));
        }
        if let Some((flag, Ok(unit))) =
            flag.map(|flag| (flag, self.builder.parse_attribute("unit")))
        {
            self.parser.add_attribute(flag.name, unit);
        }
        pieces.try_for_each(|piece| self.piece(piece, true).map(drop))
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
        let most = if counts.contains(&Count::Variadic) {
            usize::MAX
        } else {
            counts.len()
        };
        let mut items = Vec::new();
        while items.len() < most && (items.is_empty() || self.parser.token(",")) {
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
        match divide(parts.iter().map(|part| self.port(part)), items.len()) {
            Some(ranges) => Ok(ranges
                .into_iter()
                .map(|range| items[range].to_vec())
                .collect()),
            None => Err(self
                .parser
                .error(&format!("cannot have {} {what} here", items.len()))),
        }
    }

    fn operands(&mut self, parts: &[Part], required: bool) -> Result<bool, Reported> {
        let operands = self.list(parts, required, "an operand", Parser::operand)?;
        if required || !operands.is_empty() {
            for (part, group) in parts
                .iter()
                .zip(self.divide(parts, &operands, "operand(s)")?)
            {
                self.operands[position(part)] = group;
            }
        }
        Ok(!operands.is_empty())
    }

    fn types(&mut self, parts: &'a [Part], types: Vec<TypeRef<'f>>) -> Result<(), Reported> {
        if matches!(parts.first(), Some(Part::Operand(_))) {
            self.operand_types.push((parts, types));
            return Ok(());
        }
        for (part, group) in parts.iter().zip(self.divide(parts, &types, "type(s)")?) {
            self.results[position(part)] = Some(group);
        }
        Ok(())
    }

    fn regions(&mut self, parts: &[Part]) -> Result<bool, Reported> {
        for (count, part) in parts.iter().enumerate() {
            if count > 0 && !self.parser.token(",") || !self.parser.region(position(part))? {
                return if count == 0 {
                    Ok(false)
                } else {
                    Err(self.parser.error("expected another region"))
                };
            }
        }
        Ok(true)
    }

    fn attribute(&mut self, slot: usize, required: bool) -> Result<bool, Reported> {
        let slot = &self.description.attributes[slot];
        // A case goes first, since MLIR would take `none` or `index` for a type.
        let found = match slot.keywords.iter().find(|case| self.parser.token(case)) {
            Some(case) => Some(self.builder.string_attribute(case)),
            None if slot.keywords.is_empty() => {
                self.parser.attribute(slot.unwritten_type(self.builder))?
            }
            None if required => {
                return Err(self.parser.error(&format!(
                    "expected one of `{}` for `{}`",
                    slot.keywords.join("`, `"),
                    slot.name
                )));
            }
            None => None,
        };
        let Some(found) = found else { return Ok(false) };
        match (slot.normalize)(self.builder, found) {
            Some(value) => self.parser.add_attribute(slot.name, value),
            None => {
                return Err(self.parser.error(&format!(
                    "`{}` needs a `{}`, not `{found}`",
                    slot.name, slot.type_name
                )));
            }
        }
        Ok(true)
    }

    fn finish(mut self) -> Result<(), Reported> {
        let (builder, description) = (self.builder, self.description);
        let mut groups = vec![Vec::new(); self.operands.len()];
        for (parts, types) in std::mem::take(&mut self.operand_types) {
            let wanted: usize = parts
                .iter()
                .map(|part| self.operands[position(part)].len())
                .sum();
            if wanted != types.len() {
                return Err(self.parser.error_at_name(&format!(
                    "has {wanted} operand(s) but {} type(s) for them",
                    types.len()
                )));
            }
            let mut types = types.into_iter();
            parts.iter().for_each(|part| {
                groups[position(part)] = types
                    .by_ref()
                    .take(self.operands[position(part)].len())
                    .collect()
            });
        }
        let written = groups
            .iter()
            .chain(self.results.iter().flatten())
            .flatten()
            .next()
            .copied();
        let shared = written
            .filter(|_| description.traits.has(Traits::SAME_TYPE))
            .map(|of| vec![of]);
        let unknown = |parser: &mut Parser, name| {
            parser.error_at_name(&format!("does not say the type of `{name}`"))
        };
        for (group, (port, operands)) in description.operands.iter().zip(&self.operands).enumerate()
        {
            if groups[group].len() < operands.len() {
                let implied = Description::implied(builder, port, &groups)
                    .or(shared.clone())
                    .ok_or_else(|| unknown(self.parser, port.name))?;
                groups[group] = implied.repeat(operands.len());
            }
            operands
                .iter()
                .zip(&groups[group])
                .try_for_each(|(&operand, &of)| self.parser.add_operand(operand, of))?;
        }
        if description.traits.has(Traits::OPERAND_SEGMENTS) {
            let sizes: Vec<_> = self
                .operands
                .iter()
                .map(|group| group.len() as i32)
                .collect();
            self.parser
                .add_attribute("operandSegmentSizes", builder.i32_array_attribute(&sizes));
        }
        let inferred = self
            .results
            .iter()
            .all(Option::is_none)
            .then(|| description.infer(builder, &groups.concat(), || self.parser.attributes()));
        let results = match inferred.flatten() {
            Some(inferred) => {
                inferred.map_err(|error| self.parser.error_at_name(error.message()))?
            }
            None => {
                let types = |(port, written): (&super::Port, Option<Vec<_>>)| {
                    let absent =
                        (port.count != Count::One && port.implied == Implied::No).then(Vec::new);
                    written
                        .or(absent)
                        .or_else(|| Description::implied(builder, port, &groups))
                        .or(shared.clone())
                        .ok_or_else(|| unknown(self.parser, port.name))
                };
                description
                    .results
                    .iter()
                    .zip(self.results)
                    .map(types)
                    .collect::<Result<Vec<_>, _>>()?
                    .concat()
            }
        };
        results
            .into_iter()
            .for_each(|of| self.parser.add_result(of));
        Ok(())
    }
}

impl super::AttributeSlot {
    /// Whether it takes the attribute `text`, and is not one that takes anything.
    fn is_like(&self, builder: &Builder, text: &str) -> bool {
        let takes = |text| {
            builder
                .parse_attribute(text)
                .is_ok_and(|probe| (self.normalize)(builder, probe).is_some())
        };
        takes(text) && !takes("0")
    }

    /// Whether it is a unit attribute, which is only set or absent.
    pub(super) fn is_flag(&self, builder: &Builder) -> bool {
        self.is_like(builder, "unit")
    }

    /// The type that custom syntax leaves out. Without one, MLIR takes a `:` that follows a number
    /// or a string for the start of its type.
    fn unwritten_type<'f>(&self, builder: &Builder<'f>) -> Option<TypeRef<'f>> {
        match self.element {
            Some(element) => Some(builder.element_type(element)),
            None if self.is_like(builder, "\"\"") => builder.parse_type("none").ok(),
            None => None,
        }
    }
}
