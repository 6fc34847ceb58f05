//! The other ways in which MLIR stores plain values. Imported ops convert through these.

macro_rules! wrappers {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub $inner);

        impl From<$inner> for $name {
            fn from(inner: $inner) -> Self {
                Self(inner)
            }
        }

        impl From<$name> for $inner {
            fn from(wrapper: $name) -> Self {
                wrapper.0
            }
        }
    )*};
}

wrappers! {
    /// A unit attribute, which is set or absent.
    Flag(bool);
    /// `@name`
    Symbol(String);
    /// `1 : index`
    Index(i64);
    /// `[1, 2]`
    List64(Vec<i64>);
    /// `[1 : i32, 2 : i32]`
    List32(Vec<i32>);
    /// `dense<[1, 2]> : tensor<2xi64>`
    Elements64(Vec<i64>);
    /// `[[0, 1], [2]]`
    Groups(Vec<Vec<i64>>);
}
