//! Declared and imported dialects.
