//! The small languages within requests. The name of an input's first part says which one it is in.

#![no_main]

mod entities;
mod files;
mod scim;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (names, contents): (Vec<_>, Vec<_>) = stemma_fuzz::parts(input).into_iter().unzip();
    let Ok(texts) = contents.into_iter().map(str::from_utf8).collect::<Result<Vec<_>, _>>() else { return };
    match (names.first().copied(), texts.as_slice()) {
        (Some("sparql"), [query]) => drop(stemma_lineage::sparql::screen(query)),
        (Some("filter"), [filter]) => scim::filter(filter),
        (Some("patch"), [patch]) => scim::patch(patch),
        (Some("file"), [file]) => files::read_back(file),
        (Some("base"), [base, ours, theirs]) => files::merge(base, ours, theirs),
        (Some("fields"), [fields, conditions, sort, cursor]) => entities::list(fields, conditions, sort, cursor),
        _ => {}
    }
});
