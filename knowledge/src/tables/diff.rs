//! Compares a table's rows with what its earlier imports said.

use std::sync::Arc;

use foldhash::HashSet;
use stemma_graph::fact::Operation;
use stemma_graph::{EntityId, Error, Node, NodeId, Result, View};

use crate::entities::parse::Values;
use crate::index::{ViewIndex, stored_value};
use crate::prelude::*;
use crate::{EntityType, NewTable};

/// A complete table that lost more than one row in this many is more likely cut short than true.
const SUSPICIOUS_LOSS: usize = 5;
/// So few rows may always go, or a small table could never shrink.
const HARMLESS_LOSS: usize = 10;

pub(crate) type Write = (EntityId, Arc<str>, Operation, Values);

/// What must be written for the table to say what its rows say, and how many of its earlier rows are missing.
pub(crate) fn differences(view: &View<'_>, table: &NewTable, earlier: &[Node<'_>]) -> Result<(Vec<Write>, usize)> {
    let definition = view.known_type(&table.type_name)?;
    let stored = view.index().table(&table.type_name).ok_or_else(|| Error::not_found("type", &table.type_name))?;
    let imports: HashSet<NodeId> = earlier.iter().filter(|node| node.is_live()).map(|node| node.id()).collect();
    let last_word = |row: Option<usize>, field: &str| {
        let facts = stored.fields.get(field)?.get(row?).facts().iter().rev();
        let mut values = facts
            .filter(|node| view.node(**node).is_some_and(Node::is_live))
            .filter_map(|node| stored_value(view, *node));
        values
            .find(|value| imports.contains(&value.source))
            .filter(|value| value.operation == Operation::Set)
            .map(|value| &value.values)
    };
    let names: Vec<Arc<str>> = table.fields.iter().map(|name| name.as_str().into()).collect();
    let (mut writes, mut present) = (Vec::new(), HashSet::default());
    for (at, parsed) in rows(view, definition, table)?.enumerate() {
        let (id, cells) = parsed.map_err(|error| error.at(format!("rows[{at}]")))?;
        let row = stored.row(&id);
        for (name, values) in names.iter().zip(cells) {
            match last_word(row, name) {
                Some(before) if *before == values => {}
                // Removing, where clearing would also end what someone else has written since.
                Some(before) if values.is_empty() => {
                    writes.push((id.clone(), name.clone(), Operation::Remove, before.clone()))
                }
                None if values.is_empty() => {}
                _ => writes.push((id.clone(), name.clone(), Operation::Set, values)),
            }
        }
        if let Some(id) = present.replace(id) {
            return Err(Error::Invalid(format!("rows[{at}]: an earlier row is `{id}` too")));
        }
    }
    let (mut missing, mut kept) = (0, 0);
    for (row, id) in stored.ids.iter().enumerate().filter(|_| !imports.is_empty()) {
        let mut held = stored.fields.keys().filter_map(|name| Some((name, last_word(Some(row), name)?))).peekable();
        match held.peek() {
            None => {}
            Some(_) if present.contains(id) => kept += 1,
            Some(_) => {
                missing += 1;
                let ended = held.map(|(name, before)| (id.clone(), name.clone(), Operation::Remove, before.clone()));
                writes.extend(ended.take_while(|_| table.complete));
            }
        }
    }
    if table.complete && !table.force && missing > HARMLESS_LOSS && missing * SUSPICIOUS_LOSS > missing + kept {
        let (name, all) = (&table.name, missing + kept);
        return Err(Error::Conflict(format!(
            "this would end {missing} of the {all} rows of `{name}`; if that is right, force it"
        )));
    }
    Ok((writes, missing))
}

/// Each row's entity and values.
fn rows<'a>(
    view: &'a View<'_>,
    definition: &'a EntityType,
    table: &'a NewTable,
) -> Result<impl Iterator<Item = Result<(EntityId, Vec<Values>)>>> {
    let mut seen = HashSet::default();
    let field = |name: &'a String| match definition.field(name) {
        Ok(_) if !seen.insert(name) => Err(Error::Invalid(format!("fields: `{name}` is named twice"))),
        field => Ok((name, field.map_err(|cause| Error::Invalid(cause).at("fields"))?)),
    };
    let fields: Vec<_> = table.fields.iter().map(field).collect::<Result<_>>()?;
    Ok(table.rows.iter().map(move |row| {
        if row.len() != fields.len() {
            return Err(Error::Invalid(format!("{} values for {} fields", row.len(), fields.len())));
        }
        let cells =
            fields.iter().zip(row).map(|((name, field), json)| field.parse_all(json, view).map_err(|e| e.at(name)));
        let cells: Vec<Values> = cells.collect::<Result<_>>()?;
        let key = |part: &str| cells.get(table.fields.iter().position(|name| name == part)?)?.first();
        Ok((definition.id(&table.type_name, key)?, cells))
    }))
}
