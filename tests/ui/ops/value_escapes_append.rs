fn main() {
    let context = opsmith::Context::new();
    let block = opsmith::melior::ir::Block::new(&[]);
    let mut kept = None;
    let _ = context.append_to(&block, [], |f, []| {
        kept = f.index(0).ok();
        Ok([])
    });
    println!("{kept:?}");
}
