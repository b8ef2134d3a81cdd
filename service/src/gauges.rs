//! The store's figures for an operator. They count hidden things too, so they are for admins and auditors.

use stemma_graph::{Result, Scope};

use super::{Caller, Service};

impl Service {
    /// Each figure's name, meaning and value.
    pub fn gauges(&self, caller: &Caller) -> Result<Vec<(&'static str, &'static str, i64)>> {
        caller.require_any(&[Scope::Admin, Scope::Audit])?;
        let snapshot = self.store.snapshot()?;
        let mut gauges = vec![
            ("ledger_revision", "Entries in the ledger", snapshot.revision() as i64),
            ("nodes", "Sources, memories and the other nodes of the graph", snapshot.next_node().0.into()),
            ("principals", "Users, agents and groups", snapshot.directory().count() as i64 - 1),
            (
                "withdrawals_file_behind",
                "1 while the file of withdrawals cannot be written",
                self.backup.is_behind().into(),
            ),
        ];
        if caller.has(Scope::Admin) {
            let (consolidating, embedding) = (self.consolidation_progress(caller)?, self.recall_status(caller)?);
            gauges.push(("consolidation_backlog", "Work that consolidation has left", consolidating.backlog as i64));
            gauges.push(("embedding_backlog", "Texts that wait for their vectors", embedding.waiting as i64));
        }
        gauges.extend(resident_bytes().map(|bytes| ("resident_memory_bytes", "Memory that the process holds", bytes)));
        Ok(gauges)
    }
}

/// Known on Linux only.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    kibibytes.parse::<i64>().ok().map(|kibibytes| kibibytes << 10)
}
