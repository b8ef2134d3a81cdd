//! Where the facts about each entity are, whoever may see them. Nothing is settled here: every answer is worked out
//! from these lists through a reader's view.

pub(crate) mod cells;
mod postings;

use std::collections::BTreeMap;
use std::sync::Arc;

use easy_ext::ext;
use stemma_graph::digest::{Digest, Topic};
use stemma_graph::fact::{Fact, FieldValue, Origin};
use stemma_graph::ledger::stored::{Convert, TypeChange};
use stemma_graph::{Column, Derived, EntityId, Input, Lookup, Node, NodeId, Projection, Time, Unfiltered, Value, View};
use stemma_text::{FoldedWords, fold_name};

use crate::entities::names::{MOST_WORDS, spoken_key};
use crate::index::cells::Cells;
use crate::index::postings::Postings;
use crate::prelude::*;
use crate::tables::inferred::Remnant;
use crate::{EntityType, FieldKind, built_in_types};

/// The entities of one type, in the order in which they were first written.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    /// `None` once the type is removed.
    pub definition: Option<Arc<EntityType>>,
    /// What `definition` took the place of, if a table invented it. This holds for whoever sees no such table.
    pub displaced: Option<Arc<EntityType>>,
    /// False while the definition that everyone knows is this version's built-in one, and not the ledger's.
    is_stored: bool,
    pub ids: Column<EntityId>,
    rows: Lookup,
    pub fields: Arc<BTreeMap<Arc<str>, Cells>>,
    /// The sources that arrived in one write with values of this type, as a table does. Any other is merely cited.
    pub origins: Column<NodeId>,
}

/// An entity's table, and its place there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Row(pub u32, pub u32);

/// Part of every snapshot, so it must be cheap to clone.
#[derive(Debug, Clone)]
pub(crate) struct Entities {
    pub table_of: imbl::OrdMap<String, u32>,
    tables: Column<Table>,
    /// By folded name: the entities that have or had it for anyone.
    pub names: Postings<Row>,
    /// The leading words of names, whole names included, so that a search knows when to stop.
    pub name_starts: Postings<()>,
    /// By entity and folded name: the next node at the time when that name was first learned.
    pub learned: Postings<(NodeId, Row)>,
    /// By the entity or principal that they point to: field values.
    pub links: Postings<NodeId>,
    /// By entity, field, source and time: field values, but for the first of each cell, which is most often the only one.
    later_values: Postings<NodeId>,
    /// By each entity that they name.
    pub merges: Postings<NodeId>,
    /// By folded subject: extracted facts that fill a slot.
    pub slots: Postings<NodeId>,
    /// By the fact that they rule on.
    pub verdicts: Postings<NodeId>,
    /// By the fact that they supersede.
    pub successors: Postings<NodeId>,
    /// By the revision of each erasure: what it left of the types that its tables had filled.
    pub remnants: imbl::Vector<(u64, Remnant)>,
}

impl Default for Entities {
    fn default() -> Self {
        let mut entities = Self {
            table_of: imbl::OrdMap::new(),
            tables: Column::default(),
            names: Postings::default(),
            name_starts: Postings::default(),
            learned: Postings::default(),
            links: Postings::default(),
            later_values: Postings::default(),
            merges: Postings::default(),
            slots: Postings::default(),
            verdicts: Postings::default(),
            successors: Postings::default(),
            remnants: imbl::Vector::new(),
        };
        for (name, definition) in built_in_types() {
            entities.table_mut(&name).definition = Some(Arc::new(definition));
        }
        entities
    }
}

impl Table {
    pub fn is_built_in(&self) -> bool {
        !self.is_stored && self.displaced.is_none()
    }

    /// Each that some reader has.
    pub fn definitions(&self) -> impl Iterator<Item = &Arc<EntityType>> {
        self.definition.iter().chain(&self.displaced)
    }

    pub fn row(&self, id: &EntityId) -> Option<usize> {
        self.rows.find(id, |row| self.ids[row as usize] == *id).map(|row| row as usize)
    }
}

impl Entities {
    pub fn table(&self, type_name: &str) -> Option<&Table> {
        Some(&self.tables[*self.table_of.get(type_name)? as usize])
    }

    pub(crate) fn table_mut(&mut self, type_name: &str) -> &mut Table {
        let at = self.table_or_new(type_name);
        &mut self.tables[at]
    }

    pub fn id(&self, Row(table, row): Row) -> &EntityId {
        &self.tables[table as usize].ids[row as usize]
    }

