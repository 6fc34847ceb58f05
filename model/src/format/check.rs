//! Refuses a format whose text would not parse back to the same op.

use super::{Count, Named, Part, Piece, neighbours};
use crate::error::{Result, fail};
use std::collections::BTreeSet;

#[derive(Default)]
struct Seen {
    /// Each part, with whether it is its type that is meant.
    parts: BTreeSet<(Part, bool)>,
    dictionaries: usize,
}

pub fn check(pieces: &[Piece], names: &[Named]) -> Result<()> {
    let mut seen = Seen::default();
    seen.visit(pieces, names, None)?;
    neighbours::check(pieces, &[], names, &[])?;
    check_brackets(pieces)?;
    if seen.dictionaries != 1 {
        fail!("a format needs `attr-dict` exactly once, so that no attribute is lost");
    }
    for Named {
        name,
        part,
        is_implied,
        ..
    } in names
    {
        if matches!(
            part,
            Part::Operand(_) | Part::Region(_) | Part::Successor(_)
        ) && !seen.parts.contains(&(*part, false))
        {
            fail!("the format lacks `${name}`");
        }
        if matches!(part, Part::Operand(_) | Part::Result(_))
            && !is_implied
            && !seen.parts.contains(&(*part, true))
        {
            fail!("the format lacks `type(${name})`, and nothing else fixes that type");
        }
    }
    Ok(())
}

/// Checks the format of a type or an attribute.
pub fn check_parameters(pieces: &[Piece], names: &[Named]) -> Result<()> {
    let is_token =
        |piece: &Piece, text: &str| matches!(piece, Piece::Token(token) if token == text);
    let is_plain = |piece: &Piece| {
        matches!(
            piece,
            Piece::Token(_) | Piece::Space(_) | Piece::Parts(_) | Piece::Custom { .. }
        )
    };
    if !pieces.iter().all(is_plain) {
        fail!(
            "the format of a type or an attribute has only `literals`, `$fields` and `custom<..>`"
        );
    }
    // MLIR finds the end of the text by its brackets.
    let mut depth = 0;
    for (position, piece) in pieces.iter().enumerate() {
        depth += i32::from(is_token(piece, "<")) - i32::from(is_token(piece, ">"));
        if (depth > 0) == (position + 1 == pieces.len()) || depth < 0 || pieces.len() == 1 {
            fail!("the format of a type or an attribute stands between `<` and `>`");
        }
    }
    check_brackets(pieces)?;
    let mut seen = Seen::default();
    seen.visit(pieces, names, None)?;
    for Named {
        name, part, count, ..
    } in names
    {
        if !seen.parts.contains(&(*part, false)) {
            fail!("the format lacks `${name}`");
        }
        let Some(place) = pieces
            .iter()
            .position(|piece| *piece == Piece::Parts(vec![*part]))
        else {
            continue;
        };
        let ends_list = [">", ")", "]", "}"]
            .iter()
            .any(|end| is_token(&pieces[place + 1], end));
        if *count == Count::Variadic && !ends_list {
            fail!("`${name}` is a list, so a closing bracket must follow it");
        }
    }
    Ok(())
}

/// The limit on the nesting of text counts brackets, so each op must close those that it opens.
fn check_brackets(pieces: &[Piece]) -> Result<()> {
    let mut open = Some(0usize);
    for piece in pieces {
        match piece {
            Piece::Token(token) if "([{".contains(token) => open = open.map(|open| open + 1),
            Piece::Token(token) if ")]}".contains(token) => {
                open = open.and_then(|open| open.checked_sub(1))
            }
            Piece::Group {
                then, otherwise, ..
            } => check_brackets(then).and(check_brackets(otherwise))?,
            _ => {}
        }
    }
    if open != Some(0) {
        fail!("the brackets of a format must come in pairs, also within each optional group");
    }
    Ok(())
}

