use std::sync::Arc;

use serde_json::{Value, json};
use stemma_graph::revocation::Selector;
use stemma_graph::{NewSource, Store};

use super::*;
use crate::protocol::{Complete, Likeness, Put, Tally, Unit};

struct Fixture {
    store: Arc<Store>,
    system: System,
    _folder: tempfile::TempDir,
}

fn mark(name: &str) -> Mark {
    Mark::default().of(&[name.as_bytes()])
}

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn put(id: &str, text: &str) -> Put {
    NewSource::new(id, text, vec!["user:ana".into()], "2025-01-01T09:00:00Z".parse().unwrap()).into()
}

fn unit(put: Put) -> Unit {
    Unit { key: mark(&put.source.id), items: vec![put.into()], ..Unit::default() }
}

/// A file whose text is an edit of every other's, as contracts from one template are.
fn file(path: &str, inode: &str, text: &str) -> Unit {
    let likeness: Likeness = parse(json!({
        "content": mark(text), "sketch": vec![7; 32], "audience": mark("ana"), "folder": null,
        "modified": "2025-01-01T09:00:00Z", "inode": mark(inode), "name": mark(path)}));
    Unit { likeness: Some(likeness), ..unit(put(path, text)) }
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
        store.write(|draft| draft.put_principals(&["user:ana", "user:bo"].map(NewPrincipal::new))).unwrap();
        Self { store, system, _folder: folder }
    }

    fn apply(&self, batch: &Batch) -> Applied {
        self.store.write(|draft| apply(draft, &self.system, mark("import"), batch)).unwrap()
    }

    fn import(&self, unit: Unit) -> Tally {
        self.apply(&Batch { units: vec![unit], ..Batch::default() }).sources
    }

    fn live_text(&self, id: &str) -> Option<String> {
        let snapshot = self.store.snapshot().unwrap();
        let view = snapshot.unfiltered(&self.system);
        view.source(id).filter(|source| source.is_live()).map(|source| source.text().into_owned())
    }
}

#[test]
fn an_older_export_undoes_neither_an_edit_nor_a_departure() {
    let fixture = Fixture::new();
    let export = |at: &str, members: &[&str], text: &str| {
        let export = json!({"conversation": "general", "age": {"content": at, "file": at}});
        let group = json!({"id": "group:general", "name": "General", "members": members});
        let message = Put { revised_at: at.parse().ok(), export: parse(export.clone()), ..put("slack:1", text) };
        let conversations = parse(json!([{"export": export, "groups": [group]}]));
        fixture.apply(&Batch { conversations, units: vec![unit(message)], ..Batch::default() })
    };
    export("2025-03-01T00:00:00Z", &["user:ana"], "We ship on Friday.");
    let late = export("2025-02-01T00:00:00Z", &["user:ana", "user:bo"], "We ship on Monday.");

    assert_eq!((late.sources.outdated, late.outdated_rosters), (1, 1));
    assert_eq!(fixture.live_text("slack:1").unwrap(), "We ship on Friday.");
    let snapshot = fixture.store.snapshot().unwrap();
    let directory = snapshot.directory();
    assert_eq!(directory.ids(directory.expand(&[directory.resolve("group:general").unwrap()])), ["user:ana"]);
}

#[test]
fn a_revoked_file_stays_out_when_it_is_copied_or_moved_and_edited() {
    let fixture = Fixture::new();
    fixture.import(file("offer.md", "inode 1", "We offer 90."));
    let revoke = |draft: &mut Draft| {
        let offer = draft.unfiltered(&fixture.system).source("offer.md").unwrap().id();
        draft.revoke(Selector::Sources(vec![offer]), "posted by mistake", None)
    };
    fixture.store.write(revoke).unwrap();

    assert_eq!(fixture.import(file("copy.md", "inode 2", "We offer 90.")).revoked, 1);
    assert_eq!(fixture.import(file("moved.md", "inode 1", "We offer 95.")).revoked, 1);
    assert_eq!((fixture.live_text("copy.md"), fixture.live_text("moved.md")), (None, None));
    assert_eq!(fixture.import(file("other.md", "inode 3", "We offer 70.")).created, 1, "a like text is not enough");
}

#[test]
fn deleting_much_of_an_import_needs_confirmation() {
    let fixture = Fixture::new();
    fixture.import(unit(put("kept", "This stays.")));
    fixture.import(unit(put("gone", "This goes.")));
    for confirmed in [false, true] {
        let complete = Some(Complete { gone: vec![mark("gone")], confirmed, ..Complete::default() });
        let end = Finish { complete, ..Finish::default() };
        let finished = fixture.store.write(|draft| finish(draft, &fixture.system, mark("import"), &end)).unwrap();
        assert_eq!((finished.gone, finished.stopped), (1, !confirmed));
        assert_eq!(fixture.live_text("gone").is_none(), confirmed);
        assert!(fixture.live_text("kept").is_some());
    }
}
