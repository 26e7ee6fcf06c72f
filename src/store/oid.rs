//! Git's object ids and kinds.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha1::{Digest, Sha1};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(pub [u8; 20]);

/// The numbers are those of git's pack format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Commit = 1,
    Tree = 2,
    Blob = 3,
    /// Only in the packs of a user's repository.
    Tag = 4,
}

impl ObjectKind {
    /// A hasher that is ready for the object's `size` bytes.
    pub fn hasher(self, size: u64) -> Sha1 {
        let name = match self {
            Self::Commit => "commit",
            Self::Tree => "tree",
            Self::Blob => "blob",
            Self::Tag => "tag",
        };
        Sha1::new_with_prefix(format!("{name} {size}\0"))
    }
}

impl Oid {
    /// Git knows the empty tree without storing it, but we store it when a commit names it.
    pub const EMPTY_TREE: Self =
        Self(*b"\x4b\x82\x5d\xc6\x42\xcb\x6e\xb9\xa0\x60\xe5\x4b\xf8\xd6\x92\x88\xfb\xee\x49\x04");

    pub fn of(kind: ObjectKind, bytes: &[u8]) -> Self {
        kind.hasher(bytes.len() as u64).chain_update(bytes).into()
    }

    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn parse(text: impl AsRef<[u8]>) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }
}

impl From<Sha1> for Oid {
    fn from(hasher: Sha1) -> Self {
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Oid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Oid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Oid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Self::parse(String::deserialize(deserializer)?)
                .ok_or_else(|| de::Error::custom("not an object id"))
        } else {
            Deserialize::deserialize(deserializer).map(Self)
        }
    }
}
