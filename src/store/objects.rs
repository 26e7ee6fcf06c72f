//! The objects of a store: a view of its packs at one moment.

use std::sync::Arc;

use super::index::Slot;
use super::pack::{Pack, damaged};
use super::{ObjectKind, Oid};
use crate::error::{Result, corrupt};

#[derive(Clone, Default)]
pub struct Objects {
    /// Largest first, since that is where most lookups end.
    pub(super) packs: Vec<Arc<Pack>>,
}

impl Objects {
    pub fn locate(&self, oid: Oid) -> Option<(&Arc<Pack>, &Slot)> {
        self.packs.iter().find_map(|pack| Some((pack, pack.find(oid)?)))
    }

    pub(super) fn require(&self, oid: Oid) -> Result<(&Arc<Pack>, &Slot)> {
        self.locate(oid).ok_or_else(|| corrupt(format_args!("object {oid} is missing")))
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.locate(oid).is_some()
    }

    /// The object's bytes, checked against its id.
    pub fn read(&self, oid: Oid, kind: ObjectKind) -> Result<Vec<u8>> {
        let (pack, slot) = self.require(oid)?;
        let (found, bytes) = pack.open()?.read(slot)?;
        if found == kind { Ok(bytes) } else { Err(damaged(oid)) }
    }

    /// A blob's bytes, or `None` if there are more than `limit`.
    pub fn read_up_to(&self, oid: Oid, limit: u64) -> Result<Option<Vec<u8>>> {
        let (pack, slot) = self.require(oid)?;
        let mut reader = pack.open()?;
        if reader.size(slot)? > limit { Ok(None) } else { Ok(Some(reader.read(slot)?.1)) }
    }

    pub fn size(&self, oid: Oid) -> Result<u64> {
        let (pack, slot) = self.require(oid)?;
        pack.open()?.size(slot)
    }

    /// Hands an object of any size to `sink`. It is known to be sound only once this returns.
    pub fn stream(&self, oid: Oid, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (pack, slot) = self.require(oid)?;
        pack.open()?.stream(slot, sink)
    }

    pub fn bytes(&self) -> u64 {
        self.packs.iter().map(|pack| pack.bytes).sum()
    }

    pub fn pack_count(&self) -> usize {
        self.packs.len()
    }
}