    /// Every write to one field of an entity, in the order of writing.
    pub fn facts(&self, id: &EntityId, field: &str) -> &[NodeId] {
        let cell = self.table(id.type_name()).and_then(|table| Some(table.fields.get(field)?.get(table.row(id)?)));
        cell.map_or(&[], |cell| cell.facts())
    }

    /// The writes to the same field that could be from the same source for the same time, newest first.
    pub fn writes_like(&self, value: &FieldValue, time: Option<Time>) -> impl Iterator<Item = NodeId> {
        let first = self.facts(&value.entity, &value.field).first().copied();
        let later = self.later_values.get((&value.entity, &value.field, value.source, time));
        later.filter(move |node| Some(*node) != first).chain(first)
    }

    /// Every write to any field of an entity.
    pub fn all_facts(&self, id: &EntityId) -> impl Iterator<Item = NodeId> + use<'_> {
        let found = self.table(id.type_name()).and_then(|table| Some((table, table.row(id)?)));
        found
            .into_iter()
            .flat_map(|(table, row)| table.fields.values().flat_map(move |cells| cells.get(row).facts()))
            .copied()
    }

    /// A field that becomes a naming one does so for the values that it holds already.
    fn learn_stored_names(&mut self, at: usize, before: Option<&EntityType>, view: &View<'_>) {
        let table = self.tables[at].clone();
        for (name, cells) in table.fields.iter() {
            let is_naming =
                |of: Option<&EntityType>| of.and_then(|of| of.fields.get(&**name)).is_some_and(|f| f.naming);
            let facts = (is_naming(table.definition.as_deref()) && !is_naming(before)).then(|| cells.facts());
            for value in facts.into_iter().flatten().filter_map(|node| stored_value(view, node)) {
                let Some(row) = table.row(&value.entity) else { continue };
                value
                    .texts()
                    .for_each(|text| self.learn(text, Row(at as u32, row as u32), view.snapshot().next_node()));
            }
        }
    }

    /// Drops what is held here of a node that is being erased.
    fn forget(&mut self, node: NodeId, view: &View<'_>, stays: impl Fn(NodeId) -> bool) {
        let Some(value) = stored_value(view, node) else { return };
        let at = self.table_or_new(value.entity.type_name());
        let table = &mut self.tables[at];
        let Some(row) = table.row(&value.entity) else { return };
        if let Some(cells) = Arc::make_mut(&mut table.fields).get_mut(&value.field) {
            cells.get_mut(row).remove(node);
        }
        let is_merged = self.merges.get(&value.entity).any(stays);
        if !is_merged && table.fields.values().all(|cells| cells.get(row).facts().is_empty()) {
            table.ids[row] = EntityId::from("");
        }
    }

    fn table_or_new(&mut self, type_name: &str) -> usize {
        let at = self.table_of.get(type_name).copied().unwrap_or_else(|| {
            let (ids, rows, fields, origins) = Default::default();
            let at = self.tables.push(Table {
                definition: None,
                displaced: None,
                is_stored: false,
                ids,
                rows,
                fields,
                origins,
            });
            self.table_of.insert(type_name.into(), at);
            at
        });
        at as usize
    }

    fn row_or_new(&mut self, entity: &EntityId) -> Row {
        let at = self.table_or_new(entity.type_name());
        let row = self.tables[at].row(entity).map_or_else(
            || {
                let table = &mut self.tables[at];
                let row = table.ids.push(entity.clone());
                table.rows.insert(entity, row);
                row
            },
            |row| row as u32,
        );
        Row(at as u32, row)
    }

    fn index_value(&mut self, node: NodeId, fact: &Fact, value: &FieldValue, first: NodeId) {
        let row = self.row_or_new(&value.entity);
        let table = &mut self.tables[row.0 as usize];
        if value.source >= first && table.origins.iter().next_back() != Some(&value.source) {
            table.origins.push(value.source);
        }
        let cells = Arc::make_mut(&mut table.fields).entry(value.field.clone()).or_default();
        if cells.sources.iter().next_back() != Some(&value.source) {
            cells.sources.push(value.source);
        }
        let cell = cells.get_mut(row.1 as usize);
        if !cell.facts().is_empty() {
            self.later_values.push((&value.entity, &value.field, value.source, fact.occurred_at), node);
        }
        cell.push(node, fact, value);

        for definition in [table.definition.clone(), table.displaced.clone()].into_iter().flatten() {
            self.index_meaning(node, row, value, &definition);
        }
    }

    /// Notes the names and links that a value is under one definition.
    fn index_meaning(&mut self, node: NodeId, row: Row, value: &FieldValue, definition: &EntityType) {
        let field = definition.fields.get(&*value.field);
        if definition.is_key(&value.field)
            && let Some(key) = spoken_key(definition, &value.entity)
        {
            self.learn(key, row, node);
        }
        for item in &value.values {
            match (item, field) {
                (Value::Link(target), _) => self.links.push(target.as_str(), node),
                (Value::Text(id), Some(field)) if field.kind == FieldKind::Principal => self.links.push(&**id, node),
                (Value::Text(name), Some(field)) if field.naming => self.learn(name, row, node),
                _ => {}
            }
        }
    }

    fn learn(&mut self, name: &str, row: Row, now: NodeId) {
        let words = FoldedWords::of(name);
        if !(1..=MOST_WORDS).contains(&words.len()) {
            return;
        }
        let whole = words.folded(0, words.len() - 1);
        if self.learned.push_first((row, whole), (now, row)) {
            self.names.push(whole, row);
            for last in 0..words.len() {
                self.name_starts.push_first(words.folded(0, last), ());
            }
        }
    }
}

