//! Custom syntax, written as a format string in the style of ODS's `assemblyFormat`.
//!
//! The macro parses a format to check it, and the parser and printer of the op both run from it.

mod check;
mod neighbours;
mod spacing;

pub use spacing::Spacing;

use crate::error::{Result, fail};

/// How many values a part of an op stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Variadic,
}

/// A part of an op that a format can name, with its position among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Part {
    Operand(usize),
    Result(usize),
    Attribute(usize),
    Region(usize),
    /// A block to branch to, with the operands that it is given.
    Successor(usize),
}

/// What a format needs to know of a part.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    /// Its name, without the `$`.
    pub name: &'a str,
    /// Which part it is.
    pub part: Part,
    /// An attribute that may be left out is `Optional`.
    pub count: Count,
    /// Whether the format may leave out its type. For an attribute, whether it always has a value. For a
    /// successor, whether it has no operands of its own.
    pub is_implied: bool,
}

/// One piece of a format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A keyword or punctuation.
    Token(String),
    /// ` ` forces a space, an empty literal prevents one, and `\n` starts a line.
    Space(Option<char>),
    /// `$name`, `operands` or `regions`.
    Parts(Vec<Part>),
    /// `type(..)`
    Types(Vec<Part>),
    /// `functional-type(.., ..)`
    FunctionType(Vec<Part>, Vec<Part>),
    /// `custom<Name>(.., ..)`, which a pair of functions reads and writes.
    Custom {
        /// What stands between `<` and `>`.
        name: String,
        /// Each part, with whether it is its type that is meant.
        arguments: Vec<(Part, bool)>,
    },
    /// `attr-dict`, or `attr-dict-with-keyword`.
    Dictionary {
        /// Whether `attributes` comes first.
        keyword: bool,
    },
    /// `(.. ^ ..)?`, or `(.. ^ ..) : (..)?`
    Group {
        /// The parts whose presence decides whether it is printed.
        anchor: Vec<Part>,
        /// What stands there if they are present.
        then: Vec<Piece>,
        /// What stands there if not.
        otherwise: Vec<Piece>,
    },
}

const PUNCTUATION: [&str; 16] = [
    "->", ":", ",", "=", "<", ">", "(", ")", "[", "]", "{", "}", "?", "+", "*", "...",
];

/// Parses and checks the format of an op that has the parts `names`.
///
/// # Errors
///
/// If it is malformed, or could not be read back without loss.
pub fn parse(text: &str, names: &[Named]) -> Result<Vec<Piece>> {
    let mut reader = Reader {
        rest: text.trim_start(),
        names,
    };
    let mut pieces = Vec::new();
    while !reader.rest.is_empty() {
        pieces.push(if reader.eat("(") {
            reader.group()?
        } else {
            reader.piece()?
        });
    }
    check::check(&pieces, names)?;
    Ok(pieces)
}

/// Parses and checks the format of a type or an attribute that has these fields.
///
/// # Errors
///
/// If it is malformed, or could not be read back without loss.
pub fn parse_parameters(text: &str, fields: &[(&str, Count)]) -> Result<Vec<Piece>> {
    let named = |(position, &(name, count))| Named {
        name,
        part: Part::Attribute(position),
        count,
        is_implied: true,
    };
    let names = Vec::from_iter(fields.iter().enumerate().map(named));
    let mut reader = Reader {
        rest: text.trim_start(),
        names: &names,
    };
    let mut pieces = Vec::new();
    while !reader.rest.is_empty() {
        pieces.push(reader.piece()?);
    }
    check::check_parameters(&pieces, &names)?;
    Ok(pieces)
}

