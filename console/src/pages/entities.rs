//! A table of the entities of one type.

use chrono::NaiveDate;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;
use stemma_graph::Status;
use stemma_knowledge::{Entity, EntityType, Field, FieldKind};
use stemma_service::entities::ListQuery;

use crate::link::Link;
use crate::memories::{self, MemoryRenderer};
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab};

/// As many as a wide window holds. An entity's own page has every field.
const MOST_COLUMNS: usize = 8;
const MOST_CELL_CHARS: usize = 60;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    #[serde(rename = "type")]
    type_name: Option<String>,
    /// A condition such as `lead_days>14`, or else part of a name.
    filter: Option<String>,
    sort: Option<String>,
    as_of: Option<NaiveDate>,
    cursor: Option<String>,
}

fn all_of(type_name: &str, limit: usize) -> ListQuery {
    ListQuery { type_name: type_name.into(), limit: Some(limit), ..ListQuery::default() }
}

fn condition(filter: &str, definition: &EntityType) -> String {
    let columns = definition.columns();
    let naming = columns.iter().find(|&&name| definition.fields.get(name).is_some_and(|field| field.naming));
    match naming.or(columns.first()) {
        Some(name) if !filter.contains(['=', '<', '>', '~']) => format!("{name}~{}", filter.trim()),
        _ => filter.into(),
    }
}

pub fn list(visit: &Visit, query: Query) -> Result<Page> {
    let (service, call) = (&visit.service, &visit.call);
    let catalogue = service.types_for(call)?;
    let types = &catalogue.types;
    let counted = types.keys().map(|name| Ok((name, service.entities(call, &all_of(name, 1))?.total)));
    let mut counts = counted.collect::<Result<Vec<_>>>()?;
    counts.retain(|(name, total)| *total > 0 || query.type_name.as_ref() == Some(name));
    let heading = widgets::heading("Entities", "Each value is a dated fact with a source.", html! {});
    let Some(type_name) = query.type_name.as_ref().or(counts.first().map(|(name, _)| *name)) else {
        let advice =
            html! { p { "Import a table of suppliers, products or people with " code { "stemma import PATH" } "." } };
        return Ok(Page::new(
            "Entities",
            html! { (heading) (widgets::empty("entity", "No entities for this reader", advice)) },
        ));
    };
    let definition = catalogue.clone().take(type_name)?;
    let listing = ListQuery {
        filters: query.filter.iter().map(|filter| condition(filter, &definition)).collect(),
        sort: query.sort.clone(),
        as_of: widgets::end_of(query.as_of),
        cursor: query.cursor.clone(),
        ..all_of(type_name, PAGE_ROWS)
    };
    let page = service.entities(call, &listing)?;
    let labels: Vec<String> = counts.iter().map(|(name, _)| label(name)).collect();
    let tabs = counts.iter().zip(&labels).map(|(&(name, total), label)| Tab {
        label,
        link: visit.to("/entities").with("type", name).with_each("as_of", query.as_of),
        count: Some(total),
        is_current: name == type_name,
    });
    let body = html! {
        (heading)
        (widgets::tabs("tabs", "Types", &Vec::from_iter(tabs)))
        form.actions action=(Link::to("/entities")) {
            (widgets::carried(&visit.here, &["filter", "as_of", "cursor"]))
            input.grow type="search" name="filter" value=[&query.filter] aria-label="Filter"
                placeholder="Part of a name, or a condition such as field>14";
            (widgets::as_of(query.as_of))
            button { "Filter" }
            @if query.filter.is_some() { small { (text::count(page.total, "match", "matches")) } }
        }
        @if page.entities.is_empty() {
            (widgets::empty("entity", "None match", html! { p { "Loosen the filter, or view as someone else." } }))
        } @else {
            (table(visit, &query, &definition, &page.entities)?)
        }
        (widgets::pager(visit, page.next.as_deref()))
    };
    Ok(Page::new("Entities", body))
}

fn table(visit: &Visit, query: &Query, definition: &EntityType, entities: &[Entity]) -> Result<Markup> {
    let is_used = |name: &&str| entities.iter().any(|entity| entity.fields.contains_key(*name));
    let columns: Vec<&str> = definition.columns().into_iter().filter(is_used).take(MOST_COLUMNS).collect();
    let targets: Vec<&str> = entities.iter().flat_map(|entity| linked(definition, entity)).collect();
    let renderer = MemoryRenderer::new(visit, &visit.call, &[], &targets)?;
    let unsorted = visit.here.clone().without(&["sort", "cursor"]);
    Ok(html! {
        .card.table.records tabindex="0" {
            table {
                thead { tr {
                    @for name in &columns {
                        @let order = query.sort.as_deref().and_then(|sort| sort.strip_suffix(name));
                        @let sorted = match order {
                            Some("") => Some("ascending"), Some("-") => Some("descending"), _ => None
                        };
                        @let next = if order == Some("") { format!("-{name}") } else { (*name).into() };
                        th scope="col" aria-sort=[sorted] {
                            a.words href=(unsorted.clone().with("sort", next)) { (label(name)) }
                        }
                    }
                } }
                tbody {
                    @for entity in entities { tr {
                        @for (place, name) in columns.iter().enumerate() { td {
                            @let state = entity.fields.get(*name);
                            @if place == 0 {
                                a href=(visit.about("/entity", entity.id.as_str()).with_each("as_of", query.as_of)) {
                                    (text::prose(&state.map_or(entity.id.key().into(), |state| plain(&state.value))))
                                }
                            } @else if let Some(state) = state {
                                (value(visit, &renderer, definition.fields.get(*name), &state.value, MOST_CELL_CHARS))
                                @if state.status == Status::Disputed || !state.disputed_by.is_empty() {
                                    " " (memories::status(Status::Disputed))
                                }
                            }
                        } }
                    } }
                }
            }
        }
    })
}

/// `lead_days` as "Lead days".
pub fn label(name: &str) -> String {
    if name == "sku" {
        return "SKU".into();
    }
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The ids to which an entity's link fields point.
pub fn linked<'e>(definition: &EntityType, entity: &'e Entity) -> impl Iterator<Item = &'e str> {
    let links = entity.fields.iter().filter(|(name, _)| definition.fields.get(*name).is_some_and(|it| it.to.is_some()));
    links.flat_map(|(_, state)| each(&state.value)).filter_map(Value::as_str)
}

/// A field's value or values.
pub fn value(
    visit: &Visit,
    renderer: &MemoryRenderer<'_>,
    field: Option<&Field>,
    value: &Value,
    most_chars: usize,
) -> Markup {
    html! {
        @for (place, value) in each(value).iter().enumerate() {
            @if place > 0 { ", " }
            @match field.map(|field| field.kind) {
                Some(FieldKind::Link) => (renderer.entity(&plain(value))),
                Some(FieldKind::Principal) => (visit.person(&plain(value))),
                _ => (text::prose(&text::clipped(&plain(value), most_chars))),
            }
        }
    }
}
