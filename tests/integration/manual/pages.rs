//! Reads the pages. Paths start at the root of the checkout, where cargo runs the tests.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::fs;

#[derive(Default)]
pub struct Page {
    pub path: String,
    pub blocks: Vec<Block>,
    pub links: Vec<String>,
    /// What a link calls each heading.
    pub anchors: Vec<String>,
    /// The code between backticks.
    pub spans: Vec<String>,
}

pub struct Block {
    pub language: String,
    /// Counts the page's blocks in this language, from 1.
    pub number: usize,
    pub place: String,
    pub text: String,
}

pub fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn pages() -> impl Iterator<Item = Page> {
    let docs = fs::read_dir("docs").unwrap();
    docs.map(|entry| entry.unwrap().path().display().to_string())
        .filter(|path| path.ends_with(".md"))
        .chain(["README.md".into(), "CHANGELOG.md".into()])
        .map(|path| Page::read(&path))
}

impl Page {
    pub fn read(path: &str) -> Self {
        let mut page = Self {
            path: path.into(),
            ..Self::default()
        };
        let source = read(path);
        let (mut language, mut text) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    language = name.into_string();
                    text.clear();
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(part) => text += &part,
                Event::Code(span) => {
                    text += &span;
                    page.spans.push(span.into_string());
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    number: page.blocks_in(&language).count() + 1,
                    language: std::mem::take(&mut language),
                    place: format!("{path}:{}", source[..=range.start].lines().count()),
                    text: text.clone(),
                }),
                _ => {}
            }
        }
        page
    }

    pub fn blocks_in(&self, language: &str) -> impl Iterator<Item = &Block> {
        self.blocks
            .iter()
            .filter(move |block| block.language == language)
    }
}

/// GitHub's name for a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    anchor
}
