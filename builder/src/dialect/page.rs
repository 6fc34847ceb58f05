//! The documentation of a stock op.

/// What the `.td` file of a stock op says of it.
#[derive(Debug)]
pub struct Page {
    /// The op's full name.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Each title, with its lines.
    pub sections: &'static [(&'static str, &'static str)],
}
