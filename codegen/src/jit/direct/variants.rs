//! The code of an op is shared among threads, yet a call should take no lock to find it.
//!
//! Most ops are called in a few ways only. Those that come first stay for good, so a plain reference
//! to one is safe. Later ones are counted and behind a lock, so that they can be dropped.

use opsmith_builder::Result;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

const PERMANENT: usize = 8;

/// Attribute values are part of a key, so without a limit the code could grow for ever.
const MOST_OTHERS: usize = 120;

type Key = Box<[u64]>;

pub struct Variants<T> {
    permanent: [OnceLock<(Key, Arc<T>)>; PERMANENT],
    others: RwLock<FxHashMap<Key, Arc<T>>>,
}

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self {
            permanent: Default::default(),
            others: RwLock::default(),
        }
    }
}

impl<T> Variants<T> {
    /// `make` runs outside every lock. So two threads may both make a variant, and one is dropped.
    #[inline]
    pub fn find_or_add(
        &self,
        key: &[u64],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Cow<'_, Arc<T>>> {
        for (own, variant) in self.permanent.iter().map_while(OnceLock::get) {
            if **own == *key {
                return Ok(Cow::Borrowed(variant));
            }
        }
        let others = self.others.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = others.get(key) {
            return Ok(Cow::Owned(variant.clone()));
        }
        drop(others);
        Ok(Cow::Owned(self.add(key, Arc::new(make()?))))
    }

    #[cold]
    fn add(&self, key: &[u64], new: Arc<T>) -> Arc<T> {
        for slot in &self.permanent {
            let (own, variant) = slot.get_or_init(|| (key.into(), new.clone()));
            if **own == *key {
                return variant.clone();
            }
        }
        let mut others = self.others.write().unwrap_or_else(PoisonError::into_inner);
        if others.len() >= MOST_OTHERS
            && let Some(any) = others.keys().next().cloned()
        {
            others.remove(&any);
        }
        others.entry(key.into()).or_insert(new).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_has_its_own_variant_and_their_number_is_limited() {
        let variants = Variants::default();
        for key in 0..1000 {
            assert_eq!(**variants.find_or_add(&[key], || Ok(key)).unwrap(), key);
            assert_eq!(**variants.find_or_add(&[key], || panic!()).unwrap(), key);
        }
        assert_eq!(**variants.find_or_add(&[0], || panic!()).unwrap(), 0);
        assert_eq!(variants.others.read().unwrap().len(), MOST_OTHERS);
    }
}
