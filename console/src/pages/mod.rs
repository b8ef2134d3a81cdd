//! The pages, and the actions that their forms lead to.

mod audit;
mod directory;
mod entities;
mod entity;
mod imports;
mod instructions;
mod inventory;
mod keys;
mod lineage;
mod manifest;
mod memory;
mod overview;
mod review;
mod run;
mod runs;
mod search;
mod source;
mod sources;
mod sparql;
mod withdrawal;

use std::sync::Arc;

use axum::routing::MethodRouter;
use serde::Deserialize;
use stemma_graph::Error;

use super::link::Pairs;
use super::visit::{action, view};
use stemma_service::Service;

/// The parameters of a page about one thing, or the fields of an action on one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Id {
    id: String,
}

pub fn routes() -> Vec<(&'static str, MethodRouter<Arc<Service>>)> {
    vec![
        ("", view(overview::show)),
        ("/search", view(search::show)),
        ("/memory", view(memory::show)),
        ("/verdict", action(memory::rule)),
        ("/lineage", view(lineage::show)),
        ("/entities", view(entities::list)),
        ("/entity", view(entity::show)),
        ("/review", view(review::list).merge(action(review::resolve))),
        ("/instructions", view(instructions::list).merge(action(instructions::choose))),
        ("/runs", view(runs::list)),
        ("/run", view(run::show)),
        ("/decide", action(run::decide)),
        ("/manifest", view(manifest::show)),
        ("/sources", view(sources::list)),
        ("/source", view(source::show)),
        ("/sparql", view(sparql::show)),
        ("/inventory", view(inventory::list)),
        ("/withdraw", view(withdrawal::preview)),
        ("/revocations", view(withdrawal::list)),
        ("/revoke", action(withdrawal::revoke)),
        ("/erase", action(withdrawal::erase)),
        ("/lift", action(withdrawal::lift)),
        ("/directory", view(directory::list)),
        ("/principal", view(directory::show).merge(action(directory::save))),
        ("/keys", view(keys::list).merge(action(keys::issue))),
        ("/revoke-key", action(keys::revoke)),
        ("/imports", view(imports::show)),
        ("/audit", view(audit::show)),
        ("/receipt", view(audit::receipt)),
        ("/exposure", view(audit::exposure)),
        ("/{*unknown}", view(|_, _: Pairs| Err(Error::NotFound("the console has no such page".into()).into()))),
    ]
}
