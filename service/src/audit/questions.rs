//! Admitting an auditor's questions about receipts and statements.

use stemma_graph::receipt::Receipt;
use stemma_graph::{Result, System, Unfiltered};
use stemma_lineage::audit::{
    Audit, Explanations, Exposure, ExposureQuery, ReceiptDetail, ReceiptPage, ReceiptQuery, WhyQuery,
};

use crate::{Caller, Paging, Service};

impl Service {
    pub fn audit_why(&self, caller: &Caller, query: &WhyQuery) -> Result<Explanations> {
        self.audit(caller, "audit_why", |view, system| self.ask_audit(view, system, |audit| audit.why(query)))
    }

    /// For `audit` and `admin`: it shows no content.
    pub fn exposure(&self, caller: &Caller, query: &ExposureQuery) -> Result<Exposure> {
        self.look_at_receipts(caller, "audit_exposure", |view, system| {
            self.ask_audit(view, system, |audit| audit.exposure(query))
        })
    }

    /// For `audit` and `admin`: it shows no content.
    pub fn receipts(&self, caller: &Caller, query: &ReceiptQuery) -> Result<ReceiptPage> {
        self.look_at_receipts(caller, "audit_receipts", |view, system| {
            let paging = Paging::new(view.snapshot(), query.cursor.as_deref(), query.limit)?;
            self.ask_audit(view, system, |audit| {
                let (receipts, next) = paging.take(view.snapshot(), audit.receipts(query, paging.after, paging.limit)?);
                Ok(ReceiptPage { receipts, next })
            })
        })
    }

    pub fn receipt(&self, caller: &Caller, id: &str) -> Result<ReceiptDetail> {
        self.audit(caller, "audit_receipt", |view, system| self.ask_audit(view, system, |audit| audit.receipt(id)))
    }

    fn ask_audit<T>(
        &self,
        view: &Unfiltered,
        system: &System,
        question: impl FnOnce(&Audit) -> Result<T>,
    ) -> Result<T> {
        let render_manifest = &|receipt: &Receipt| self.render_manifest(view, receipt);
        question(&Audit { view, store: &self.store, system, render_manifest })
    }
}
