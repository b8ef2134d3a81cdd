//! The first page: what this reader's memory holds.

use maud::html;

use crate::console::visit::{Page, Result, Visit};
use crate::console::widgets;
use crate::http::request::NoQuery;

pub fn show(visit: &Visit, _: NoQuery) -> Result<Page> {
    let overview = visit.service.overview(&visit.call)?;
    let body = html! {
        (widgets::heading(&format!("The memory of {}", visit.reader_name(&visit.call.who)), "", html! {}))
        (widgets::figures(&[
            (overview.sources, "source", "sources"),
            (overview.passages, "passage", "passages"),
            (overview.facts, "fact", "facts"),
        ]))
    };
    Ok(Page::new("Overview", body))
}
