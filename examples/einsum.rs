//! Builds ops at run time, from strings, with no macro.

use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("gram", [tensor::<f64>([2, DYNAMIC])], |f, [x]| {
        let gram = f.emit(einsum("ik,jk->ij", [x, x]))?;
        Ok([gram, f.emit(einsum("ii->", [gram]))?])
    })?;
    println!("{module}");

    let program = Program::compile(&module, &Target::host())?;
    let x = array![[1f64, 2., 3.], [4., 5., 6.]];
    let (gram, trace): (Array2<f64>, f64) = program.call("gram", &x)?;
    println!("{gram}\ntrace: {trace}");
    assert_eq!(gram, x.dot(&x.t()));
    assert_eq!(trace, 91.);
    Ok(())
}
