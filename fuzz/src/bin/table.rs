//! Tables: their cells, headers, numbers and dates, and the types and keys that are proposed for them.

#![no_main]

use std::collections::BTreeMap;

use stemma_ingest::table::{self, Spelling, Wishes};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let paths = table::find(&stemma_fuzz::folder_of(input)).unwrap_or_default();
    let tables: Vec<_> = paths.iter().filter_map(|path| table::read(path).ok()).flatten().collect();
    let Ok(proposal) = table::propose(&tables, &BTreeMap::new(), &Wishes::default()) else { return };
    for records in tables.iter().filter_map(|table| proposal.mapping.records(table, Spelling::default()).ok()) {
        let definition = &proposal.mapping.types[&records.type_name];
        for (name, cell) in records.rows.iter().flat_map(|row| records.fields.iter().zip(row)) {
            // The store takes every value that the reader has passed.
            let values = cell.as_array().map_or(std::slice::from_ref(cell), Vec::as_slice);
            values.iter().filter(|it| !it.is_null()).for_each(|it| drop(definition.fields[name].parse(it).unwrap()));
        }
    }
});
