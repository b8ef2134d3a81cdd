//! A pass over one type's table. Most cells have a last write that plainly wins; only the others are settled in full.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::slice;

use fixedbitset::FixedBitSet;
use stemma_graph::{EntityId, Error, Node, NodeId, NodeSet, Result, Value};

use crate::entities::filter::Filter;
use crate::facts::slot::Settlement;
use crate::index::cells::{Cell, Cells, Since};
use crate::index::{NodeIndexed, Table};
use crate::prelude::*;
use crate::{AsOfView, EntityType, Field};

pub(crate) struct Scan<'v> {
    as_of_view: AsOfView<'v>,
    table: &'v Table,
    definition: &'v EntityType,
    visible: &'v NodeSet,
    /// Rows that a merge or a verdict bears on. They never take the short way.
    entangled: FixedBitSet,
    /// The source whose time was last found to have come. Neighbouring cells mostly share theirs.
    begun: std::cell::Cell<Option<NodeId>>,
}

pub(crate) struct FieldColumn<'v> {
    name: &'v str,
    field: &'v Field,
    cells: Option<&'v Cells>,
    /// Whether each of its visible sources is later than the one before, and no less authoritative.
    is_in_order: OnceCell<bool>,
}

impl<'v> Scan<'v> {
    pub fn new(as_of_view: AsOfView<'v>, type_name: &str) -> Result<Self> {
        let (definition, index) = (as_of_view.view.known_type(type_name)?, as_of_view.index());
        let table = index.table(type_name).ok_or_else(|| Error::not_found("type", type_name))?;
        let merges = index.merges.all().filter_map(|node| as_of_view.known(node)?.indexed_fact()?.merge());
        let merged = merges.flat_map(|merge| merge.into.iter().chain([&merge.entity]));
        let ruled_on = index.verdicts.all().filter_map(|node| as_of_view.known(node)?.inputs().next());
        let ruled_on = ruled_on.filter_map(|(fact, _)| Some(&Node::indexed_fact(fact)?.field_value()?.entity));
        let mut entangled = FixedBitSet::with_capacity(table.ids.len());
        entangled.extend(merged.chain(ruled_on).filter_map(|id| table.row(id)));
        Ok(Self { as_of_view, table, definition, visible: as_of_view.view.visible(), entangled, begun: None.into() })
    }

    pub fn column(&self, name: &str) -> Result<FieldColumn<'v>> {
        let field = self.definition.field(name).map_err(Error::Invalid)?;
        let name = self.definition.fields.get_key_value(name).map_or("", |(name, _)| name);
        Ok(FieldColumn { name, field, cells: self.table.fields.get(name), is_in_order: OnceCell::new() })
    }

    /// In the order of [`EntityType::columns`].
    pub fn columns(&self) -> Result<Vec<FieldColumn<'v>>> {
        self.definition.columns().into_iter().map(|name| self.column(name)).collect()
    }

    /// The row and id of each entity that has a value and passes all `filters`.
    pub fn select(&self, filters: &[String]) -> Result<impl Iterator<Item = (usize, &'v EntityId)> + use<'_, 'v>> {
        let filter = |text: &String| {
            let filter = Filter::parse(text, self.definition, self.as_of_view)?;
            Ok((self.column(&filter.field)?, filter))
        };
        let filters: Vec<_> = filters.iter().map(filter).collect::<Result<_>>().map_err(|error| error.at("where"))?;
        let (all, implies_a_value) = (self.columns()?, filters.iter().any(|(_, filter)| !filter.admits(&[])));
        Ok(self.table.ids.iter().enumerate().filter(move |&(row, id)| {
            filters.iter().all(|(column, filter)| filter.admits(&self.values(column, row)))
                && (implies_a_value || all.iter().any(|column| !self.values(column, row).is_empty()))
                && (!self.entangled.contains(row) || self.as_of_view.canonical(id) == *id)
        }))
    }

    /// A cell's values for the reader.
    pub fn values(&self, column: &FieldColumn<'v>, row: usize) -> Cow<'v, [Value]> {
        let (as_of_view, cell) = (self.as_of_view, column.cells.map_or(Cell::EMPTY, |cells| cells.get(row)));
        let is_known = |node: &NodeId| *node < as_of_view.horizon && self.visible.contains(node.index());
        let claims = match (cell.facts(), &cell.latest) {
            _ if self.entangled.contains(row) => {
                as_of_view.claims(&as_of_view.members_for(&self.table.ids[row], column.name), column.name)
            }
            ([earlier @ .., last], Some((since, value)))
                if is_known(last)
                    && self.has_begun(*since)
                    && (earlier.is_empty() || (!column.field.many && self.is_in_order(column)))
                    && value.as_link().is_none_or(|target| !as_of_view.index().merges.contains(target)) =>
            {
                as_of_view.give(*last);
                return Cow::Borrowed(slice::from_ref(value));
            }
            (facts, _) if !facts.iter().any(is_known) => return Cow::Borrowed(&[]),
            (facts, _) => as_of_view.claims_among(facts),
        };
        Cow::Owned(as_of_view.shown_values(&Settlement::of(&claims), column.field))
    }

    fn has_begun(&self, since: Since) -> bool {
        let AsOfView { view, as_of, .. } = self.as_of_view;
        match since {
            Since::Time(time) => time <= as_of,
            Since::Source(source) if self.begun.get() == Some(source) => true,
            Since::Source(source) => {
                let has_begun =
                    view.node(source).and_then(Node::source).is_some_and(|source| source.occurred_at <= as_of);
                self.begun.set(has_begun.then_some(source));
                has_begun
            }
        }
    }

    fn is_in_order(&self, column: &FieldColumn<'v>) -> bool {
        *column.is_in_order.get_or_init(|| {
            let nodes = column.cells.into_iter().flat_map(|cells| cells.sources.iter());
            let sources = nodes.filter_map(|node| Some((self.as_of_view.view.node(*node)?.source()?, node)));
            sources.is_sorted_by(|(a, a_node), (b, b_node)| {
                (a.occurred_at, a_node) <= (b.occurred_at, b_node) && (b.authoritative || !a.authoritative)
            })
        })
    }
}
