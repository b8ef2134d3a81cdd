//! The pieces of which pages are built.

use chrono::{DateTime, NaiveDate, Utc};
use maud::{Markup, html};

use super::assets::icon;
use super::link::Link;
use super::text;
use super::visit::Visit;

/// How many rows a listing shows at a time.
pub const PAGE_ROWS: usize = 50;

/// The colour of a badge.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Info,
    Warning,
    Bad,
}

pub fn badge(tone: Tone, label: &str) -> Markup {
    let class = match tone {
        Tone::Plain => "badge",
        Tone::Good => "badge good",
        Tone::Info => "badge info",
        Tone::Warning => "badge warning",
        Tone::Bad => "badge bad",
    };
    html! { span class=(class) { (label) } }
}

/// The top of a page that lists things.
pub fn heading(title: &str, lead: &str, actions: Markup) -> Markup {
    html! {
        header.heading {
            div { h1 { (text::prose(title)) } @if !lead.is_empty() { p { (lead) } } }
            .actions { (actions) }
        }
    }
}

/// The top of a page about one thing, under a link to the list that it is in.
pub fn subheading((list, link): (&str, Link), title: &str, actions: Markup) -> Markup {
    html! { a.crumb href=(link) { (icon("back")) (text::prose(list)) } (heading(title, "", actions)) }
}

pub fn button(link: Link, symbol: &str, label: &str) -> Markup {
    html! { a.button href=(link) { (icon(symbol)) (label) } }
}

pub fn empty(symbol: &str, title: &str, advice: Markup) -> Markup {
    html! { .empty { (icon(symbol)) h2 { (title) } (advice) } }
}

pub fn section(title: &str, body: Markup) -> Markup {
    html! { section { h2 { (title) } (body) } }
}

/// Labelled values. Those that are empty are left out.
pub fn properties(rows: &[(&str, Markup)]) -> Markup {
    html! {
        dl.properties {
            @for (label, value) in rows.iter().filter(|(_, value)| !value.0.is_empty()) {
                div { dt { (label) } dd { (value) } }
            }
        }
    }
}

pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        .card.table tabindex="0" {
            table { thead { tr { @for heading in headings { th scope="col" { (heading) } } } } tbody { (rows) } }
        }
    }
}

/// Large numbers, each over what it counts.
pub fn figures(figures: &[(usize, &str, &str)]) -> Markup {
    html! {
        .figures {
            @for &(amount, one, many) in figures {
                .card { strong { (text::number(amount)) } " " span { @if amount == 1 { (one) } @else { (many) } } }
            }
        }
    }
}

/// One of several views of a page.
pub struct Tab<'a> {
    pub label: &'a str,
    pub link: Link,
    pub count: Option<usize>,
    pub is_current: bool,
}

/// `class` is `tabs` for a row, or `index` for a column.
pub fn tabs(class: &str, label: &str, tabs: &[Tab<'_>]) -> Markup {
    html! {
        nav class=(class) aria-label=(label) {
            @for tab in tabs {
                a href=(tab.link) aria-current=[tab.is_current.then_some("true")] title=(tab.label) {
                    (text::prose(tab.label))
                    @if let Some(count) = tab.count { small { (text::number(count)) } }
                }
            }
        }
    }
}

/// Links to the first page, and to the one that the cursor `next` starts.
pub fn pager(visit: &Visit, next: Option<&str>) -> Markup {
    let first = visit.here.clone().without(&["cursor"]);
    html! {
        nav.actions.pager aria-label="Pages" {
            @if first.query.len() < visit.here.query.len() { a.button href=(first) { "First page" } }
            @if let Some(next) = next { a.button href=(first.with("cursor", next)) rel="next" { "Next page" } }
        }
    }
}

/// Hidden fields by which a form keeps the parameters of `link`, other than those that it sets itself.
pub fn carried(link: &Link, own: &[&str]) -> Markup {
    html! { @for (name, value) in &link.clone().without(own).query { input type="hidden" name=(name) value=(value); } }
}

pub fn field(label: &str, hint: &str, control: Markup) -> Markup {
    html! { label.field { span { (label) } (control) @if !hint.is_empty() { small { (hint) } } } }
}

/// Applies itself when it is changed. Each option is a value and its label.
pub fn choice<'a>(name: &str, options: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: Option<&str>) -> Markup {
    html! {
        select name=(name) aria-label=(name) data-applies {
            @for (value, label) in options { option value=(value) selected[Some(value) == chosen] { (label) } }
        }
    }
}

pub fn date(label: &str, name: &str, day: Option<NaiveDate>) -> Markup {
    html! { label.inline.quiet { (label) input type="date" name=(name) value=[day] max="9999-12-31"; } }
}

pub fn as_of(day: Option<NaiveDate>) -> Markup {
    date("As of", "as_of", day)
}

/// "As of" a day is at its end, in UTC.
pub fn end_of(day: Option<NaiveDate>) -> Option<DateTime<Utc>> {
    Some(day?.and_hms_micro_opt(23, 59, 59, 999_999)?.and_utc())
}

pub fn checkbox(name: &str, value: &str, is_checked: bool, label: Markup) -> Markup {
    html! { label.check { input type="checkbox" name=(name) value=(value) checked[is_checked]; span { (label) } } }
}
