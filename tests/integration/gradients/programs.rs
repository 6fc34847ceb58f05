//! Random programs of the ops that exporters write.

use super::check;

/// Each makes `%y` of `%a` and `%b`. `T` is 3 by 4, and `#` makes a name its own.
const STEPS: [&str; 23] = [
    "%y = arith.mulf %a, %b : T",
    "%s# = arith.addf %a, %b : T\n%y = math.sin %s# : T",
    "%s# = tensor.extract_slice %a[1, 0][2, 2][1, 2] : T to tensor<2x2xf64>
     %y = tensor.insert_slice %s# into %b[0, 1][2, 2][2, 1] : tensor<2x2xf64> into T",
    "%s# = tensor.extract_slice %a[%one, 0][1, 4][1, 1] : T to tensor<4xf64>
     %e# = tensor.empty() : tensor<3x4xf64>
     %t# = linalg.broadcast ins(%s# : tensor<4xf64>) outs(%e# : tensor<3x4xf64>) dimensions = [0]
     %y = tensor.cast %t# : tensor<3x4xf64> to T",
    "%v# = tensor.extract %b[%one, %two] : T
     %s# = tensor.extract_slice %a[0, 0][2, 2][1, 1] : T to tensor<2x2xf64>
     %p# = tensor.pad %s# low[1, 1] high[0, 1] { ^at(%i#: index, %j#: index): tensor.yield %v# : f64 } : tensor<2x2xf64> to tensor<3x4xf64>
     %y = tensor.cast %p# : tensor<3x4xf64> to T",
    "%c# = tensor.concat dim(1) %a, %b : (T, T) -> tensor<3x8xf64>
     %s# = tensor.extract_slice %c#[0, 2][3, 4][1, 1] : tensor<3x8xf64> to tensor<3x4xf64>
     %y = tensor.cast %s# : tensor<3x4xf64> to T",
    "%k# = tensor.cast %a : T to tensor<3x4xf64>
     %c# = tensor.collapse_shape %k# [[0, 1]] : tensor<3x4xf64> into tensor<12xf64>
     %e# = tensor.expand_shape %c# [[0, 1]] output_shape [4, 3] : tensor<12xf64> into tensor<4x3xf64>
     %t# = linalg.transpose ins(%e# : tensor<4x3xf64>) outs(%k# : tensor<3x4xf64>) permutation = [1, 0]
     %y = tensor.cast %t# : tensor<3x4xf64> to T",
    "%w# = tensor.extract_slice %b[0, 0][3, 3][1, 1] : T to tensor<3x3xf64>
     %y = linalg.matmul ins(%w#, %a : tensor<3x3xf64>, T) outs(%b : T) -> T",
    "%g# = tensor.generate { ^at(%i#: index, %j#: index):
       %k# = arith.muli %i#, %j# : index
       %r# = arith.remui %k#, %two : index
       %v# = tensor.extract %a[%r#, %r#] : T
       %w# = tensor.extract %b[%i#, %j#] : T
       %p# = arith.mulf %v#, %w# : f64
       tensor.yield %p# : f64 } : tensor<3x4xf64>
     %y = tensor.cast %g# : tensor<3x4xf64> to T",
    "%y = func.call @g(%a, %b) : (T, T) -> T",
    "%v# = tensor.extract %a[%zero, %zero] : T
     %w# = tensor.extract %b[%one, %one] : T
     %c# = arith.cmpf olt, %v#, %w# : f64
     %y = scf.if %c# -> T { %p# = math.tanh %a : T
       scf.yield %p# : T } else { scf.yield %b : T }",
    "%y = scf.for %i# = %one to %five step %two iter_args(%s# = %a) -> T {
       %p# = arith.mulf %s#, %b : T
       %q# = math.cos %p# : T
       scf.yield %q# : T }",
    "%y = scf.for %i# = %one to %three step %one iter_args(%s# = %a) -> T {
       %t# = scf.for %j# = %zero to %i# step %one iter_args(%u# = %s#) -> T {
         %n# = arith.addi %j#, %two : index
         %v# = tensor.extract_slice %u#[%j#, 0][1, %n#][1, 1] : T to tensor<?xf64>
         %w# = tensor.extract_slice %b[%i#, 1][1, %n#][1, 1] : T to tensor<?xf64>
         %p# = arith.mulf %v#, %w# : tensor<?xf64>
         %z# = tensor.insert_slice %p# into %u#[%i#, 0][1, %n#][1, 1] : tensor<?xf64> into T
         scf.yield %z# : T }
       scf.yield %t# : T }",
    "%v# = tensor.extract %a[%one, %zero] : T
     %r# = scf.for %i# = %zero to %three step %one iter_args(%s# = %v#) -> f64 {
       %t# = scf.for %j# = %zero to %i# step %one iter_args(%u# = %s#) -> f64 {
         %w# = tensor.extract %b[%i#, %j#] : T
         %p# = arith.mulf %u#, %w# : f64
         %q# = math.cos %p# : f64
         scf.yield %q# : f64 }
       %z# = arith.mulf %t#, %s# : f64
       scf.yield %z# : f64 }
     %y = tensor.insert %r# into %a[%two, %one] : T",
    "%y = scf.for %i# = %zero to %three step %one iter_args(%s# = %a) -> T {
       %p# = arith.mulf %s#, %b : T
       %q# = math.sin %p# : T
       %v# = tensor.extract %q#[%one, %i#] : T
       %t# = tensor.insert %v# into %s#[%i#, %two] : T
       %r# = tensor.extract_slice %q#[%i#, 1][1, 3][1, 1] : T to tensor<3xf64>
       %u# = tensor.insert_slice %r# into %t#[1, 0][1, 3][1, 1] : tensor<3xf64> into T
       scf.yield %u# : T }",
    "%y = linalg.softmax dimension(1) ins(%a : T) outs(%b : T) -> T",
    "%s# = tensor.extract_slice %b[0, 0][3, 1][1, 1] : T to tensor<3xf64>
     %y, %l# = tm_tensor.scan dimension(1) inclusive(true) ins(%a : T) outs(%b, %s# : T, tensor<3xf64>) {
       ^both(%p#: f64, %q#: f64): %r# = arith.mulf %p#, %q# : f64
       tm_tensor.yield %r# : f64 } -> T, tensor<3xf64>",
    "%y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (2 - i, j floordiv 2)>, affine_map<(i, j) -> (i, i + 1)>,
         affine_map<(i, j) -> (i, j)>], iterator_types = [\"parallel\", \"parallel\"]} ins(%a, %b : T, T) outs(%a : T) {
       ^each(%p#: f64, %q#: f64, %o#: f64): %r# = math.fma %p#, %q#, %o# : f64
       linalg.yield %r# : f64 } -> T",
    "%y = affine.for %i# = 0 to 2 iter_args(%s# = %a) -> T {
       %v# = tensor.extract %s#[%i#, %i#] : T
       %w# = math.exp %v# : f64
       %t# = tensor.insert %w# into %s#[%two, %i#] : T
       affine.yield %t# : T }",
    "%y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = [\"parallel\", \"parallel\"]} outs(%b : T) {
       ^each(%o#: f64): %i# = linalg.index 0 : index
       %j# = linalg.index 1 : index
       %r# = arith.remui %i#, %two : index
       %v# = tensor.extract %a[%r#, %j#] : T
       linalg.yield %v# : f64 } -> T",
    "%s# = arith.constant -128 : i8
     %e# = arith.constant 127 : i8
     %d# = arith.constant 100 : i8
     %y = scf.for %i# = %s# to %e# step %d# iter_args(%u# = %a) -> T : i8 {
       %v# = arith.sitofp %i# : i8 to f64
       %w# = math.sin %v# : f64
       %t# = tensor.insert %w# into %b[%zero, %one] : T
       %p# = arith.mulf %u#, %t# : T
       scf.yield %p# : T }",
    "%s# = tensor.extract_slice %a[0, 0][%two, %three][1, 1] : T to tensor<?x?xf64>
     %t# = tensor.insert_slice %s# into %b[1, 1][%two, %three][1, 1] : tensor<?x?xf64> into T
     %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>],
         iterator_types = [\"parallel\", \"parallel\"]} ins(%t#, %a : T, T) outs(%t# : T) {
       ^each(%p#: f64, %q#: f64, %o#: f64): %r# = arith.addf %p#, %q# : f64
       linalg.yield %r# : f64 } -> T",
    "%y = scf.for %i# = %zero to %two step %one iter_args(%s# = %a) -> T {
       %t# = scf.for %j# = %i# to %two step %one iter_args(%u# = %s#) -> T {
         %v# = scf.for %k# = %zero to %j# step %one iter_args(%w# = %u#) -> T {
           %p# = arith.mulf %w#, %b : T
           %q# = math.cos %p# : T
           scf.yield %q# : T }
         %z# = math.sin %v# : T
         scf.yield %z# : T }
       scf.yield %t# : T }",
];

fn program(steps: &[(&str, [usize; 2])], of: &str) -> String {
    let mut body = String::from_iter(
        ["zero", "one", "two", "three", "four", "five"]
            .iter()
            .zip(0..)
            .map(|(name, value)| format!("%{name} = arith.constant {value} : index\n")),
    );
    let name = regex_lite::Regex::new(r"%([aby])\b").unwrap();
    for (number, (step, [a, b])) in (2..).zip(steps) {
        let value = |found: &regex_lite::Captures| {
            format!("%x{}", [*a, *b, number]["aby".find(&found[1]).unwrap()])
        };
        body += &(name
            .replace_all(step, value)
            .replace('#', &number.to_string())
            + "\n");
    }
    let text = format!(
        "func.func private @g(%a: T, %b: T) -> T {{
           %zero = arith.constant 0 : index
           %v = tensor.extract %a[%zero, %zero] : T
           %w = tensor.extract %b[%zero, %zero] : T
           %less = arith.cmpf olt, %v, %w : f64
           cf.cond_br %less, ^end(%a : T), ^more
         ^more: %p = arith.mulf %a, %b : T
           cf.br ^end(%p : T)
         ^end(%r: T): return %r : T }}
         func.func @f(%x0: T, %x1: T) -> (T, T) {{ {body} return %x{}, %x{} : T, T }}",
        steps.len() + 1,
        steps.len() / 2
    );
    text.replace('T', of)
}

#[test]
fn each_step_is_right_alone() {
    for (step, of) in STEPS
        .into_iter()
        .flat_map(|step| ["tensor<3x4xf64>", "tensor<?x?xf64>"].map(|of| (step, of)))
    {
        check(&program(&[(step, [0, 1])], of), &[&[3, 4], &[3, 4]]);
    }
}

/// `OPSMITH_GRADIENTS=200` tries so many.
#[test]
fn random_programs_are_right() {
    for seed in 0..std::env::var("OPSMITH_GRADIENTS").map_or(6, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let step = |next| {
            (
                random.choice(STEPS).unwrap(),
                [next - 1, random.usize(..next)],
            )
        };
        let of = ["tensor<3x4xf64>", "tensor<?x?xf64>"][seed as usize % 2];
        check(
            &program(&Vec::from_iter((2..6).map(step)), of),
            &[&[3, 4], &[3, 4]],
        );
    }
}

#[test]
fn windows_of_any_stride_and_dilation_are_right() {
    let cases = [(1, 1, 7), (2, 1, 3), (3, 2, 2), (2, 3, 2), (4, 1, 2)];
    for ((stride, dilation, size), name) in cases
        .into_iter()
        .flat_map(|it| ["conv", "max", "sum"].map(|name| (it, name)))
    {
        let (op, window) = match name {
            "conv" => ("conv_2d_nchw_fchw", &[2, 2, 3, 3][..]),
            "max" => ("pooling_nchw_max", &[3, 3][..]),
            _ => ("pooling_nchw_sum", &[3, 3][..]),
        };
        let shapes = [&[1, 2, 9, 10], window, &[1, 2, size, size]];
        let spell = |size: &usize| {
            if stride == 2 && dilation == 1 {
                "?x".into()
            } else {
                format!("{size}x")
            }
        };
        let [x, w, y] = shapes
            .map(|shape| format!("tensor<{}f64>", String::from_iter(shape.iter().map(spell))));
        let text = format!(
            "func.func @f(%x: {x}, %w: {w}, %y: {y}) -> {y} {{
               %z = linalg.{op} {{strides = dense<{stride}> : vector<2xi64>, dilations = dense<{dilation}> : vector<2xi64>}}
                 ins(%x, %w : {x}, {w}) outs(%y : {y}) -> {y}
               return %z : {y} }}"
        );
        check(&text, &shapes);
    }
}

#[test]
fn a_padded_convolution_is_right_with_any_margins() {
    let mut random = fastrand::Rng::with_seed(0);
    for case in 0..8 {
        let (stride, dilation, taps) = (1 + case % 3, random.usize(1..3), random.usize(2..4));
        let [top, left, bottom, right] = [(); 4].map(|()| random.usize(..4));
        let (height, width) = (5 + top + bottom, 6 + left + right);
        let [rows, columns] =
            [height, width].map(|it| (it - (taps - 1) * dilation - 1) / stride + 1);
        let shapes: [&[usize]; 3] = [&[1, 8, 5, 6], &[2, 8, taps, taps], &[1, 2, rows, columns]];
        let image = |height: usize, width: usize, channels| match case < 6 {
            true => format!("tensor<1x{channels}x{height}x{width}xf64>"),
            false => format!("tensor<?x{channels}x?x?xf64>"),
        };
        let (x, padded, y) = (
            image(5, 6, 8),
            image(height, width, 8),
            image(rows, columns, 2),
        );
        let w = format!("tensor<2x8x{taps}x{taps}xf64>");
        let text = format!(
            "func.func @f(%x: {x}, %w: {w}, %y: {y}) -> {y} {{ %half = arith.constant 0.5 : f64
               %p = tensor.pad %x low[0, 0, {top}, {left}] high[0, 0, {bottom}, {right}] {{
                 ^at(%n: index, %c: index, %i: index, %j: index): tensor.yield %half : f64 }} : {x} to {padded}
               %z = linalg.conv_2d_nchw_fchw {{strides = dense<{stride}> : vector<2xi64>, dilations = dense<{dilation}> : vector<2xi64>}}
                 ins(%p, %w : {padded}, {w}) outs(%y : {y}) -> {y}
               return %z : {y} }}"
        );
        check(&text, &shapes);
    }
}

