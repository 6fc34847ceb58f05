//! The README and the pages of `docs/` say what is true.
//!
//! Rust blocks are doctests. `scripts/outside.sh` runs the blocks that install something or build
//! a crate. The tests here run all others.

mod blocks;
mod opdsl;
mod pages;
mod samples;
mod usage;

use pages::{Block, Page, pages, read};

/// A block that no program can read.
fn is_diagram(page: &Page, block: &Block) -> bool {
    (page.path.as_str(), block.language.as_str(), block.number)
        == ("docs/architecture.md", "text", 1)
}

/// Whether `scripts/outside.sh` takes the block from its page.
fn runs_outside(page: &Page, block: &Block) -> bool {
    let call = format!("block {} {} {}", page.path, block.language, block.number);
    read("scripts/outside.sh").contains(&call)
}

fn is_doctest(page: &Page, block: &Block) -> bool {
    ["rust", "rust,no_run", "rust,test_harness"].contains(&block.language.as_str())
        && read("src/lib.rs").contains(&format!("include_str!(\"../{}\")", page.path))
}

#[test]
fn each_block_has_a_check() {
    for page in pages() {
        for block in &page.blocks {
            let checks = [
                is_doctest,
                runs_outside,
                blocks::can_run,
                opdsl::is_example,
                usage::is_synopsis,
                is_diagram,
            ];
            assert!(
                checks.iter().any(|check| check(&page, block)),
                "{}: nothing checks this `{}` block",
                block.place,
                block.language
            );
        }
    }
}

#[test]
fn each_link_leads_somewhere() {
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let mut target = std::path::PathBuf::from(&page.path);
            if !file.is_empty() {
                target.set_file_name(file);
            }
            let has_anchor = || {
                let anchors = Page::read(target.to_str().unwrap()).anchors;
                anchors.iter().any(|each| each == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: `{link}` leads nowhere",
                page.path
            );
        }
    }
}
