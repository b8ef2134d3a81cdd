//! The entities of a type, filtered, sorted and paged on the values that the reader has.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::slice;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cells::{Cell, Cells, Since};
use super::filter::Filter;
use super::index::Table;
use super::{Entity, EntityId, EntityType, Value, Vantage};
use crate::fact::slot::Settlement;
use crate::{Error, NodeId, NodeSet, Result};

/// Which entities of a type, and in what order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection<'a> {
    pub type_name: &'a str,
    /// All must hold: `lead_days>14`, `name~acme`, `fax=`.
    pub filters: &'a [String],
    /// A field, after `-` for descending order. Without one, and between equals, the id decides.
    pub sort: Option<&'a str>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EntityPage {
    pub entities: Vec<Entity>,
    /// How many match, on all pages together.
    pub total: usize,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

/// An entity's place in a listing. The last one of a page is its cursor, so later writes shift nothing.
#[derive(Serialize, Deserialize)]
struct Place<'v> {
    value: Option<Cow<'v, Value>>,
    id: Cow<'v, EntityId>,
    #[serde(skip)]
    row: usize,
}

/// A pass over one type's table.
struct Scan<'v> {
    vantage: Vantage<'v>,
    table: &'v Table,
    definition: &'v EntityType,
    visible: &'v NodeSet,
    /// Rows that a merge names. They never take the short way.
    entangled: FixedBitSet,
}

#[derive(Clone, Copy)]
struct Column<'v> {
    name: &'v str,
    cells: Option<&'v Cells>,
}

impl<'v> Vantage<'v> {
    pub fn list(self, selection: Selection<'_>, cursor: Option<&str>, limit: usize) -> Result<EntityPage> {
        let after = cursor.map(|cursor| {
            let place = hex::decode(cursor).ok().and_then(|bytes| postcard::from_bytes::<Place>(&bytes).ok());
            place.ok_or_else(|| Error::Invalid("cursor: pass the `next` of the page before".into()))
        });
        let (mut places, order) = Scan::new(self, selection.type_name)?.select(selection)?;
        let total = places.len();
        if let Some(after) = after.transpose()? {
            places.retain(|place| order.compare(place, &after).is_gt());
        }
        let is_cut = places.len() > limit;
        if is_cut {
            places.select_nth_unstable_by(limit, |a, b| order.compare(a, b));
            places.truncate(limit);
        }
        places.sort_unstable_by(|a, b| order.compare(a, b));
        let next = places.last().filter(|_| is_cut).and_then(|last| postcard::to_stdvec(last).ok()).map(hex::encode);
        Ok(EntityPage { entities: places.iter().filter_map(|place| self.entity(&place.id)).collect(), total, next })
    }

    /// The ids of the selected entities, in no order. Nothing goes on the receipt.
    pub fn ids(self, selection: Selection<'_>) -> Result<Vec<EntityId>> {
        let (places, _) = Scan::new(self, selection.type_name)?.select(selection)?;
        Ok(places.into_iter().map(|place| place.id.into_owned()).collect())
    }