/// A function of `%x`, `%w` and `%a` that is one generic. Its body has the elements `%p`, `%q`, `%r` and `%o`, and gives `%t`.
fn generic(maps: [&str; 4], sizes: [&str; 4], kinds: &str, body: &str) -> String {
    let maps = maps
        .map(|map| format!("affine_map<(i, k) -> ({map})>"))
        .join(", ");
    let [x, w, a, y] = sizes.map(|size| format!("tensor<{size}f64>"));
    format!(
        "func.func @f(%x: {x}, %w: {w}, %a: {a}, %y: {y}) -> {y} {{
           %z = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} ins(%x, %w, %a : {x}, {w}, {a}) outs(%y : {y}) {{
           ^each(%p: f64, %q: f64, %r: f64, %o: f64):
             {body}
             %next = arith.addf %o, %t : f64
             linalg.yield %next : f64 }} -> {y}
           return %z : {y} }}"
    )
}

#[test]
fn windows_invent_no_points() {
    let kinds = r#""parallel", "reduction""#;
    let divided = "%s = arith.mulf %p, %q : f64\n%t = arith.divf %s, %r : f64";
    let added = "%s = arith.addf %p, %r : f64\n%t = arith.mulf %s, %q : f64";
    check(
        &generic(
            ["i + k", "k", "i", "i"],
            ["4x", "2x", "3x", "3x"],
            kinds,
            divided,
        ),
        &[&[4], &[2], &[3], &[3]],
    );
    check(
        &generic(
            ["i + k", "k", "i", ""],
            ["3x", "3x", "1x", ""],
            kinds,
            added,
        ),
        &[&[3], &[3], &[1], &[]],
    );
    check(
        &generic(["i + k", "k", "i", "i"], ["?x"; 4], kinds, added),
        &[&[2], &[0], &[3], &[3]],
    );
}

