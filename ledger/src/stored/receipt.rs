//! A receipt: who was shown which nodes. A manifest is a receipt too.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::{Data, Moment, NodeId, PrincipalId, records};
use crate::encoding::{self, Unreadable};
use crate::{Error, Result, format_1};

records! {
    #[derive(Copy, Eq, Deserialize)]
    #[cbor(index_only)]
    pub enum ReceiptKind {
        #[n(0)] Read,
        #[n(1)] Manifest,
        /// The nodes were posted to the room.
        #[n(2)] Post,
        /// An auditor or admin looked past the readers.
        #[n(3)] Audit,
    }

    /// Holds ids alone, and never a query or other text. It is kept on disk only, so it has no other form in memory.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Receipt {
        /// 0 until it is stored.
        #[cbor(skip)] pub number: u64,
        #[n(0)] pub kind: ReceiptKind,
        /// The operation that was called, such as `recall`.
        #[n(1)] pub operation: String,
        #[n(2)] pub at: Moment,
        /// The revision that was read.
        #[n(3)] pub revision: u64,
        /// The id of the key that made the call.
        #[n(4)] pub key: String,
        #[n(5)] pub asker: Option<PrincipalId>,
        #[n(6)] pub agent: Option<PrincipalId>,
        /// The room as it was named.
        #[n(7)] pub room: Vec<PrincipalId>,
        /// Everyone who was shown it, groups expanded, in ascending order.
        #[n(8)] pub parties: Vec<PrincipalId>,
        #[n(9)] pub run: Option<String>,
        #[n(10)] pub nodes: Vec<NodeId>,
        /// What a manifest needs besides its nodes to be rendered again.
        #[n(11)] pub layout: Option<Data>,
    }
}

impl Receipt {
    pub fn time(&self) -> DateTime<Utc> {
        self.at.0.to_utc()
    }

    /// A revocation reports the manifests and runs that it touches, so theirs can be found by node.
    pub(crate) fn indexed_nodes(&self) -> &[NodeId] {
        if self.kind == ReceiptKind::Manifest || self.run.is_some() { &self.nodes } else { &[] }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![encoding::MARK];
        encoding::encode(self, &mut bytes).map(|()| bytes)
    }

    pub(crate) fn from_bytes(number: u64, bytes: &[u8]) -> Result<Self> {
        match encoding::decode::<format_1::Receipt, Self>(bytes).map(<[Self; 1]>::try_from) {
            Ok(Ok([receipt])) => Ok(Self { number, ..receipt }),
            Err(Unreadable::Newer) => Err(Error::NewerRecord(format!("receipt {number}"))),
            _ => Err(Error::Storage(format!("receipt {number} is damaged"))),
        }
    }
}