    /// Calls `visit` with every selected entity's values, in the order of [`EntityType::columns`].
    pub fn each_row(
        self,
        selection: Selection<'_>,
        mut visit: impl FnMut(&[Cow<[Value]>]) -> Result<()>,
    ) -> Result<()> {
        let scan = Scan::new(self, selection.type_name)?;
        let (mut places, order) = scan.select(selection)?;
        places.sort_unstable_by(|a, b| order.compare(a, b));
        let columns: Vec<Column> = scan.definition.columns().into_iter().map(|name| scan.column(name)).collect();
        let show = |node| _ = self.known(node).map(crate::Node::show);
        for place in places {
            visit(&columns.iter().map(|column| scan.values(*column, place.row, show)).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Order {
    descending: bool,
}

impl Order {
    /// Entities without a value come last in both directions.
    fn compare(self, a: &Place<'_>, b: &Place<'_>) -> Ordering {
        let by_value = match (&a.value, &b.value) {
            (Some(a), Some(b)) if self.descending => b.cmp(a),
            (Some(a), Some(b)) => a.cmp(b),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        by_value.then_with(|| a.id.cmp(&b.id))
    }
}

impl<'v> Scan<'v> {
    fn new(vantage: Vantage<'v>, type_name: &str) -> Result<Self> {
        let definition = vantage.view.known_type(type_name)?;
        let table = vantage.index().table(type_name).ok_or_else(|| Error::not_found("type", type_name))?;
        let mut entangled = FixedBitSet::with_capacity(table.ids.len());
        let merges = vantage.index().merges.all().filter_map(|node| vantage.known(node)?.fact()?.merge());
        entangled
            .extend(merges.flat_map(|merge| merge.into.iter().chain([&merge.entity])).filter_map(|id| table.row(id)));
        Ok(Self { vantage, table, definition, visible: vantage.view.visible(), entangled })
    }

    fn column(&self, name: &'v str) -> Column<'v> {
        Column { name, cells: self.table.fields.get(name) }
    }

    fn named_column(&self, name: &str) -> Result<Column<'v>> {
        self.definition.field(name).map_err(Error::Invalid)?;
        Ok(self.column(self.definition.fields.get_key_value(name).map_or("", |(name, _)| name)))
    }

    fn select(&self, selection: Selection<'_>) -> Result<(Vec<Place<'v>>, Order)> {
        let filter = |text: &String| {
            let filter = Filter::parse(text, self.definition, self.vantage)?;
            Ok((self.named_column(&filter.field)?, filter))
        };
        let filters: Vec<_> = selection.filters.iter().map(filter).collect::<Result<_>>().map_err(|e| e.at("where"))?;
        let order = Order { descending: selection.sort.is_some_and(|sort| sort.starts_with('-')) };
        let sorted = selection.sort.map(|sort| self.named_column(sort.strip_prefix('-').unwrap_or(sort)));
        let sorted = sorted.transpose().map_err(|error| error.at("sort"))?;
        let all: Vec<Column> = self.definition.columns().into_iter().map(|name| self.column(name)).collect();
        let implies_a_value = filters.iter().any(|(_, filter)| !filter.admits(&[]));

        let mut places = Vec::new();
        for (row, id) in self.table.ids.iter().enumerate() {
            let values = |column: &Column<'v>| self.values(*column, row, |_| ());
            let is_selected = filters.iter().all(|(column, filter)| filter.admits(&values(column)))
                && (implies_a_value || all.iter().any(|column| !values(column).is_empty()))
                && (!self.entangled.contains(row) || self.vantage.canonical(id) == *id);
            if is_selected {
                let value = sorted.as_ref().and_then(|column| match values(column) {
                    Cow::Borrowed(values) => values.first().map(Cow::Borrowed),
                    Cow::Owned(values) => values.into_iter().next().map(Cow::Owned),
                });
                places.push(Place { value, id: Cow::Borrowed(id), row });
            }
        }
        Ok((places, order))
    }

    /// A cell's values for the reader. `stands_for` is told the facts that they come from.
    fn values(&self, column: Column<'v>, row: usize, mut stands_for: impl FnMut(NodeId)) -> Cow<'v, [Value]> {
        let (vantage, index) = (self.vantage, self.vantage.index());
        match column.cells.map_or(&Cell::Empty, |cells| cells.get(row)) {
            _ if self.entangled.contains(row) => {}
            Cell::Empty => return Cow::Borrowed(&[]),
            Cell::Single { node, .. } if *node >= vantage.horizon || !self.visible.contains(node.index()) => {
                return Cow::Borrowed(&[]);
            }
            Cell::Single { node, since, value }
                if self.has_begun(*since)
                    && !index.verdicts.contains(node)
                    && value.as_link().is_none_or(|target| !index.merges.contains(target)) =>
            {
                stands_for(*node);
                return Cow::Borrowed(slice::from_ref(value));
            }
            Cell::Single { .. } | Cell::Several(_) => {}
        }
        let Some(field) = self.definition.fields.get(column.name) else { return Cow::Borrowed(&[]) };
        let claims = match column.cells.filter(|_| !self.entangled.contains(row)) {
            Some(cells) => vantage.claims_among(cells.get(row).facts()),
            None => vantage.claims(&vantage.members_for(&self.table.ids[row], column.name), column.name),
        };
        let settlement = Settlement::of(&claims);
        settlement.shown(field.many).iter().filter_map(|held| held.chief()).for_each(|chief| stands_for(chief.node));
        Cow::Owned(vantage.shown_values(&settlement, field))
    }

    fn has_begun(&self, since: Since) -> bool {
        let Vantage { view, as_of, .. } = self.vantage;
        match since {
            Since::Time(time) => time <= as_of,
            Since::Source(source) => view.snapshot.graph.source(source).is_some_and(|s| s.occurred_at <= as_of),
        }
    }
}
