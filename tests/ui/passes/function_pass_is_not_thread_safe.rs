use opsmith::prelude::*;

fn counter() -> Pass {
    let count = std::sync::mpsc::channel::<u8>().1;
    Pass::function("count", "", move |_, _| {
        count.recv().ok();
        Ok(())
    })
}

fn main() {}
