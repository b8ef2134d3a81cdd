//! Listing, declaring and removing types.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use serde::de::DeserializeOwned;
use stemma_knowledge::{EntityType, Field};
use stemma_service::entities::{TypeBatch, TypeCatalogue};

use crate::client::Route;
use crate::output::{table, word};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// List the types. With --json, this prints a file that `load` takes
    List,
    /// Print a type's fields
    Show { name: String },
    /// Declare or replace the types in a JSON file: {"types": {"NAME": {"key": […], "fields": {…}}}}
    Load { file: PathBuf },
    /// Remove a type that holds no values
    Remove { name: String },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let types = Route::new("/v1/types");
        match self {
            Self::List => {
                let catalogue: TypeCatalogue = session.client_creating()?.get(types)?;
                session.print(&TypeBatch { types: catalogue.types }, |batch| {
                    let row = |(name, it): (&String, &EntityType)| {
                        vec![name.clone(), it.key.join(" + "), it.columns()[it.key.len()..].join(", ")]
                    };
                    table(&["type", "key", "other fields"], batch.types.iter().map(row))
                })
            }
            Self::Show { name } => session.print(&session.client_creating()?.get(types.join(&name))?, fields),
            Self::Load { file } => {
                let batch: TypeBatch = read_json(&file)?;
                let names = batch.types.keys().cloned().collect::<Vec<_>>().join(", ");
                session.print(&session.client_creating()?.post(types, &batch)?, |_: &TypeCatalogue| {
                    format!("Declared {names}.")
                })
            }
            Self::Remove { name } => {
                session.client()?.delete(types.join(&name))?;
                session.print(&serde_json::json!({ "removed": name }), |_| format!("Removed {name}."))
            }
        }
    }
}

pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read =
        || Ok::<T, anyhow::Error>(serde_json::from_str(std::fs::read_to_string(file)?.trim_start_matches('\u{feff}'))?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

/// `key shop_id; name (naming), city, manager (link to person)`
pub fn describe_type(definition: &EntityType) -> String {
    let field = |name: &&str| match definition.fields.get(*name).map(properties) {
        Some(properties) if properties != "text" => format!("{name} ({})", properties.trim_start_matches("text, ")),
        _ => (*name).to_owned(),
    };
    let described: Vec<String> = definition.columns().iter().map(field).collect();
    let (key, others) = described.split_at(definition.key.len());
    format!("key {}; {}", key.join(" + "), others.join(", "))
}

fn properties(field: &Field) -> String {
    let kind = match (&field.to, &field.values[..]) {
        (Some(to), _) => format!("link to {to}"),
        (None, []) => word(&field.kind),
        (None, values) => values.join(" | "),
    };
    let flags = [(field.many, "many"), (field.naming, "naming"), (field.mirror, "mirror")];
    flags.iter().filter(|(is_set, _)| *is_set).fold(kind, |text, (_, flag)| format!("{text}, {flag}"))
}

fn fields(definition: &EntityType) -> String {
    let row = |name: &str| {
        let field = definition.fields.get(name)?;
        let key = if definition.is_key(name) { ", key" } else { "" };
        let inferred = if field.inferred { ", inferred" } else { "" };
        Some(vec![name.to_owned(), properties(field) + key + inferred, field.aliases.join(", ")])
    };
    let writers = definition.writers.as_ref().map(|writers| format!("\nWritten by: {}", writers.join(", ")));
    table(&["field", "holds", "also called"], definition.columns().into_iter().filter_map(row))
        + &writers.unwrap_or_default()
}
