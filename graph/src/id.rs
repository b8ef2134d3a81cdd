//! The ids that the store mints. Each is a dense number encrypted with the store's secret, so it has a fixed length,
//! reveals neither order nor content, and needs no table.

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdKind {
    /// Any node but a source, which is known by the id that its writer gave it.
    Node = 1,
    Manifest = 2,
    /// A receipt for a read that is not a manifest.
    Receipt = 3,
    Revocation = 4,
    Erasure = 5,
    /// A position in a feed or a listing.
    Cursor = 6,
}

impl IdKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Node => "mem_",
            Self::Manifest => "man_",
            Self::Receipt => "rec_",
            Self::Revocation => "rev_",
            Self::Erasure => "era_",
            Self::Cursor => "cur_",
        }
    }
}

pub(crate) struct Mint {
    cipher: Aes128,
    secret: [u8; 32],
}

impl Mint {
    pub fn new(secret: [u8; 32]) -> Self {
        let mut key = [0; 16];
        key.copy_from_slice(&blake3::derive_key("stemma minted ids", &secret)[..16]);
        Self { cipher: Aes128::new(&key.into()), secret }
    }

    pub fn mint(&self, kind: IdKind, number: u64) -> String {
        let mut block = ((kind as u128) << 64 | u128::from(number)).to_le_bytes().into();
        self.cipher.encrypt_block(&mut block);
        [kind.prefix(), &hex::encode(block)].concat()
    }

    pub fn number(&self, kind: IdKind, id: &str) -> Option<u64> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(id.strip_prefix(kind.prefix())?, &mut bytes).ok()?;
        let mut block = bytes.into();
        self.cipher.decrypt_block(&mut block);
        let plain = u128::from_le_bytes(block.into());
        (plain >> 64 == kind as u128).then_some(plain as u64)
    }

    pub fn fingerprint(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.secret, bytes).into()
    }
}

/// Refuses an id of the caller's choosing that could not be written on one line.
pub fn check_id(field: &str, id: &str, most_bytes: usize) -> Result<()> {
    Error::check_limit(field, id.len(), most_bytes, "bytes")?;
    if id.trim().is_empty() || id.contains(char::is_control) {
        return Err(Error::Invalid(format!("{field} must not be blank or hold control characters")));
    }
    Ok(())
}
