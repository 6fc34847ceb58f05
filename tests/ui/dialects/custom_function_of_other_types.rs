use opsmith::dialect::custom::{Reader, Writer};
use opsmith::prelude::*;

#[dialect]
mod my {
    #[op(effects, format = "custom<Count>($count) attr-dict")]
    fn wait(count: i64);

    fn parse_count(reader: &mut Reader) -> Result<String> {
        reader.attribute()
    }

    fn print_count(writer: &mut Writer, count: i64) {
        writer.text(count);
    }
}

fn main() {}
