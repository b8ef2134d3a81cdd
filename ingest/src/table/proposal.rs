//! Suggests a type for each table: its key, its fields' kinds and its links to the other tables.

use std::collections::{BTreeMap, BTreeSet};

use stemma_knowledge::{EntityType, Field, FieldKind};

use super::column::{self, Spelling};
use super::{Cell, Mapping, Table, TableError, TableMapping, heading, key};

/// A type that the store has already.
#[derive(Clone, Debug)]
pub struct KnownType {
    pub definition: EntityType,
    /// Built in, untouched and without values, so it gives way to a table that does not fit it.
    pub replaceable: bool,
}

/// What the user has decided already.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub type_name: Option<String>,
    /// The headers of the key's columns.
    pub key: Vec<String>,
    pub spelling: Spelling,
    /// By table: the types that none of its columns is to be taken for a link to.
    pub unlinked: BTreeMap<String, BTreeSet<String>>,
}

/// A mapping to accept or edit, and for each table what was guessed.
#[derive(Debug, Default)]
pub struct Proposal {
    pub mapping: Mapping,
    pub notes: BTreeMap<String, Vec<String>>,
}

/// Fits each table to the known type of its name, adding fields for new columns, or else makes a type for it.
/// A table without rows is left out, unless its type is in use.
pub fn propose(tables: &[Table], known: &BTreeMap<String, KnownType>, wishes: &Wishes) -> Result<Proposal, TableError> {
    let type_name = |table: &Table| wishes.type_name.clone().unwrap_or_else(|| heading::type_name(&table.name));
    // Headers alone tell neither the key nor the kinds, and a guess would bind the rows that come later.
    let is_settled = |table: &Table| known.get(&type_name(table)).is_some_and(|known| !known.replaceable);
    let tables = tables.iter().filter(|table| table.has_rows() || is_settled(table));
    let targets: BTreeSet<String> = tables.clone().map(type_name).chain(known.keys().cloned()).collect();
    let mut proposal = Proposal::default();
    for table in tables {
        let name = type_name(table);
        let targets = &targets - wishes.unlinked.get(&table.name).unwrap_or(&BTreeSet::new());
        let mut guess = Guess::new(table, &name, &targets, wishes.spelling)?;
        let earlier = proposal.mapping.types.get(&name).map(|definition| (definition, false));
        let (definition, fields) =
            match earlier.or(known.get(&name).map(|known| (&known.definition, known.replaceable))) {
                Some((definition, false)) => guess.extend(definition, &wishes.key)?,
                Some((definition, true)) => match guess.extend(definition, &wishes.key) {
                    Ok(extended) if guess.fits(&extended) => extended,
                    _ => guess.invent(&wishes.key)?,
                },
                None => guess.invent(&wishes.key)?,
            };
        let columns = table.headers.iter().cloned().zip(fields.into_iter().map(Some)).collect();
        proposal.notes.insert(table.name.clone(), guess.notes);
        proposal.mapping.tables.insert(table.name.clone(), TableMapping { type_name: name.clone(), columns });
        proposal.mapping.types.insert(name, definition);
    }
    Ok(proposal)
}

/// A type, and the field of each column.
type Fitted = (EntityType, Vec<String>);

/// What one table's headers and cells suggest by themselves.
struct Guess<'a> {
    table: &'a Table,
    type_name: &'a str,
    spelling: Spelling,
    names: Vec<String>,
    fields: Vec<Field>,
    notes: Vec<String>,
}

