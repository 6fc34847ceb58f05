//! `#[op]` works wherever a function does, whatever names are in scope.
#![forbid(unsafe_code)]

use super::cases::check;
use opsmith::ndarray::array;

#[allow(dead_code, non_camel_case_types, unused_macros)]
#[deny(warnings, missing_docs, clippy::pedantic)]
mod shadowed {
    struct Result;
    struct Option;
    struct Vec;
    struct Box;
    struct String;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Value;
    trait Into {}
    trait From {}
    trait Clone {}
    mod std {}
    mod core {}
    macro_rules! vec {
        () => {};
    }
    macro_rules! format {
        () => {};
    }
    macro_rules! assert {
        () => {};
    }

    /// Has parameters named as the generated code's own are.
    #[opsmith::op]
    pub fn call(op: Tensor<i32, N>, r#in: Out<i32, N>, builder: i32, #[default(2)] call: i32) {
        r#in[[i]] = op[[i]] * call + builder;
    }

    /// Has an index named as a tensor is.
    #[opsmith::op]
    pub fn r#loop(k: Tensor<i32, N>, r#type: Out<i32, N>, r#else: Out<i32, N>) {
        r#type[[k]] = call(k, 1)[[k]];
        r#else[[k]] = k[[k]] + k as i32;
    }
}

macro_rules! elementwise {
    ($name:ident, $of:ty, $size:literal, $operator:tt, $amount:expr) => {
        #[opsmith::op]
        fn $name(x: Tensor<$of, $size>, y: Out<$of, $size>) {
            y[[i]] = x[[i]] $operator $amount;
        }
    };
}
elementwise!(triple, i32, 2, *, 1 + 2);

#[test]
fn names_and_macros_do_not_interfere() {
    check(|cases| {
        let x = array![1, 5];
        cases.expect(
            [&x],
            |f, [x]| Ok([f.emit(shadowed::call(x, 1).call(3))?, f.emit(triple(x))?]),
            [&array![4, 16], &array![3, 15]],
        );
        cases.expect(
            [&x],
            |f, [x]| f.emit(shadowed::r#loop(x).into_type(x)),
            [&array![3, 11], &array![1, 6]],
        );
    });
}