struct Reader<'a> {
    rest: &'a str,
    names: &'a [Named<'a>],
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest.trim_start())
            .is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.unexpected(&format!("`{token}`"))
        }
    }

    fn unexpected<T>(&self, expected: &str) -> Result<T> {
        match self.rest.split_whitespace().next() {
            Some(found) => fail!("expected {expected} in the format, found `{found}`"),
            None => fail!("expected {expected} at the end of the format"),
        }
    }

    fn word(&mut self) -> &'a str {
        let word = &self.rest[..self
            .rest
            .find(|character| !is_word(character) && character != '-')
            .unwrap_or(self.rest.len())];
        self.eat(word);
        word
    }

    fn all(&self, is_kind: fn(&Part) -> bool) -> Vec<Part> {
        self.names
            .iter()
            .map(|named| named.part)
            .filter(is_kind)
            .collect()
    }

    fn parts(&mut self) -> Result<Vec<Part>> {
        if self.eat("$") {
            let name = self.word();
            let Some(named) = self.names.iter().find(|named| named.name == name) else {
                fail!("the format names `${name}`, but the op has no such part")
            };
            return Ok(vec![named.part]);
        }
        let before = self.rest;
        Ok(match self.word() {
            "operands" => self.all(|part| matches!(part, Part::Operand(_))),
            "results" => self.all(|part| matches!(part, Part::Result(_))),
            "regions" => self.all(|part| matches!(part, Part::Region(_))),
            _ => {
                self.rest = before;
                return self.unexpected(
                    "a `literal`, a `$name`, `type(..)`, `functional-type(..)` or `attr-dict`",
                );
            }
        })
    }

    fn piece(&mut self) -> Result<Piece> {
        if let Some(rest) = self.rest.strip_prefix('`') {
            let Some((text, rest)) = rest.split_once('`') else {
                fail!("a literal in the format lacks its closing backtick")
            };
            self.rest = rest.trim_start();
            let is_keyword = text
                .starts_with(|first: char| is_word(first) && !first.is_ascii_digit())
                && text.chars().all(|each| is_word(each) || each == '.');
            return Ok(match text {
                "" => Piece::Space(None),
                " " => Piece::Space(Some(' ')),
                "\n" | "\\n" => Piece::Space(Some('\n')),
                _ if is_keyword || PUNCTUATION.contains(&text) => Piece::Token(text.to_owned()),
                _ => fail!(
                    "the literal `{text}` is neither a keyword nor one of {}",
                    PUNCTUATION.join(" ")
                ),
            });
        }
        let before = self.rest;
        let piece = match self.word() {
            "attr-dict" => return Ok(Piece::Dictionary { keyword: false }),
            "attr-dict-with-keyword" => return Ok(Piece::Dictionary { keyword: true }),
            // Everything is printed qualified. The check keeps the recursion shallow.
            "qualified" if self.eat("(") && !self.rest.starts_with("qualified") => self.piece()?,
            "type" if self.eat("(") => Piece::Types(self.parts()?),
            "custom" if self.eat("<") => self.custom()?,
            "functional-type" if self.eat("(") => {
                let inputs = self.parts()?;
                self.expect(",")?;
                Piece::FunctionType(inputs, self.parts()?)
            }
            _ => {
                self.rest = before;
                return self.parts().map(Piece::Parts);
            }
        };
        self.expect(")")?;
        Ok(piece)
    }

    /// What follows `custom<`, up to its closing bracket.
    fn custom(&mut self) -> Result<Piece> {
        let name = self.word().to_owned();
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || name.contains('-') {
            fail!("`custom<..>` needs a name, as in `custom<Sizes>($sizes)`");
        }
        self.expect(">")?;
        self.expect("(")?;
        let mut arguments = Vec::new();
        while arguments.is_empty() && !self.rest.starts_with(')') || self.eat(",") {
            let is_type = self.eat("type");
            if is_type {
                self.expect("(")?;
            }
            if !self.rest.starts_with('$') {
                return self.unexpected("a `$name` or a `type($name)`");
            }
            arguments.extend(self.parts()?.into_iter().map(|part| (part, is_type)));
            if is_type {
                self.expect(")")?;
            }
        }
        Ok(Piece::Custom { name, arguments })
    }

    fn group(&mut self) -> Result<Piece> {
        let (mut anchors, mut then, mut otherwise) = (Vec::new(), Vec::new(), Vec::new());
        while !self.eat(")") {
            then.push(self.piece()?);
            match (self.eat("^"), &then[then.len() - 1]) {
                (true, Piece::Parts(parts) | Piece::Types(parts)) => anchors.push(parts.clone()),
                (true, _) => {
                    fail!("only a `$name` or a `type(..)` can be the anchor `^` of a group")
                }
                (false, _) => {}
            }
        }
        if self.eat(":") {
            self.expect("(")?;
            while !self.eat(")") {
                otherwise.push(self.piece()?);
            }
        }
        self.expect("?")?;
        match <[_; 1]>::try_from(anchors) {
            Ok([anchor]) => Ok(Piece::Group {
                anchor,
                then,
                otherwise,
            }),
            Err(_) => fail!("an optional group needs exactly one anchor, as in `(`,` $name^)?`"),
        }
    }
}

#[cfg(test)]
mod tests;