#[test]
fn a_scalar_may_be_an_unused_input_and_be_captured() {
    let text = r#"func.func @f(%s: f64, %x: tensor<3xf64>) -> tensor<3xf64> {
          %y = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
            ins(%s : f64) outs(%x : tensor<3xf64>) { ^each(%unused: f64, %o: f64):
            %t = arith.mulf %o, %s : f64
            linalg.yield %t : f64 } -> tensor<3xf64>
          return %y : tensor<3xf64> }"#;
    check(text, &[&[], &[3]]);
}

#[test]
fn a_maximum_that_is_partly_overwritten_keeps_its_gradient() {
    let text = r#"func.func @f(%x: tensor<3x2xf64>, %start: tensor<3xf64>, %v: tensor<2xf64>) -> tensor<3xf64> {
          %m = linalg.reduce { arith.maximumf } ins(%x : tensor<3x2xf64>) outs(%start : tensor<3xf64>) dimensions = [1]
          %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i + 1)>], iterator_types = ["parallel"]}
            ins(%v : tensor<2xf64>) outs(%m : tensor<3xf64>) { ^each(%a: f64, %o: f64): linalg.yield %a : f64 } -> tensor<3xf64>
          return %y : tensor<3xf64> }"#;
    check(text, &[&[3, 2], &[3], &[2]]);
}
