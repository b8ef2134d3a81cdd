//! The entities of a type, filtered, sorted and paged on the values that the reader has.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use stemma_graph::ledger::stored;
use stemma_graph::ledger::stored::Convert;
use stemma_graph::{EntityId, Error, Result, Value, Wordless};
use utoipa::ToSchema;

use crate::entities::scan::Scan;
use crate::prelude::*;
use crate::{AsOfView, Entity};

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
struct Place<'v> {
    value: Option<Cow<'v, Value>>,
    id: Cow<'v, EntityId>,
    row: usize,
}

/// It is private to this file, which reads again whatever it gives out.
impl Wordless for Place<'_> {}

impl Place<'_> {
    fn cursor(&self) -> Option<String> {
        let value: Option<stored::Value> = self.value.clone().map(Cow::into_owned).convert();
        minicbor::to_vec((value, self.id.as_str())).ok().map(hex::encode)
    }

    fn of_cursor(cursor: &str) -> Option<Self> {
        let (value, id): (Option<stored::Value>, String) = minicbor::decode(&hex::decode(cursor).ok()?).ok()?;
        Some(Self { value: value.map(|value| Cow::Owned(value.convert())), id: Cow::Owned(id.convert()), row: 0 })
    }
}

impl<'v> AsOfView<'v> {
    pub fn list(self, selection: Selection<'_>, cursor: Option<&str>, limit: usize) -> Result<EntityPage> {
        let after = cursor.map(|cursor| {
            Place::of_cursor(cursor).ok_or_else(|| Error::Invalid("cursor: pass the `next` of the page before".into()))
        });
        let (after, scan) = (after.transpose()?, Scan::new(self, selection.type_name)?);
        let order = selection.order();
        let (places, (total, is_cut)) = self.view.weigh(|| {
            // `bar` is the first place that is known to miss the page, so nothing after it is worth keeping.
            let (mut places, mut total) = (Vec::new(), 0);
            let mut bar: Option<Place> = None;
            let cut = |places: &mut Vec<Place<'v>>| {
                (places.len() > limit).then(|| places.select_nth_unstable_by(limit, |a, b| order.compare(a, b)))?;
                places.drain(limit..).next()
            };
            for place in selection.places(&scan)? {
                total += 1;
                let is_below_bar = bar.as_ref().is_none_or(|bar| order.compare(&place, bar).is_lt());
                if is_below_bar && after.as_ref().is_none_or(|after| order.compare(&place, after).is_gt()) {
                    places.push(place);
                }
                if places.len() > 2 * limit {
                    bar = cut(&mut places);
                }
            }
            let is_cut = cut(&mut places).or(bar).is_some();
            places.sort_unstable_by(|a, b| order.compare(a, b));
            Ok((places, (total, is_cut)))
        })?;
        let next = places.last().filter(|_| is_cut).and_then(Place::cursor);
        Ok(EntityPage { entities: places.iter().filter_map(|place| self.entity(&place.id)).collect(), total, next })
    }

    /// The ids of the selected entities, in no order.
    pub fn ids(self, selection: Selection<'_>) -> Result<Vec<EntityId>> {
        let scan = Scan::new(self, selection.type_name)?;
        let places: Vec<Place> = self.view.weigh(|| Ok(selection.places(&scan)?.collect()))?;
        Ok(places.iter().map(|place| self.view.given_id(&place.id)).collect())
    }

    /// Calls `visit` with every selected entity's values, in the order of [`super::EntityType::columns`].
    pub fn each_row(
        self,
        selection: Selection<'_>,
        mut visit: impl FnMut(&[Cow<[Value]>]) -> Result<()>,
    ) -> Result<()> {
        let scan = Scan::new(self, selection.type_name)?;
        let mut places: Vec<Place> = self.view.weigh(|| Ok(selection.places(&scan)?.collect()))?;
        let columns = scan.columns()?;
        places.sort_unstable_by(|a, b| selection.order().compare(a, b));
        for place in places {
            visit(&columns.iter().map(|column| scan.values(column, place.row)).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

impl<'a> Selection<'a> {
    fn order(self) -> Order {
        Order { descending: self.sort.is_some_and(|sort| sort.starts_with('-')) }
    }

    fn places<'s, 'v>(self, scan: &'s Scan<'v>) -> Result<impl Iterator<Item = Place<'v>> + use<'a, 's, 'v>> {
        let sorted = self.sort.map(|sort| scan.column(sort.strip_prefix('-').unwrap_or(sort)));
        let sorted = sorted.transpose().map_err(|error| error.at("sort"))?;
        Ok(scan.select(self.filters)?.map(move |(row, id)| {
            let value = sorted.as_ref().and_then(|column| match scan.values(column, row) {
                Cow::Borrowed(values) => values.first().map(Cow::Borrowed),
                Cow::Owned(values) => values.into_iter().next().map(Cow::Owned),
            });
            Place { value, id: Cow::Borrowed(id), row }
        }))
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
