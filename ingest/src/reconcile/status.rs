//! How fresh each import is, and which of its units need no reading.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use stemma_graph::{Directory, Node, PrincipalId, Records, Result, Unfiltered};

use super::state::{self, ImportRecord, UnitRecord};
use crate::protocol::{ImportStatus, Imports, KnownDocument, KnownUnit, KnownUnits, Mark};

const MOST_COLLECTIONS: usize = 20;

/// Every import, the latest first. `view` is the unfiltered one.
pub fn imports(view: &Unfiltered, records: &Records) -> Result<Imports> {
    let imports = state::under(records, state::IMPORTS)
        .map(|found| found.and_then(|(id, record)| status(view, records, id, &record)));
    let mut imports = imports.collect::<Result<Vec<_>>>()?;
    imports.sort_by_key(|import| Reverse(import.started_at));
    Ok(Imports { key: Mark::from_hash(view.snapshot().fingerprint(b"import key")), imports })
}

/// An import's name is not kept, so it is told by its sources' collections, which go when they are erased.
fn status(view: &Unfiltered, records: &Records, id: Mark, record: &ImportRecord) -> Result<ImportStatus> {
    let (mut nodes, mut documents) = (Vec::new(), 0);
    for unit in state::units(records, id) {
        let (_, unit) = unit?;
        documents += u64::from(unit.likeness.is_some() && !unit.sources.is_empty());
        nodes.extend(unit.sources.into_iter().chain(unit.former));
    }
    nodes.sort_unstable();
    nodes.dedup();
    let (mut sizes, mut sources, mut newest_at) = (HashMap::<&str, u64>::new(), 0, None);
    for node in nodes.into_iter().filter_map(|node| view.node(node)).filter(|node| !node.is_deleted()) {
        sources += 1;
        newest_at = newest_at.max(Some(node.occurred_at().to_utc()));
        node.collection().into_iter().for_each(|name| *sizes.entry(name).or_default() += 1);
    }
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_unstable_by_key(|&(name, size)| (Reverse(size), name));
    let collections = sizes.into_iter().take(MOST_COLLECTIONS).map(|(name, _)| name.to_owned()).collect();
    let &ImportRecord { origin, started_at, finished_at, failures } = record;
    Ok(ImportStatus { id, origin, collections, sources, documents, newest_at, started_at, finished_at, failures })
}

/// What the store remembers of an import's units. `view` is the unfiltered one.
pub fn known_units(view: &Unfiltered, records: &Records, import: Mark) -> Result<KnownUnits> {
    let directory = view.directory();
    let displaced: HashSet<PrincipalId> =
        directory.iter().map(|(id, _)| id).filter(|&id| is_displaced(directory, id)).collect();
    let names_displaced = |node: Node| {
        let readers = node.readers().unwrap_or_default();
        readers.iter().chain(&node.source().and_then(|source| source.author)).any(|id| displaced.contains(id))
    };
    let known = |(key, unit): (Mark, UnitRecord)| {
        let nodes = || unit.sources.iter().filter_map(|&node| view.node(node));
        let is_stale = unit.unsettled
            || state::count_deleted(view, &unit.sources) > unit.deleted
            || (!displaced.is_empty() && nodes().any(names_displaced));
        let document = unit.likeness.clone().map(|likeness| KnownDocument {
            id: nodes().next().map(Node::public_id),
            withdrawn: unit.sources.iter().any(|&node| state::is_withdrawn(view, node)),
            likeness,
        });
        let (fingerprint, sources) =
            (unit.fingerprint.filter(|_| !is_stale), unit.sources.len().saturating_sub(unit.deleted));
        KnownUnit { key, fingerprint, file: unit.file, sources: sources as u64, document }
    };
    Ok(KnownUnits { units: state::units(records, import).map(|unit| unit.map(known)).collect::<Result<_>>()? })
}

/// Whether a principal was made for a mail address that an admin has since given to someone else.
pub(super) fn is_displaced(directory: &Directory, id: PrincipalId) -> bool {
    let address = directory.get(id).id.strip_prefix("user:").filter(|name| name.contains('@'));
    address.and_then(|address| directory.find(address)).is_some_and(|holder| holder != id)
}