impl Seen {
    fn visit(&mut self, pieces: &[Piece], names: &[Named], anchor: Option<&[Part]>) -> Result<()> {
        for piece in pieces {
            match piece {
                Piece::Token(_) | Piece::Space(_) => {}
                Piece::Dictionary { .. } if anchor.is_some() => {
                    fail!("`attr-dict` cannot be in an optional group")
                }
                Piece::Dictionary { .. } => self.dictionaries += 1,
                Piece::Custom { .. } if anchor.is_some() => {
                    fail!("`custom<..>` cannot be in an optional group; let its functions decide")
                }
                Piece::Custom { arguments, .. } => {
                    for &(part, typed) in arguments {
                        if matches!(part, Part::Successor(_)) {
                            fail!("`custom<..>` cannot have a successor");
                        }
                        // Its functions deal with an attribute that is absent.
                        let named = names.iter().map(|&named| Named {
                            is_implied: true,
                            ..named
                        });
                        self.list(&[part], typed, &Vec::from_iter(named), None)?;
                    }
                }
                Piece::Parts(parts) => self.list(parts, false, names, anchor)?,
                Piece::Types(parts) => self.list(parts, true, names, anchor)?,
                Piece::FunctionType(inputs, results) => {
                    self.list(inputs, true, names, anchor)?;
                    self.list(results, true, names, anchor)?;
                }
                Piece::Group {
                    anchor,
                    then,
                    otherwise,
                } => {
                    if !matches!(
                        then.iter().find(|piece| !matches!(piece, Piece::Space(_))),
                        Some(Piece::Token(_) | Piece::Parts(_) | Piece::Types(_))
                    ) {
                        fail!("an optional group starts with a literal, a `$name` or a `type(..)`");
                    }
                    self.visit(then, names, Some(anchor))?;
                    self.visit(otherwise, names, Some(&[]))?;
                }
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        parts: &[Part],
        typed: bool,
        names: &[Named],
        anchor: Option<&[Part]>,
    ) -> Result<()> {
        let named: Vec<_> = names
            .iter()
            .filter(|named| parts.contains(&named.part))
            .collect();
        for Named {
            name,
            part,
            count,
            is_implied,
        } in &named
        {
            match (part, typed) {
                (Part::Result(_), false) => {
                    fail!("a format has only the type of a result: write `type(${name})`")
                }
                (Part::Attribute(_) | Part::Region(_) | Part::Successor(_), true) => {
                    fail!("`${name}` has no type to print")
                }
                _ if !self.parts.insert((*part, typed)) => fail!("the format has `${name}` twice"),
                (Part::Successor(position @ 1..), _)
                    if !self.parts.contains(&(Part::Successor(position - 1), false)) =>
                {
                    fail!("`${name}` must follow the successor that is declared before it")
                }
                (Part::Region(_), _) if anchor.is_none_or(|anchor| anchor.contains(part)) => {}
                (Part::Attribute(_), _)
                    if anchor.is_none() && *count == Count::Optional && !is_implied =>
                {
                    fail!(
                        "`${name}` may be absent, so it needs an optional group, as in `(${name}^)?`"
                    )
                }
                _ if anchor.is_some() && *count == Count::One => {
                    fail!("`${name}` is always there, so it cannot be in an optional group")
                }
                (Part::Attribute(_), _) if *is_implied => {}
                _ if anchor.is_some_and(|anchor| !anchor.contains(part)) => {
                    fail!(
                        "`${name}` may be there when its group is not, or the reverse; give it a group of its own"
                    )
                }
                _ => {}
            }
        }
        // The types of operands are divided as the operands were.
        let is_divided = typed && parts.iter().all(|part| matches!(part, Part::Operand(_)));
        if !is_divided
            && named
                .iter()
                .filter(|named| named.count != Count::One)
                .count()
                > 1
        {
            fail!("one list cannot hold two parts whose lengths vary; name each with `$`");
        }
        Ok(())
    }
}
