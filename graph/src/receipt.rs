//! Receipts: who was shown which nodes. A manifest is a receipt too.

use chrono::Utc;
pub use stemma_ledger::Receipts;
use stemma_ledger::stored::Convert;
pub use stemma_ledger::stored::{Receipt, ReceiptKind};

use crate::{Error, IdKind, Reader, Result, Snapshot};

impl Snapshot {
    /// A receipt, with no node yet, for a read of this revision with `key`.
    pub fn receipt(&self, kind: ReceiptKind, operation: &str, key: &str, reader: Option<&Reader>) -> Receipt {
        Receipt {
            number: 0,
            kind,
            operation: operation.into(),
            at: Utc::now().convert(),
            revision: self.revision(),
            key: key.into(),
            asker: reader.map(Reader::asker),
            agent: reader.and_then(Reader::agent),
            room: reader.map(|reader| reader.room().to_vec()).unwrap_or_default(),
            parties: reader.map(Reader::present).unwrap_or_default(),
            run: None,
            nodes: Vec::new(),
            layout: None,
        }
    }

    pub fn receipt_id(&self, receipt: &Receipt) -> String {
        let kind = if receipt.kind == ReceiptKind::Manifest { IdKind::Manifest } else { IdKind::Receipt };
        self.mint(kind, receipt.number)
    }

    /// The manifest with this id, if it was served to `reader`. Auditors and connectors pass `None`.
    pub fn manifest(&self, receipts: &Receipts, id: &str, reader: Option<&Reader>) -> Result<Receipt> {
        let found = self.number(IdKind::Manifest, id).map(|number| receipts.get(number)).transpose()?.flatten();
        let open = found.filter(|manifest| reader.is_none_or(|reader| reader.was_served(manifest)));
        open.ok_or_else(|| Error::not_found("manifest", id))
    }
}

impl Reader {
    /// Whether its asker was among those who were shown it.
    pub fn was_served(&self, receipt: &Receipt) -> bool {
        receipt.parties.binary_search(&self.asker()).is_ok()
    }
}
