//! Values of every kind, and a listing's conditions, order and cursor.

use serde_json::json;
use stemma_fuzz::{ANA, on_draft};
use stemma_graph::NewSource;
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, Selection, Writer};

pub fn list(fields: &str, conditions: &str, sort: &str, cursor: &str) {
    let Ok(fields) = serde_json::from_str(fields) else { return };
    let definition = json!({ "key": ["code", "line"], "fields": {
        "code": { "type": "text" }, "line": { "type": "integer" }, "price": { "type": "decimal" },
        "names": { "type": "text", "many": true, "naming": true }, "open": { "type": "boolean" },
        "due": { "type": "date" }, "seen": { "type": "time" }, "owner": { "type": "principal" },
        "state": { "type": "enum", "values": ["draft", "signed"] }, "parent": { "type": "link", "to": "part" },
    }});
    let definition = serde_json::from_value(definition).unwrap();
    let write = [EntityWrite { type_name: "part".into(), fields, source: "memo".into(), ..EntityWrite::default() }];
    let filters: Vec<String> = conditions.lines().map(Into::into).collect();
    on_draft(|draft, system, reader| {
        let at = "2026-03-02T09:00:00Z".parse().unwrap();
        draft.put_source(&NewSource::new("memo", "A record.", vec![ANA.into()], at), vec![], None).unwrap();
        draft.define_type(system, "part", &definition).unwrap();
        draft.write_entities(&write, &Writer { reader, is_connector: true, run: None, qualifier: |_| None })?;
        let selection =
            Selection { type_name: "part", filters: &filters, sort: Some(sort).filter(|it| !it.is_empty()) };
        let page = draft.view(reader).now().list(selection, Some(cursor).filter(|it| !it.is_empty()), 1)?;
        serde_json::to_string(&page).unwrap();
        Ok(())
    });
}
