//! Hashes that stand for names, paths and contents.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A keyed hash, as 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(as = ImportMark, value_type = String)]
pub struct Mark([u8; 16]);

impl Mark {
    pub fn from_hash(hash: [u8; 32]) -> Self {
        Self(hash.first_chunk().copied().unwrap_or_default())
    }

    /// The hash of `parts`, with this mark as its key.
    pub fn of(&self, parts: &[&[u8]]) -> Self {
        let mut key = [0; 32];
        key[..16].copy_from_slice(&self.0);
        let mut hasher = blake3::Hasher::new_keyed(&key);
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self::from_hash(hasher.finalize().into())
    }

    pub fn bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<Mark> for String {
    fn from(mark: Mark) -> Self {
        mark.to_string()
    }
}

impl TryFrom<String> for Mark {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| "expected 32 hexadecimal digits")?;
        Ok(Self(bytes))
    }
}
