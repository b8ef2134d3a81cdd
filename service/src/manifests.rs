//! Manifests. Each is stored as a receipt that holds ids alone, and is rendered at each read.

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Data, Error, Reader, Result, View};
use stemma_recall::Layout;

use super::{Call, Service};

pub use stemma_recall::{Manifest, NewManifest};

impl Service {
    /// What is valid now for the reader, within a budget of tokens. It is on disk before it is returned.
    pub fn create_manifest(&self, call: &Call, request: &NewManifest) -> Result<Manifest> {
        let call = call.in_run(request.run.as_deref())?;
        let choose = |view: &View| {
            if request.query.is_none() && call.run()?.is_none() {
                return Err(Error::Invalid("query: a manifest needs a query, a run or both".into()));
            }
            let brief = self.brief(view, call.run()?, view.reader().and_then(Reader::agent), None)?;
            self.recall.manifest(view, request, &brief)
        };
        let made = self.read_with(&call, "manifest", choose, |made, receipt, snapshot| {
            let Ok((layout, manifest)) = made else { return self.leave(receipt) };
            let mut receipt = Receipt { kind: ReceiptKind::Manifest, layout: Some(Data::of(layout)?), ..receipt };
            receipt.number = self.store.receipts().record(receipt.clone())?;
            manifest.id = snapshot.receipt_id(&receipt);
            Ok(())
        });
        made.map(|(_, manifest)| manifest)
    }

    /// A manifest that was served to the reader, less what has been withdrawn since.
    pub fn manifest(&self, call: &Call, id: &str) -> Result<Manifest> {
        self.read(call, "manifest", |view| {
            self.render_manifest(view, &view.snapshot().manifest(self.store.receipts(), id, view.reader())?)
        })
    }

    /// With an unfiltered view, the manifest as it was served, less only what has been erased.
    pub(crate) fn render_manifest(&self, view: &View, receipt: &Receipt) -> Result<Manifest> {
        let (snapshot, number) = (view.snapshot(), receipt.number);
        let stored = receipt.layout.as_ref().ok_or_else(|| Error::Storage(format!("receipt {number} is damaged")))?;
        let layout: Layout = stored.read(format_args!("receipt {number}"))?;
        let brief = self.brief(view, receipt.run.as_deref(), receipt.agent, Some(receipt.revision))?;
        Ok(Manifest {
            id: snapshot.receipt_id(receipt),
            stale: receipt.nodes.iter().any(|&node| view.reach(node).is_none()),
            ..layout.render(view, &brief, snapshot.time_of(receipt.revision))
        })
    }
}