impl<'a> Guess<'a> {
    fn new(
        table: &'a Table,
        type_name: &'a str,
        targets: &BTreeSet<String>,
        spelling: Spelling,
    ) -> Result<Self, TableError> {
        let names: Vec<String> = table.headers.iter().map(|header| heading::field_name(header)).collect();
        if let Some(second) = (1..names.len()).find(|at| names[..*at].contains(&names[*at])) {
            let problem =
                format!("column {}: a second column gives the field `{}`; rename one", second + 1, names[second]);
            return Err(table.refuse(problem));
        }
        let (kinds, notes): (Vec<_>, Vec<_>) = (0..names.len()).map(|at| column::kind(table, at, &names[at])).unzip();
        let columns: Vec<(usize, FieldKind)> = kinds.into_iter().enumerate().collect();
        let spellings = column::spellings(table, &columns, spelling);
        let field = |&(at, kind): &(usize, FieldKind)| {
            let is_target =
                |target: &&String| *target != type_name && heading::identifies(&names[at], target).is_some();
            let to = targets.iter().find(is_target).cloned();
            let kind = match kind {
                _ if to.is_some() => FieldKind::Link,
                FieldKind::Decimal
                    if !(heading::is_amount(&names[at]) || column::has_fraction(table, at, spellings[at])) =>
                {
                    FieldKind::Integer
                }
                kind => kind,
            };
            let many = table.column(at).any(|cell| matches!(cell, Cell::List(_)));
            let naming = kind == FieldKind::Text && heading::is_name(&names[at], type_name);
            Field { kind, to, many, naming, inferred: true, ..Field::default() }
        };
        let fields = columns.iter().map(field).collect();
        Ok(Self { table, type_name, spelling, names, fields, notes: notes.into_iter().flatten().collect() })
    }

    fn invent(&mut self, wished_key: &[String]) -> Result<Fitted, TableError> {
        let key = if wished_key.is_empty() { self.guess_key()? } else { self.columns_headed(wished_key)? };
        for &column in &key {
            // Tomorrow's row may be `007` or `A12`.
            if self.fields[column].kind == FieldKind::Integer {
                self.fields[column].kind = FieldKind::Text;
            }
        }
        let key = key.iter().map(|column| self.names[*column].clone()).collect();
        let fields = self.names.iter().cloned().zip(self.fields.iter().cloned()).collect();
        Ok((EntityType { key, fields, ..EntityType::default() }, self.names.clone()))
    }

    fn guess_key(&mut self) -> Result<Vec<usize>, TableError> {
        let kinds: Vec<FieldKind> = self.fields.iter().map(|field| field.kind).collect();
        let Some((key, is_sure)) = key::find(self.table, self.type_name, &self.names, &kinds) else {
            return Err(self
                .table
                .refuse("no column identifies a row; name the key with `stemma tables import --key-columns`".into()));
        };
        if !is_sure {
            let headers: Vec<&str> = key.iter().map(|column| self.table.headers[*column].as_str()).collect();
            self.notes.push(format!("took {} for the key, since it differs in every row", headers.join(" + ")));
        }
        Ok(key)
    }

    fn columns_headed(&self, headers: &[String]) -> Result<Vec<usize>, TableError> {
        let column = |header: &String| {
            let found = self.names.iter().position(|name| heading::letters(name) == heading::letters(header));
            found.ok_or_else(|| self.table.refuse(format!("no column is headed {header:?}")))
        };
        headers.iter().map(column).collect()
    }

    fn extend(&self, known: &EntityType, wished_key: &[String]) -> Result<Fitted, TableError> {
        let mut spellings = BTreeMap::new();
        for (name, field) in &known.fields {
            spellings.extend(field.aliases.iter().map(|alias| (heading::letters(alias), name)));
        }
        spellings.extend(known.fields.keys().map(|name| (heading::letters(name), name)));
        let field = |name: &String| spellings.get(&heading::letters(name)).copied().unwrap_or(name).clone();
        let mut fields: Vec<String> = self.names.iter().map(field).collect();
        for (column, part) in self.columns_headed(wished_key)?.into_iter().zip(&known.key) {
            fields[column].clone_from(part);
        }
        let is_other_key = !wished_key.is_empty() && wished_key.len() != known.key.len();
        if is_other_key || known.key.iter().any(|part| !fields.contains(part)) {
            return Err(self.table.refuse(format!(
                "the type `{}` has the key {}; with `stemma tables import`, name its columns by --key-columns or another type by --type",
                self.type_name,
                known.key.join(" + "),
            )));
        }
        let mut definition = known.clone();
        for (name, guessed) in fields.iter().zip(&self.fields) {
            definition.fields.entry(name.clone()).or_insert_with(|| guessed.clone());
        }
        Ok((definition, fields))
    }

    fn fits(&self, (definition, fields): &Fitted) -> bool {
        let columns: Vec<(usize, &String)> = fields.iter().enumerate().collect();
        super::mapping::convert(self.table, definition, &columns, self.spelling).is_ok()
    }
}
