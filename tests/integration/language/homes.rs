//! Formulas that need loops also serve as callees, as ops of a dialect, and in objects.

use super::forms::in_every_form;
use super::recurrences::scanning::{integral, solve_lower};
use super::scatters::scattering::histogram;
use crate::support::{both_paths, count, pipe, stock};
use opsmith::dialect::lower_to_linalg;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

#[test]
fn a_formula_calls_scatters_and_recurrences() {
    #[op]
    fn below(x: Tensor<u8, H, W>, y: Out<i32, H, W>) {
        total[[v]] = total.get([v - 1]).unwrap_or(0) + histogram(x)[[v]];
        y[[h, w]] =
            total[[x[[h, w]]]] * 100 + histogram(x)[[x[[h, w]]]] + integral(x)[[h, w]] * 1000;
    }
    #[op]
    fn twice(l: Tensor<f32, N, N>, b: Tensor<f32, N>, x: Out<f32, N>) {
        x[[i]] = solve_lower(l, solve_lower(l, b))[[i]] + x.get([i + 1]).unwrap_or(0.0);
    }
    in_every_form::<below>(|op| {
        op.gives(
            &[&array![[3u8, 1], [3, 9]]],
            &[&array![[3302, 4101], [6302, 16401]]],
        );
    });
    in_every_form::<twice>(|op| {
        op.gives(
            &[&array![[2f32, 0.], [1., 4.]], &array![4f32, 38.]],
            &[&array![3f32, 2.]],
        );
    });
}

const BINS: usize = 3;
const GAIN: f32 = 2.0;

#[test]
fn rust_constants_and_paths_serve_in_them() {
    #[op]
    fn fullest(at: Tensor<u8, N>, y: Out<f32, N>) {
        let count: Tensor<f32, { self::BINS }>;
        count[[at[[n]]]] += f32::exp(0.0);
        y[[n]] = max(|bin| count[[bin]] * [1.0, self::GAIN, 1.0][bin]);
    }
    in_every_form::<fullest>(|op| {
        op.gives(&[&array![1u8, 0, 1]], &[&array![4f32, 4., 4.]]);
    });
}

#[dialect]
mod looping {
    #[op]
    fn count(x: Tensor<u8, N>, y: Out<i32, 256>) {
        y[[x[[n]]]] += 1;
    }

    #[op]
    fn append<T: Real>(row: Tensor<T, D>, at: Scalar<usize>, cache: Out<T, S, D>) {
        cache[[at, d]] = row[[d]];
    }

    #[op]
    fn running<T: Real>(x: Tensor<T, N>, y: Out<T, N>) {
        y[[i]] = x[[i]] + max(0..i, |j| y[[j]]).max(0 as T);
    }

    #[op]
    fn order<T: Real>(x: Tensor<T, N>, y: Out<T, N>) {
        y[[i]] = x.sort(0).0[[i]];
    }
}

#[test]
fn they_are_ops_of_a_dialect() -> Result<()> {
    let context = Context::new();
    context.register(looping::dialect())?;
    let mut module = Module::new(&context);
    let types = [
        tensor::<u8>([DYNAMIC]),
        scalar::<usize>(),
        tensor::<u8>([2, DYNAMIC]),
    ];
    module.func("main", types, |f, [x, at, cache]| {
        let row = looping::running(looping::order(x));
        Ok([
            f.emit(looping::count(x))?,
            f.emit(looping::append(row, at).into(cache))?,
        ])
    })?;
    let mut module = Module::parse(&context, &module.to_string())?;
    assert_eq!(
        (count(&module, "looping.order"), count(&module, "scf.for")),
        (1, 0)
    );
    for program in both_paths(&module) {
        let (x, cache) = (array![200u8, 3, 3], Array2::<u8>::ones((2, 3)));
        let (counts, cache): (Array1<i32>, Array2<u8>) =
            program.call("main", (&x, 1usize, &cache))?;
        assert_eq!((counts[3], counts[200], counts.sum()), (2, 1, 3));
        assert_eq!(cache, array![[1, 1, 1], [3, 6, 206]]);
    }
    lower_to_linalg(&mut module)?;
    stock("mlir-opt", &[], &module.to_string());
    Ok(())
}

#[test]
fn they_run_from_an_object() -> Result<()> {
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let mut module = Module::new(&context);
    module.func("image", [tensor::<u8>([2, 3])], |f, [x]| {
        Ok([f.emit(histogram(x))?, f.emit(integral(x))?])
    })?;
    let row = memref::<f32>([3]);
    let types = [row.clone(), row, scalar::<usize>(), memref::<f32>([2, 3])];
    module.func("keep", types, |f, [x, row, at, cache]| {
        f.emit(looping::order(x).generic().into(row))?;
        f.emit(looping::append(row, at).generic().into(cache))
            .map(|_| [])
    })?;
    let object = Object::compile(&module, &Target::host(), "own")?
        .write(&folder)
        .unwrap();
    let source = r#"
        #include "own.h"
        #include <stdio.h>
        int main(void) {
          uint8_t x[] = {1, 200, 1, 4, 5, 6};
          int32_t count[256], total[6];
          float keys[] = {3, 1, 2}, row[3], cache[6] = {7};
          if (own_image(x, count, total, NULL) || own_keep(keys, row, 1, cache, NULL)) return 1;
          printf("%d %d %d %g %g %g ", count[1], count[200], total[5], cache[0], cache[3], cache[5]);
          return puts(own_status_message(own_keep(keys, row, 2, cache, NULL))) < 0;
        }"#;
    let [object, include, main] = [object, folder.path().into(), folder.path().join("main")]
        .map(|path| path.display().to_string());
    let built = pipe(
        "cc",
        &["-I", &include, &object, "-x", "c", "-", "-lm", "-o", &main],
        source,
    );
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let printed = String::from_utf8(pipe(main, &[], "").stdout).unwrap();
    assert!(
        printed.starts_with("2 1 217 7 1 3 ")
            && printed.contains("`cache` is written out of range"),
        "{printed}"
    );
    Ok(())
}
