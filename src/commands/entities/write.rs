//! Writing fields, merging and unmerging.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use clap::{Args, Subcommand};
use serde_json::{Value as Json, json};
use stemma_graph::Time;
use stemma_knowledge::{EntityType, EntityWrite, EntityWritten, NewMerge};
use stemma_service::entities::{EntityBatch, EntityOutcomes};

use super::from_day_start;
use crate::client::Route;
use crate::commands::facts::with_id;
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Write some fields of one entity
    Set {
        #[arg(value_name = "TYPE")]
        type_name: String,
        /// The key and the new values. FIELD= clears; a many-valued field takes FIELD+=VALUE and FIELD-=VALUE
        #[arg(required = true, value_name = "FIELD=VALUE")]
        fields: Vec<String>,
        /// Write only if this fact still stands for the field, or with FIELD= if it has no value
        #[arg(long, value_name = "FIELD=FACT")]
        expect: Vec<String>,
        #[command(flatten)]
        warrant: Warrant,
    },
    /// Say that an entity is the same as another
    Merge {
        entity: String,
        into: String,
        #[command(flatten)]
        warrant: Warrant,
    },
    /// Say that a merged entity stands alone again
    Unmerge {
        entity: String,
        #[command(flatten)]
        warrant: Warrant,
    },
}

/// On whose word, and from when.
#[derive(Args)]
pub struct Warrant {
    /// The source that says so; `stemma sources add` makes one
    #[arg(long, value_name = "ID")]
    source: String,
    /// From when it holds: a date, or a time in RFC 3339 [default: the source's time]
    #[arg(long, value_name = "TIME", value_parser = from_day_start)]
    valid_from: Option<Time>,
    #[command(flatten)]
    reader: ReaderOptions,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let merge = |entity: &str, into: Option<&str>, Warrant { source, valid_from, reader }| {
            let merge = NewMerge { entity: entity.into(), into: into.map(Into::into), source, valid_from };
            session.print(&client.post(Route::new("/v1/merges").with(&session.who(&reader))?, &merge)?, with_id)
        };
        match self {
            Self::Set { type_name, fields, expect, warrant: Warrant { source, valid_from, reader } } => {
                let fields = typed(&client.get(Route::new("/v1/types").join(&type_name))?, &fields)?;
                let expectation = |text: &String| {
                    split(text).map(|(name, fact)| (name.to_owned(), (!fact.is_empty()).then(|| fact.to_owned())))
                };
                let expect = expect.iter().map(expectation).collect::<Result<_>>()?;
                let entities = vec![EntityWrite { type_name, fields, source, valid_from, expect, write_id: None }];
                let route = Route::new("/v1/entities").with(&session.who(&reader))?;
                session.print(&client.post(route, &EntityBatch { entities, run: None })?, |written: &EntityOutcomes| {
                    written.entities.iter().map(outcome).collect()
                })
            }
            Self::Merge { entity, into, warrant } => merge(&entity, Some(&into), warrant),
            Self::Unmerge { entity, warrant } => merge(&entity, None, warrant),
        }
    }
}

fn split(assignment: &str) -> Result<(&str, &str)> {
    assignment.split_once('=').with_context(|| format!("{assignment:?} is not of the form FIELD=VALUE"))
}

/// The assignments as the API takes them. A many-valued field may be named several times.
fn typed(definition: &EntityType, assignments: &[String]) -> Result<BTreeMap<String, Json>> {
    let mut lists: BTreeMap<&str, BTreeMap<&str, Vec<Json>>> = BTreeMap::new();
    for assignment in assignments {
        let (name, text) = split(assignment)?;
        let (name, edit) = match (name.strip_suffix('+'), name.strip_suffix('-')) {
            (Some(name), _) => (name, "add"),
            (_, Some(name)) => (name, "remove"),
            _ => (name, "set"),
        };
        let field = definition.field(name).map_err(anyhow::Error::msg)?;
        let value = (!text.is_empty())
            .then(|| field.parse_text(text))
            .transpose()
            .map_err(|cause| anyhow!("{name}: {cause}"))?;
        lists.entry(name).or_default().entry(edit).or_default().extend(value.map(|value| field.to_json(&value)));
    }
    let value = |(name, edits): (&str, BTreeMap<&str, Vec<Json>>)| {
        let is_many = definition.fields.get(name).is_some_and(|field| field.many);
        let value = match (edits.get("set").map(Vec::as_slice), edits.len()) {
            (Some(values @ ([] | [_])), 1) => json!(values.first()),
            (Some(values), 1) if is_many => json!(values),
            (None, _) if is_many => json!(edits),
            _ if is_many => return Err(anyhow!("{name}: use either = or += and -=")),
            _ => return Err(anyhow!("{name}: the field holds one value, so name it once, with =")),
        };
        Ok((name.to_owned(), value))
    };
    lists.into_iter().map(value).collect()
}

fn outcome(EntityWritten { id, changed, outranked }: &EntityWritten) -> String {
    let mut text = format!("{id}: changed {}.", if changed.is_empty() { "nothing".into() } else { changed.join(", ") });
    if !outranked.is_empty() {
        text += &format!(" Stored, but not the present value: {}.", outranked.join(", "));
    }
    text
}
