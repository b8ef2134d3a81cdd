//! Manifests. Each is stored as a receipt that holds ids alone, and is rendered at each read.

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Error, Reader, Result, Scope, View};
use stemma_recall::Layout;
pub use stemma_recall::{Manifest, NewManifest};

use super::access::receipt;
use super::{Call, Operation, Service};

impl Service {
    /// What is valid now for the reader, within a budget of tokens. It is on disk before it is returned.
    pub fn create_manifest(&self, call: &Call, request: &NewManifest) -> Result<Manifest> {
        const OPERATION: Operation = Operation { name: "manifest", writes: false };
        call.caller.require(Scope::Read)?;
        let (call, snapshot) = (call.in_run(request.run.as_deref())?, self.store.snapshot()?);
        let view = snapshot.view(&self.admit(&snapshot, &call, OPERATION)?.reader);
        if request.query.is_none() && call.run()?.is_none() {
            return Err(Error::Invalid("query: a manifest needs a query, a run or both".into()));
        }
        let brief = self.brief(&view, call.run()?, view.reader().and_then(Reader::agent), None)?;
        let (layout, manifest) = self.recall.manifest(&view, request, &brief)?;
        let layout = serde_json::to_string(&layout).map_err(|error| Error::Storage(error.to_string()))?;
        let mut receipt = Receipt { layout, ..receipt(ReceiptKind::Manifest, OPERATION.name, &call, &view)? };
        receipt.number = self.store.receipts().record(receipt.clone())?;
        Ok(Manifest { id: receipt.id(&snapshot), ..manifest })
    }

    /// A manifest that was served to the reader, less what has been withdrawn since.
    pub fn manifest(&self, call: &Call, id: &str) -> Result<Manifest> {
        self.read(call, "manifest", |view| {
            self.render_manifest(view, &self.store.receipts().manifest(view.snapshot(), id, view.reader())?)
        })
    }

    /// With an unfiltered view, the manifest as it was served, less only what has been erased.
    pub(crate) fn render_manifest(&self, view: &View, receipt: &Receipt) -> Result<Manifest> {
        let (snapshot, damaged) =
            (view.snapshot(), |_| Error::Storage(format!("receipt {} is damaged", receipt.number)));
        let layout: Layout = serde_json::from_str(&receipt.layout).map_err(damaged)?;
        let brief = self.brief(view, receipt.run.as_deref(), receipt.agent, Some(receipt.revision))?;
        Ok(Manifest {
            id: receipt.id(snapshot),
            stale: receipt.nodes.iter().any(|&node| view.reach(node).is_none()),
            ..layout.render(view, &brief, snapshot.time_of(receipt.revision))
        })
    }
}
