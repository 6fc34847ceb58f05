//! The traits of an op, and which of them MLIR knows too.

/// A set of traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(pub u32);

impl Traits {
    /// It ends a block.
    pub const TERMINATOR: Self = Self(1);
    /// Its two operands may trade places.
    pub const COMMUTATIVE: Self = Self(1 << 1);
    /// Its regions use no value from outside.
    pub const ISOLATED: Self = Self(1 << 2);
    /// Its blocks need no terminator.
    pub const NO_TERMINATOR: Self = Self(1 << 3);
    /// It has the effects of the ops inside it.
    pub const RECURSIVE_EFFECTS: Self = Self(1 << 4);
    /// It does more than compute its results.
    pub const EFFECTS: Self = Self(1 << 5);
    /// `operandSegmentSizes` divides its operands among the groups.
    pub const OPERAND_SEGMENTS: Self = Self(1 << 6);
    /// All its operands and results have one type.
    pub const SAME_TYPE: Self = Self(1 << 7);
    /// Its one block holds symbols.
    pub const SYMBOL_TABLE: Self = Self(1 << 8);
    /// Each of its results is a new thing, so it may be removed but not merged.
    pub const ALLOCATES: Self = Self(1 << 9);
    /// It is a class of structured linalg ops, named or generic.
    pub const LINALG_FORM: Self = Self(1 << 10);

    /// It has no effects and cannot fail, so it may run where it would not have.
    pub const PURE: Self = Self(1 << 11);
    /// It gives its one operand another type.
    pub const CAST: Self = Self(1 << 12);
    /// Its one attribute is the value of its one result.
    pub const CONSTANT: Self = Self(1 << 13);

    /// The trait or the interface that has this name in C++.
    pub(super) fn from_mlir(name: &str) -> Option<Self> {
        Some(match name {
            "IsTerminator" => Self::TERMINATOR,
            "IsCommutative" => Self::COMMUTATIVE,
            "IsIsolatedFromAbove" => Self::ISOLATED,
            "NoTerminator" => Self::NO_TERMINATOR,
            "HasRecursiveMemoryEffects" => Self::RECURSIVE_EFFECTS,
            "SymbolTable" => Self::SYMBOL_TABLE,
            "ConditionallySpeculatable" => Self::PURE,
            "CastOpInterface" => Self::CAST,
            _ => return None,
        })
    }

    /// Whether it has `other`.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
