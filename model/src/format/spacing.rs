//! Where ODS puts a space between the pieces of custom syntax.

/// The last token that was written, or nothing after anything else.
#[derive(Default)]
pub struct Spacing<'a>(&'a str);

impl<'a> Spacing<'a> {
    /// The next piece gets no space.
    pub fn tight() -> Self {
        Self("\n")
    }

    /// What goes before `token`, or before something else if that is empty.
    pub fn before(&mut self, token: &'a str) -> &'static str {
        let last = std::mem::replace(&mut self.0, token);
        let is_tight = match token {
            _ if matches!(last, "(" | "[" | "<" | "{" | "\n") => true,
            ")" | "]" | ">" | "}" | "," => true,
            "(" | "[" | "<" | "{" => !last.starts_with(|first: char| first.is_ascii_punctuation()),
            _ => false,
        };
        if is_tight { "" } else { " " }
    }
}
