//! Refuses a format in which a piece would take the start of the next one for a part of itself.

use super::{Count, Named, Part, Piece};
use crate::error::{Result, fail};

/// What the parser sees first of a piece.
#[derive(Clone, Copy, PartialEq)]
enum Start<'p> {
    Token(&'p str),
    Operand,
    Type,
    /// It depends on the attribute's type, which a format does not know.
    Attribute,
}

/// The keywords that MLIR takes for the start of a type, besides those such as `i8` and `f32`.
const TYPE_NAMES: [&str; 7] = [
    "complex", "index", "memref", "none", "tensor", "tuple", "vector",
];

impl Start<'_> {
    fn of(piece: &Piece) -> Option<Start<'_>> {
        Some(match piece {
            Piece::Token(token) => Start::Token(token),
            Piece::Dictionary { keyword: true } => Start::Token("attributes"),
            Piece::Dictionary { keyword: false } => Start::Token("{"),
            Piece::Types(_) => Start::Type,
            Piece::FunctionType(..) => Start::Token("("),
            Piece::Parts(parts) => match parts.first()? {
                Part::Region(_) => Start::Token("{"),
                Part::Successor(_) => Start::Token("^"),
                Part::Attribute(_) => Start::Attribute,
                _ => Start::Operand,
            },
            Piece::Space(_) | Piece::Group { .. } | Piece::Custom { .. } => return None,
        })
    }

    /// Whether a parser that looks for it would take `other`.
    fn takes(self, other: Self) -> bool {
        match (self, other) {
            (Self::Attribute, _) => false,
            (Self::Type, Self::Token(token)) => token == "(" || TYPE_NAMES.contains(&token),
            _ => self == other,
        }
    }
}

/// The first of `parts` that has a count that `is_wanted`.
fn find<'n>(parts: &[Part], names: &[Named<'n>], is_wanted: fn(Count) -> bool) -> Option<&'n str> {
    let found = (names.iter()).find(|named| parts.contains(&named.part) && is_wanted(named.count));
    found.map(|named| named.name)
}

/// Whether `piece`, which is no group, may print nothing.
fn may_be_empty(piece: &Piece, names: &[Named]) -> bool {
    match piece {
        Piece::Parts(parts) if matches!(parts[..], [Part::Attribute(_)]) => false,
        Piece::Parts(parts) | Piece::Types(parts) => {
            find(parts, names, |count| count == Count::One).is_none()
        }
        Piece::Space(_) | Piece::Dictionary { .. } => true,
        _ => false,
    }
}

/// The pieces that the text of `pieces` can start with, where `after` can start what follows it.
fn starts<'p>(pieces: &'p [Piece], after: &[&'p Piece], names: &[Named]) -> Vec<&'p Piece> {
    let mut found = Vec::new();
    for piece in pieces {
        let goes_on = match piece {
            Piece::Group {
                then, otherwise, ..
            } => {
                found.extend(opening(then));
                found.extend(starts(otherwise, &[], names));
                otherwise.iter().all(|piece| may_be_empty(piece, names))
            }
            _ => {
                found.push(piece);
                may_be_empty(piece, names)
            }
        };
        if !goes_on {
            return found;
        }
    }
    [&found, after].concat()
}

/// The pieces by which the parser may know that a group is there. If the first is a flag, which has
/// no text, the literal after it stands for it.
fn opening(then: &[Piece]) -> Vec<&Piece> {
    let mut pieces = then
        .iter()
        .filter(|piece| !matches!(piece, Piece::Space(_)));
    match (pieces.next(), pieces.next()) {
        (Some(first), Some(second @ Piece::Token(_)))
            if Start::of(first) == Some(Start::Attribute) =>
        {
            vec![first, second]
        }
        (first, _) => Vec::from_iter(first),
    }
}

/// Checks `pieces`, which one of `after` can follow. In a group, `anchor` is known to be there.
pub fn check(pieces: &[Piece], after: &[&Piece], names: &[Named], anchor: &[Part]) -> Result<()> {
    let mut known = names.to_vec();
    for named in known.iter_mut().filter(|named| anchor == [named.part]) {
        named.count = Count::One;
    }
    for (position, piece) in pieces.iter().enumerate() {
        let followers = starts(&pieces[position + 1..], after, &known);
        if let Piece::Group {
            anchor,
            then,
            otherwise,
        } = piece
        {
            check(then, &followers, names, anchor)?;
            check(otherwise, &followers, names, &[])?;
            let instead = starts(otherwise, &followers, names);
            for first in opening(then) {
                check_absence(first, &instead, names)?;
            }
        } else if may_be_empty(piece, &known) {
            check_absence(piece, &followers, names)?;
        }
        let takes_operands = matches!(piece, Piece::Parts(parts) if matches!(parts[..], [Part::Successor(_)]) && names.iter().any(|it| parts[0] == it.part && !it.is_implied));
        if takes_operands
            && followers
                .iter()
                .any(|it| Start::of(it) == Some(Start::Token("(")))
        {
            fail!(
                "a `(` after {} would be read as the start of its operands",
                spelling(piece, names)
            );
        }
        check_comma(piece, &followers, names)?;
    }
    Ok(())
}

/// Fails if one of `followers` would be read as `piece` where that is absent.
fn check_absence(piece: &Piece, followers: &[&Piece], names: &[Named]) -> Result<()> {
    let is_taken = |follower: &&&Piece| {
        (Start::of(piece).zip(Start::of(follower))).is_some_and(|(start, other)| start.takes(other))
    };
    match (piece, followers.iter().find(is_taken)) {
        (_, None) => Ok(()),
        (Piece::Dictionary { keyword: false }, Some(follower @ Piece::Parts(_))) => fail!(
            "the `{{` of {} would be read as `attr-dict`; use `attr-dict-with-keyword`, or move it",
            spelling(follower, names)
        ),
        (_, Some(follower)) => fail!(
            "where {} is absent, {} would be read in its place; put a keyword between them",
            spelling(piece, names),
            spelling(follower, names)
        ),
    }
}

fn check_comma(piece: &Piece, followers: &[&Piece], names: &[Named]) -> Result<()> {
    let (Piece::Parts(parts) | Piece::Types(parts)) = piece else {
        return Ok(());
    };
    let is_open = match parts[..] {
        [_] => |count| count == Count::Variadic,
        _ => |count| count != Count::One,
    };
    let is_comma = |follower: &&Piece| Start::of(follower) == Some(Start::Token(","));
    match find(parts, names, is_open).filter(|_| followers.iter().any(is_comma)) {
        Some(name) => fail!(
            "the `,` after `${name}` would be read as a part of that list; put the list in brackets"
        ),
        None => Ok(()),
    }
}

fn spelling(piece: &Piece, names: &[Named]) -> String {
    let name = |parts| find(parts, names, |_| true).unwrap_or_default();
    match piece {
        Piece::Token(token) => format!("`{token}`"),
        Piece::Parts(parts) => format!("`${}`", name(parts)),
        Piece::Types(parts) => format!("`type(${})`", name(parts)),
        Piece::FunctionType(..) => "`functional-type`".into(),
        _ => "`attr-dict`".into(),
    }
}
