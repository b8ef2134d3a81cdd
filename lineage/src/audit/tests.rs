use stemma_graph::receipt::ReceiptKind;
use stemma_graph::{Draft, InRun, NewPrincipal, NewSource, NodeId, Reader};

use super::*;

fn say(draft: &mut Draft, id: &str, author: &str, text: &str, run: Option<&InRun>) -> Result<NodeId> {
    let readers = ["user:ana", "user:bo", "user:cy", "agent:bot"].map(String::from).into();
    let new =
        NewSource { author: Some(author.into()), ..NewSource::new(id, text, readers, draft.now().fixed_offset()) };
    Ok(draft.put_source(&new, Vec::new(), run)?.node.unwrap())
}

/// An agent reads a policy for Ana and tells Bo what it says. Then the policy is edited.
fn with_audit(check: impl FnOnce(&Audit)) {
    let folder = tempfile::tempdir().unwrap();
    let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
    let principals = ["user:ana", "user:bo", "user:cy", "agent:bot"].map(NewPrincipal::new);
    let audience = store.write(|draft| draft.put_principals(&principals)).unwrap();
    let (ana, bo, bot) = (audience[0], audience[1], audience[3]);
    let record = |kind, asker, nodes| {
        let snapshot = store.snapshot().unwrap();
        let reader = Reader::new(&system, snapshot.directory(), asker, Some(bot), &[], false).unwrap();
        let blank = snapshot.receipt(kind, "test", "key", Some(&reader));
        store.receipts().record(Receipt { run: Some("run".into()), nodes, ..blank }).unwrap();
    };
    let policy = store.write(|draft| say(draft, "policy", "user:cy", "Refunds take 14 days.", None)).unwrap();
    let passages =
        store.snapshot().unwrap().unfiltered(&system).node(policy).unwrap().passages().map(|it| it.id()).collect();
    record(ReceiptKind::Read, ana, passages);
    let run = InRun { id: "run".into(), audience };
    let reply = store.write(|draft| say(draft, "reply", "agent:bot", "Expect it in 14 days.", Some(&run))).unwrap();
    record(ReceiptKind::Post, bo, vec![reply]);
    store.write(|draft| say(draft, "policy", "user:cy", "Refunds take 30 days.", None)).unwrap();

    let snapshot = store.snapshot().unwrap();
    let view = snapshot.unfiltered(&system);
    check(&Audit { view: &view, store: &store, system: &system, render_manifest: &|_| Ok(Manifest::default()) });
}

#[test]
fn a_statement_is_explained_by_the_version_that_the_agent_was_given() {
    with_audit(|audit| {
        let found = audit.why(&WhyQuery { said: Some("14 Days".into()), ..WhyQuery::default() }).unwrap();
        assert_eq!((found.total, found.statements[0].id.as_str()), (1, "reply"));
        assert!(found.statements[0].told.contains(&"user:bo".into()));
        let ground = &found.statements[0].given[0].grounds[0];
        assert!(ground.matches && ground.item.withdrawn);
        assert_eq!((ground.quotes[0].version, ground.quotes[0].present_version), (1, 2));
    });
}

#[test]
fn exposure_tells_those_who_were_shown_a_source_from_those_who_may_read_it() {
    with_audit(|audit| {
        let exposure = audit.exposure(&ExposureQuery { source: vec!["policy".into()], revocation: None }).unwrap();
        assert!(exposure.given_to_models.parties.contains("user:ana"));
        assert!(exposure.posted_to_rooms.parties.contains("user:bo"));
        assert_eq!(exposure.read_by_people.count, 0);
        assert_eq!(exposure.merely_allowed, ["user:cy"]);
    });
}

#[test]
fn receipts_are_found_by_who_was_there() {
    with_audit(|audit| {
        for (person, expected) in
            [("user:ana", &[Occasion::Read][..]), ("user:bo", &[Occasion::Post]), ("user:cy", &[])]
        {
            let query = ReceiptQuery { person: Some(person.into()), ..ReceiptQuery::default() };
            let kinds: Vec<_> = audit.receipts(&query, None, 10).unwrap().map(|(_, receipt)| receipt.kind).collect();
            assert_eq!(kinds, expected, "{person}");
        }
    });
}
