use opsmith::melior::ir;

fn main() {
    let context = opsmith::Context::new();
    let block = ir::Block::new(&[]);
    let results = context.append_to(&block, [], |f, []| Ok([f.index(0)?]));
    drop(block);
    drop(results);
}
