//! Some things must be known of a text before MLIR parses it. This cuts any text, valid or not, into
//! tokens and bracketed groups.

/// Words, strings and punctuation, without blanks and comments.
#[derive(Clone)]
pub struct Tokens<'t>(&'t str);

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self(text)
    }

    /// The text that is left.
    pub fn rest(&self) -> &'t str {
        self.0
    }

    /// The next token, or nothing at the end.
    pub fn peek(&self) -> &'t str {
        self.clone().next().unwrap_or_default()
    }

    /// Takes the token `wanted`, if it is next.
    pub fn eat(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && self.next().is_some()
    }

    /// The next token and, if that opens a bracket, all up to the one that closes it.
    pub fn group(&mut self) -> &'t str {
        self.spanning(|tokens| {
            let mut brackets = Brackets::default();
            tokens.find(|token| brackets.follow(token) == 0);
        })
    }

    /// The next attribute or type, such as `dense<1> : tensor<2xi32>`.
    pub fn value(&mut self) -> &'t str {
        self.spanning(|tokens| {
            tokens.eat("-");
            tokens.group();
            while matches!(tokens.peek(), "<" | "(" | "[") || tokens.eat(":") || tokens.eat("->") {
                tokens.group();
            }
        })
    }

    /// The next value, and each that follows after a comma.
    pub fn values(&mut self) -> Vec<&'t str> {
        let mut values = vec![self.value()];
        while self.eat(",") {
            values.push(self.value());
        }
        values
    }

    /// The text that `advance` passes over.
    fn spanning(&mut self, advance: impl FnOnce(&mut Self)) -> &'t str {
        self.skip_blanks();
        let start = self.0;
        advance(self);
        &start[..start.len() - self.0.len()]
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            // MLIR takes a NUL for a blank.
            self.0 =
                &self.0[length_of(self.0, 0, |byte| byte.is_ascii_whitespace() || byte == 0)..];
            if !self.0.starts_with("//") {
                return;
            }
            self.0 = &self.0[length_of(self.0, 2, |byte| !matches!(byte, b'\n' | b'\r'))..];
        }
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        self.skip_blanks();
        let text = self.0;
        let length = match text.as_bytes() {
            [] => return None,
            [b'"', ..] => string_length(text),
            [b'-', b'>', ..] => 2,
            [b'#' | b'!' | b'%' | b'^', b'0'..=b'9', ..] => {
                length_of(text, 1, |byte| byte.is_ascii_digit())
            }
            [b'#' | b'!' | b'%' | b'^', ..] => {
                length_of(text, 1, |byte| is_in_word(byte) || byte == b'-')
            }
            &[first, ..] if first == b'@' || is_in_word(first) => length_of(text, 1, is_in_word),
            _ => text.ceil_char_boundary(1),
        };
        self.0 = &text[length..];
        Some(&text[..length])
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

/// The position of the first byte from `start` on that is not `wanted`.
fn length_of(text: &str, start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    let after = text.as_bytes()[start..].iter();
    start + after.take_while(|&&byte| wanted(byte)).count()
}

/// The length of the string literal that `text` starts with. Weights are such strings, so this
/// leaves the search to `find`.
fn string_length(text: &str) -> usize {
    let mut end = 1;
    while let Some(quote) = text[end..].find('"') {
        end += quote + 1;
        let before = text[..end - 1].bytes().rev();
        if before.take_while(|&byte| byte == b'\\').count() % 2 == 0 {
            return end;
        }
    }
    text.len()
}

/// For each open bracket, whether it is a `<`. That and `>` may also be comparisons.
#[derive(Default)]
pub struct Brackets(Vec<bool>);

impl Brackets {
    /// The depth after `token`.
    pub fn follow(&mut self, token: &str) -> usize {
        match token {
            "(" | "[" | "{" | "<" => self.0.push(token == "<"),
            ")" | "]" | "}" => while self.0.pop() == Some(true) {},
            ">" if self.0.last() == Some(&true) => self.0.truncate(self.0.len() - 1),
            // No type or attribute holds a value, so such a `<` was a part of an op's syntax.
            _ if token.starts_with('%') => while self.0.pop_if(|is_angle| *is_angle).is_some() {},
            _ => {}
        }
        self.0.len()
    }
}
