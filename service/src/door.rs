//! The service's one way to content. It holds the store's capability, admits each reader, and leaves the receipt.

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Draft, NodeId, Reader, Records, Result, Scope, Snapshot, System, Unfiltered, View};

use crate::access::named_run;
use crate::{Admitted, Call, Caller, Operation, Service};

/// Its field is private to this file.
pub(crate) struct Door(System);

impl Door {
    pub fn new(system: System) -> Self {
        Self(system)
    }
}

/// The scopes that are outside the promise.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Overseer {
    Admin,
    Auditor,
    Connector,
}

impl Service {
    /// The reader that the key may name, before any run joins it.
    pub(crate) fn reader(&self, call: &Call, snapshot: &Snapshot) -> Result<Reader> {
        let (Call { caller, who }, system, directory) = (call, &self.door.0, snapshot.directory());
        caller.check_standing(snapshot)?;
        if let Some(bound) = &caller.binding {
            who.resolve(system, directory, (Some(bound.asker), bound.agent), bound.vouched)?.joined(
                directory,
                None,
                &bound.room,
            )
        } else if caller.has(Scope::Delegate) {
            who.resolve(system, directory, (None, None), true)
        } else if caller.is_agent(snapshot) {
            who.resolve(system, directory, (None, caller.principal), false)
        } else {
            who.resolve(system, directory, (caller.principal, None), true)
        }
    }

    /// Resolves the reader and the run of a read or write of content. Scopes are the caller's to check.
    pub(crate) fn admit(&self, snapshot: &Snapshot, call: &Call, operation: Operation) -> Result<Admitted> {
        let _span = tracing::debug_span!("admit", operation = operation.name).entered();
        if !operation.writes {
            self.consolidation.give_way();
        }
        let reader = self.reader(call, snapshot)?;
        match named_run(snapshot, call)? {
            Some(run) => self.join_run(snapshot, call, operation, run, reader),
            None => Ok(Admitted { reader, run: None }),
        }
    }

    /// Runs `read` on the reader's view, and leaves a receipt for whatever it shows.
    pub(crate) fn read<T>(&self, call: &Call, name: &'static str, read: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.read_with(call, name, read, |_, receipt, _| self.leave(receipt))
    }

    /// As [`Self::read`], but `leave` stores the receipt.
    pub(crate) fn read_with<T>(
        &self,
        call: &Call,
        name: &'static str,
        read: impl FnOnce(&View) -> Result<T>,
        leave: impl FnOnce(&mut Result<T>, Receipt, &Snapshot) -> Result<()>,
    ) -> Result<T> {
        call.caller.require(Scope::Read)?;
        let snapshot = self.store.snapshot()?;
        let reader = self.admit(&snapshot, call, Operation { name, writes: false })?.reader;
        let (mut answer, receipt) = self.show(call, name, &snapshot, &reader, read)?;
        leave(&mut answer, receipt, &snapshot).and(answer)
    }

    /// As [`Self::read`], for a reader that has been admitted already.
    pub(crate) fn read_as<T>(
        &self,
        call: &Call,
        name: &str,
        snapshot: &Snapshot,
        reader: &Reader,
        read: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        let (answer, receipt) = self.show(call, name, snapshot, reader, read)?;
        self.leave(receipt).and(answer)
    }

    /// An error has its receipt too, since it can show content, as a stale write's current value does.
    fn show<T>(
        &self,
        call: &Call,
        name: &str,
        snapshot: &Snapshot,
        reader: &Reader,
        read: impl FnOnce(&View) -> Result<T>,
    ) -> Result<(Result<T>, Receipt)> {
        let _span = tracing::debug_span!("read", operation = name).entered();
        let (answer, nodes) = snapshot.view(&self.door.0, reader).with_receipt(read);
        let blank = snapshot.receipt(ReceiptKind::Read, name, &call.caller.key, Some(reader));
        Ok((answer, Receipt { run: call.run()?.map(Into::into), nodes, ..blank }))
    }

    /// Stores a receipt unless it is empty. Within a run that is before the answer: later writes inherit from it.
    pub(crate) fn leave(&self, receipt: Receipt) -> Result<()> {
        let _span = tracing::debug_span!("receipt", nodes = receipt.nodes.len()).entered();
        match receipt.run {
            _ if receipt.nodes.is_empty() => Ok(()),
            Some(_) => Ok(self.store.receipts().record(receipt).map(drop)?),
            None => Ok(self.store.receipts().record_soon(receipt)?),
        }
    }

    /// Runs `plan` as one atomic write. It must add [`Draft::inherit`] to the inputs of what it writes in a run, and
    /// return no content: that is read back afterwards.
    pub(crate) fn write<T>(
        &self,
        call: &Call,
        name: &'static str,
        mut plan: impl FnMut(&mut Draft, &Admitted) -> Result<T>,
    ) -> Result<T> {
        let _span = tracing::debug_span!("write", operation = name).entered();
        call.caller.require_any(&[Scope::Write, Scope::Ingest])?;
        self.store.write(|draft| {
            let admitted = self.admit(draft, call, Operation { name, writes: true })?;
            plan(draft, &admitted)
        })
    }

    /// The capability, for a caller that has the scope of `role`.
    pub(crate) fn system_for(&self, caller: &Caller, role: Overseer, snapshot: &Snapshot) -> Result<&System> {
        caller.require(match role {
            Overseer::Admin => Scope::Admin,
            Overseer::Auditor => Scope::Audit,
            Overseer::Connector => Scope::Ingest,
        })?;
        caller.check_standing(snapshot)?;
        Ok(&self.door.0)
    }

    /// Runs `look` on the unfiltered view, for a caller that has the scope of `role`. Its answer may hold ids, but no text.
    pub(crate) fn oversee<T>(
        &self,
        caller: &Caller,
        role: Overseer,
        look: impl FnOnce(&Unfiltered) -> Result<T>,
    ) -> Result<T> {
        let snapshot = self.store.snapshot()?;
        look(&snapshot.unfiltered(self.system_for(caller, role, &snapshot)?))
    }

    /// As [`Self::oversee`], for a look that shows text. It answers only once it is on record, whatever it found.
    pub(crate) fn look_as<T>(
        &self,
        role: Overseer,
        caller: &Caller,
        name: &str,
        look: impl FnOnce(&Unfiltered, &System) -> Result<T>,
    ) -> Result<T> {
        let _span = tracing::debug_span!("audit", operation = name).entered();
        let snapshot = self.store.snapshot()?;
        let system = self.system_for(caller, role, &snapshot)?;
        // The latest receipts may still be in memory.
        self.store.receipts().flush()?;
        let (answer, nodes): (_, Vec<NodeId>) = snapshot.unfiltered(system).with_receipt(|view| look(view, system));
        let blank = snapshot.receipt(ReceiptKind::Audit, name, &caller.key, None);
        let (asker, parties) = (caller.principal, Vec::from_iter(caller.principal));
        self.store.receipts().record(Receipt { asker, parties, nodes, ..blank })?;
        answer
    }

    /// For the rules that look past the reader and show no content that they find there, such as opening a run's
    /// history to a newcomer, retention and the purge. Its callers are the list of them.
    pub(crate) fn system_for_rules(&self) -> &System {
        &self.door.0
    }

    /// For the rules that keep their state in records. Each decides who may see its own.
    pub(crate) fn records<'s>(&self, snapshot: &'s Snapshot) -> &'s Records {
        snapshot.records(&self.door.0)
    }
}