impl Projection for Entities {
    fn fork(&self) -> Box<dyn Projection> {
        Box::new(self.clone())
    }

    fn add(&mut self, node: NodeId, derived: &Derived, inputs: &[Input], first: NodeId) {
        match (derived, inputs.first()) {
            (Derived::Verdict(_), Some(fact)) => self.verdicts.push(fact.node, node),
            (Derived::Fact(fact), _) => match &fact.origin {
                Origin::Extracted { slot: None, .. } => {}
                Origin::Extracted { slot: Some(slot), .. } => self.slots.push(fold_name(&slot.subject).as_str(), node),
                Origin::Written { supersedes, .. } => supersedes.iter().for_each(|old| self.successors.push(old, node)),
                Origin::Field(value) => self.index_value(node, fact, value, first),
                Origin::Merge(merge) => {
                    for entity in merge.into.iter().chain([&merge.entity]) {
                        self.merges.push(entity, node);
                        self.row_or_new(entity);
                    }
                }
            },
            _ => {}
        }
    }

    fn define(&mut self, TypeChange::Defined { name, definition }: TypeChange, view: &Unfiltered<'_>) {
        let at = self.table_or_new(&name);
        let (table, definition): (_, Option<EntityType>) = (&mut self.tables[at], definition.convert());
        let is_invented = definition.as_ref().is_some_and(EntityType::is_invented);
        let before = std::mem::replace(&mut table.definition, definition.map(Arc::new));
        let known_to_all = table.displaced.take().or(before.clone().filter(|before| !before.is_invented()));
        table.displaced = known_to_all.filter(|_| is_invented);
        table.is_stored |= table.displaced.is_none();
        self.learn_stored_names(at, before.as_deref(), view);
    }

    fn erase(&mut self, doomed: &[NodeId], view: &Unfiltered<'_>) {
        let stays = |node: NodeId| view.node(node).is_some() && doomed.binary_search(&node).is_err();
        doomed.iter().for_each(|&node| self.forget(node, view, stays));
        self.prune_types(view, stays);
    }

    fn restate(&self, change: &mut TypeChange, revision: u64) -> bool {
        self.remnants.iter().filter(|(erased_at, _)| revision <= *erased_at).all(|(_, remnant)| remnant.restate(change))
    }

    /// That there is a summary of some words tells that they are a name, so it is only for those who know that name.
    fn lists(&self, digest: &Digest, view: &View<'_>) -> bool {
        match &digest.topic {
            Topic::Mention { words, .. } => !view.entities_named(words).is_empty(),
            Topic::Collection { .. } | Topic::Recurrence(_) => true,
        }
    }
}

#[ext(ViewIndex)]
pub(crate) impl<'s> View<'s> {
    fn index(&self) -> &'s Entities {
        self.projection()
    }
}

#[ext(NodeIndexed)]
pub(crate) impl<'v> Node<'v> {
    /// For settling, which looks at every claim. What it chooses to give out is then read with [`Node::fact`].
    #[inline]
    fn indexed_fact(self) -> Option<&'v Fact> {
        self.projected_fact::<Entities>()
    }

    fn indexed_verdict(self) -> Option<&'v stemma_graph::fact::Verdict> {
        self.projected_verdict::<Entities>()
    }
}

pub(crate) fn stored_value<'v>(view: &'v View<'v>, node: NodeId) -> Option<&'v FieldValue> {
    view.node(node)?.indexed_fact()?.field_value()
}
