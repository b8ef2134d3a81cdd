//! Importing a table, tonight as on every night: only what differs from the table's own last word is stored.
//!
//! Each import that changes something is one source, in the collection `table:NAME`, and its values cite it. The
//! source holds no cells, so no later import edits it and history stays.

mod diff;
pub(crate) mod export;
pub(crate) mod inferred;

use std::sync::Arc;

use easy_ext::ext;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::fact::{Fact, FieldValue, Operation, Origin};
use stemma_graph::revocation::Selector;
use stemma_graph::source::MOST_ID_BYTES;
use stemma_graph::{
    Derived, Draft, Error, Input, NewSource, Node, NodeId, Outcome, PrincipalId, Result, SourceKind, Status, System,
    Time, Unfiltered, View, check_id,
};
use utoipa::ToSchema;

use crate::entities::schema::pinning;
use crate::tables::diff::{Write, differences};

/// Of the content's hash, in a source's id.
const HASH_DIGITS: usize = 12;
/// How the collection and the source ids of a table start.
const TABLES: &str = "table:";

pub(crate) fn is_import(source: Node<'_>) -> bool {
    source.source_id().is_some_and(|id| id.starts_with(TABLES))
}

/// The rows of one table, already typed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTable {
    /// Imports under one name are versions of one table. Their sources are in the collection `table:NAME`.
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// The field that each column fills. Must include the key.
    pub fields: Vec<String>,
    /// Values as `POST /v1/entities` takes them. Null ends the value that this table gave before.
    pub rows: Vec<Vec<Json>>,
    /// Who may read the table, its history included. If omitted, as before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readers: Option<Vec<String>>,
    /// Stands in for `readers` the first time only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_readers: Option<Vec<String>>,
    /// Sources that the table is a copy of, such as `dataset:NAMESPACE/NAME`. They need not have arrived yet, and
    /// revoking one hides the table. They add to those of earlier imports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub datasets: Vec<String>,
    /// Whether its values count as verified. If omitted, as before, and at first false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authoritative: Option<bool>,
    /// When the rows held. The present, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub occurred_at: Option<Time>,
    /// These are all of the table's rows, so a row that is missing has ended.
    #[serde(default)]
    pub complete: bool,
    /// Go ahead even if more than a fifth of the rows would end, or new readers would gain the table's history.
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TableOutcome {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// With `revoked`, nothing was stored: this very content, or the whole collection, is revoked.
    pub outcome: Outcome,
    /// The source that the stored values cite.
    pub source: Option<String>,
    pub rows: usize,
    /// Values that were new or different.
    pub stored: usize,
    /// Values that an emptied cell or a missing row ended.
    pub ended: usize,
    /// Rows of earlier imports that this one lacks. They end only if it is `complete`.
    pub missing_rows: usize,
    /// Types that its columns link to, and that only tables hidden from some of its readers have filled. The links
    /// tell those readers of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_targets: Vec<String>,
}

#[ext(DraftTables)]
pub impl Draft<'_> {
    /// The caller has decided that `by` may write this type as a connector.
    fn import_table(&mut self, system: &System, table: &NewTable, by: Option<PrincipalId>) -> Result<TableOutcome> {
        check_id("name", &table.name, MOST_ID_BYTES / 2)?;
        let (collection, view) = (format!("{TABLES}{}", table.name), self.unfiltered(system));
        // Anyone may put a source of their own into any collection, but not under these ids.
        let is_version = |node: &Node| node.source_id().is_some_and(|id| id.starts_with(&format!("{collection}/")));
        let selected = view.select(&Selector::Collection(collection.clone())).into_iter();
        let earlier: Vec<Node> = selected.filter_map(|node| view.node(node)).filter(is_version).collect();
        let (writes, missing_rows) = differences(&view, table, &earlier)?;
        let (source, is_repeat) = self.next_source(&view, table, &collection, &earlier)?;
        let restated = restated(&view, table, &source, &earlier, is_repeat)?;
        let is_revoked = view.is_withheld(&source.id).is_some() || self.is_erased(&source.id);
        let latest = earlier.iter().filter(|node| node.is_live()).map(|node| node.occurred_at()).max();
        if let Some(latest) = latest.filter(|latest| !writes.is_empty() && *latest >= source.occurred_at) {
            return Err(Error::Conflict(format!(
                "`{}` is already imported as of {latest}; this must be later",
                table.name
            )));
        }
        let tethers = earlier.last().map(|last| view.tethers(last.id())).unwrap_or_default();
        let pin = pinning(&view, &table.type_name);
        drop(view);

        let mut outcome = TableOutcome {
            name: table.name.clone(),
            type_name: table.type_name.clone(),
            outcome: Outcome::Unchanged,
            source: None,
            rows: table.rows.len(),
            stored: 0,
            ended: 0,
            missing_rows,
            unknown_targets: Vec::new(),
        };
        for source in &restated {
            if self.put_source(source, Vec::new(), None)?.outcome == Outcome::Updated {
                outcome.outcome = Outcome::Updated;
            }
        }
        if writes.is_empty() {
            return Ok(outcome);
        }
        let written = if is_revoked { None } else { Some(self.put_source(&source, tethers, None)?) };
        let is_open = self.unfiltered(system).is_withheld(&source.id) == Some(false);
        let Some(node) = written.and_then(|written| written.node).filter(|_| is_open) else {
            return Ok(TableOutcome { outcome: Outcome::Revoked, ..outcome });
        };
        outcome.ended = writes.iter().filter(|(_, _, operation, _)| *operation == Operation::Remove).count();
        outcome.stored = writes.len() - outcome.ended;
        pin.map(|pin| self.change_type(pin)).transpose()?;
        let inputs = self.unfiltered(system).node(node).into_iter().flat_map(Node::cited).collect();
        self.store_values(writes, node, inputs, by)?;
        let kind = if latest.is_some() { Outcome::Updated } else { Outcome::Created };
        Ok(TableOutcome { outcome: kind, source: Some(source.id), ..outcome })
    }
}

