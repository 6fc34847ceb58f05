//! A kernel numbers several kinds of thing. Each has its own type of id, and tables that take no other.

use derive_more::{From, Into};
use opsmith_builder::model::quantity::{Quantity, Variable};
use typed_index_collections::TiVec;

/// A loop of one nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, From, Into)]
pub struct LoopId(usize);
pub type PerLoop<T> = TiVec<LoopId, T>;

/// An input or output of one nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, From, Into)]
pub struct OperandId(usize);
pub type PerOperand<T> = TiVec<OperandId, T>;

/// A member of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, From, Into)]
pub struct MemberId(usize);
pub type PerMember<T> = TiVec<MemberId, T>;

/// A loop that all the members of a group have, each under a [`LoopId`] of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, From, Into)]
pub struct CommonId(usize);
pub type PerCommon<T> = TiVec<CommonId, T>;

impl LoopId {
    /// The loop whose index `subscript` is, if it is just that.
    pub fn of(subscript: &Quantity) -> Option<Self> {
        subscript.as_index().map(Self)
    }

    /// The loops whose indices occur in `quantity`.
    pub fn all_in(quantity: &Quantity) -> impl Iterator<Item = Self> + use<> {
        quantity.indices().into_iter().map(Self)
    }

    pub fn occurs_in(self, quantity: &Quantity) -> bool {
        quantity.indices().contains(&self.0)
    }

    /// How far `offset` moves with this loop, if it moves evenly.
    pub fn step_in(self, offset: &Quantity) -> Option<Quantity> {
        offset.split(self.variable()).map(|(step, _)| step)
    }

    pub fn variable(self) -> Variable {
        Variable::Index(self.0)
    }

    pub fn quantity(self) -> Quantity {
        Quantity::index(self.0)
    }
}

impl MemberId {
    pub const FIRST: Self = Self(0);
}
