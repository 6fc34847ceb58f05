//! The other ways in which MLIR stores plain values. Imported ops convert through these.

use derive_more::{From, Into};

/// A unit attribute, which is set or absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct Flag(pub bool);

/// `@name`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct Symbol(pub String);

/// `1 : index`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct Index(pub i64);

/// `[1, 2]`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct List64(pub Vec<i64>);

/// `[1 : i32, 2 : i32]`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct List32(pub Vec<i32>);

/// `dense<[1, 2]> : tensor<2xi64>`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct Elements64(pub Vec<i64>);

/// `[[0, 1], [2]]`
#[derive(Clone, Debug, Default, PartialEq, Eq, From, Into)]
pub struct Groups(pub Vec<Vec<i64>>);