#[ext]
impl Draft<'_> {
    /// The source for this import, and whether the last import had the same content. Its id comes from the content,
    /// so that importing a revoked file again meets its revocation: only then is the id one that exists.
    fn next_source(
        &self,
        view: &Unfiltered<'_>,
        table: &NewTable,
        collection: &str,
        earlier: &[Node<'_>],
    ) -> Result<(NewSource, bool)> {
        let mut content = std::io::BufWriter::new(blake3::Hasher::new());
        serde_json::to_writer(&mut content, &(&table.type_name, &table.fields, &table.rows))
            .map_err(std::io::Error::from)?;
        let hash = content.into_inner().map_err(std::io::Error::from)?.finalize().to_hex();
        let stem = format!("{collection}/{}", &hash[..HASH_DIGITS]);
        let mut ids = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") });
        let id = ids.find(|id| view.is_withheld(id) != Some(false)).unwrap_or_default();

        let last = earlier.last();
        let readers = table.readers.clone().or_else(|| Some(self.directory().ids(last?.readers()?)));
        let readers = readers
            .or_else(|| table.default_readers.clone())
            .ok_or_else(|| Error::Invalid("readers: say who may read the table".into()))?;
        let text = format!("Table {}: {} rows", table.name, table.rows.len());
        let source = NewSource {
            kind: SourceKind::Event,
            collection: Some(collection.into()),
            tethered_to: table.datasets.clone(),
            authoritative: table.authoritative.or_else(|| Some(last?.source()?.authoritative)).unwrap_or(false),
            ..NewSource::new(id, text, readers, table.occurred_at.unwrap_or(self.now().fixed_offset()))
        };
        Ok((source, last.is_some_and(|last| last.public_id().starts_with(&stem))))
    }

    fn store_values(
        &mut self,
        writes: Vec<Write>,
        source: NodeId,
        inputs: Vec<Input>,
        by: Option<PrincipalId>,
    ) -> Result<()> {
        for (entity, field, operation, values) in writes {
            let value = FieldValue { entity, field, operation, values, source, replaces: None, by_connector: true };
            self.add(
                Derived::Fact(Arc::new(Fact::wordless(Origin::Field(value.into()), Status::Stated, by))),
                inputs.clone(),
            )?;
        }
        Ok(())
    }
}

/// Earlier imports hold the cells that have not changed since, so they take on this one's readers, authority and datasets.
fn restated(
    view: &View<'_>,
    table: &NewTable,
    new: &NewSource,
    earlier: &[Node<'_>],
    is_repeat: bool,
) -> Result<Vec<NewSource>> {
    let directory = view.directory();
    let readers = directory.resolve_all(&new.readers).map_err(|error| error.at("readers"))?;
    let mut restated = Vec::new();
    for (node, source) in
        earlier.iter().filter(|node| !node.is_deleted()).filter_map(|node| Some((node, node.source()?)))
    {
        let before = node.readers().unwrap_or_default();
        if before == readers && source.authoritative == new.authoritative && new.tethered_to.is_empty() {
            continue;
        }
        // Another file of the same name must not open this one's values to its own readers.
        let had_access = directory.expand(&before);
        if !(is_repeat
            || table.force
            || directory.expand(&readers).iter().all(|party| had_access.binary_search(party).is_ok()))
        {
            return Err(Error::Conflict(format!(
                "the table `{}` is for {}, and its new readers would see all its earlier values; force that, or import this under another name",
                table.name,
                directory.ids(before).join(", "),
            )));
        }
        let (id, text) = (node.public_id(), node.text().into_owned());
        restated.push(NewSource { id, text, occurred_at: source.occurred_at, ..new.clone() });
    }
    Ok(restated)
}
