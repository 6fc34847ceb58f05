//! Input that would crash MLIR or be misread, as the library meets it.

mod crashes;
mod names;
mod nesting;

use opsmith::prelude::*;

/// Checks that `text` is refused on line `line`, with `fault` in the message.
#[track_caller]
fn refuses(text: &str, line: u32, fault: &str) {
    let Err(error) = Module::parse(&Context::new(), text) else {
        panic!("this parses: {text:.300}");
    };
    assert!(error.message().contains(fault), "{error}\n{text:.300}");
    assert_eq!(error.place().map(|place| place.line), Some(line), "{error}");
}
