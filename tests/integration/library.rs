//! linalg's named ops as formulas, against stock MLIR.

mod differences;
mod oracle;
mod patterns;
mod table;
