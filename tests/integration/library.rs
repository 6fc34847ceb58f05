//! linalg's named ops as formulas.
