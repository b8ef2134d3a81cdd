//! Lineage against a naive model, on graphs that only the library can build.

#![expect(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::prelude::*;
use stemma_graph::fact::Fact;
use stemma_graph::{Derived, Draft, Input, NewPrincipal, NewSource, NodeId, Reader, Relation, Status};
use stemma_lineage::{Direction, Drawing, Question, Root};

fn source(draft: &mut Draft<'_>, id: &str, reader: &str) -> NodeId {
    draft.put_principals(&[NewPrincipal::new("user:ana"), NewPrincipal::new("user:bo")]).unwrap();
    let new = NewSource::new(id, "", vec![reader.into()], draft.now().fixed_offset());
    draft.put_source(&new, Vec::new(), None).unwrap().node.unwrap()
}

fn fact(draft: &mut Draft<'_>, inputs: Vec<Input>) -> NodeId {
    let ana = draft.directory().resolve("user:ana").unwrap();
    let fact = Fact::written("So it is.", Status::Stated, ana, draft.now().fixed_offset());
    draft.add(Derived::Fact(Arc::new(fact)), inputs).unwrap()
}

/// What the model knows of a node.
#[derive(Default)]
struct Model {
    hidden: bool,
    retired: bool,
    /// All that it reaches through visible nodes.
    above: BTreeSet<usize>,
}

#[test]
fn both_directions_agree_with_a_model_of_hidden_tethered_and_retired_nodes() {
    for seed in 0..20 {
        let (folder, mut model) = (tempfile::tempdir().unwrap(), Vec::<Model>::new());
        let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
        let build = |draft: &mut Draft<'_>| {
            let mut rng = StdRng::seed_from_u64(seed);
            for (id, reader) in [("a", "user:ana"), ("b", "user:ana"), ("c", "user:ana"), ("secret", "user:bo")] {
                source(draft, id, reader);
                model.push(Model { hidden: reader == "user:bo", ..Model::default() });
            }
            for _ in 0..25 {
                let relations = [Relation::Cites, *[Relation::Saw, Relation::Tethered].choose(&mut rng).unwrap()];
                let inputs = relations.map(|relation| relation.of(NodeId(rng.random_range(0..model.len() as u32))));
                let hidden = inputs.iter().any(|i| i.relation != Relation::Tethered && model[i.node.index()].hidden);
                let seen = inputs.iter().map(|input| input.node.index()).filter(|&input| !model[input].hidden);
                let above = seen.flat_map(|input| model[input].above.iter().copied().chain([input])).collect();
                let (node, retired) = (fact(draft, inputs.into()), rng.random_bool(0.2));
                if retired {
                    draft.retire(node)?;
                }
                model.push(Model { hidden, retired, above });
            }
            Ok::<_, stemma_graph::Error>(())
        };
        store.write(build).unwrap();
        let snapshot = store.snapshot().unwrap();
        let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana").unwrap());
        let id = |node: usize| view.reach(NodeId(node as u32)).unwrap().public_id();
        for (node, known) in model.iter().enumerate().filter(|(_, known)| !known.hidden) {
            let own = id(node);
            let listed = |direction| {
                let root = if node < 4 { Root::Source(&own) } else { Root::Memory(&own) };
                let lineage =
                    Question::new(root, direction).answer(&view, snapshot.records(&system), store.receipts()).unwrap();
                lineage.nodes.into_iter().skip(1).map(|node| node.id).collect::<BTreeSet<_>>()
            };
            let is_below =
                |other: &usize| !model[*other].hidden && !model[*other].retired && model[*other].above.contains(&node);
            assert_eq!(listed(Direction::Up), known.above.iter().copied().map(id).collect());
            assert_eq!(listed(Direction::Down), (0..model.len()).filter(is_below).map(id).collect());
        }
    }
}

#[test]
fn a_chain_of_100_000_is_counted_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
    let build = |draft: &mut Draft<'_>| {
        let top = source(draft, "top", "user:ana");
        Ok::<_, stemma_graph::Error>((0..100_000).fold(top, |last, _| fact(draft, vec![Relation::Cites.of(last)])))
    };
    store.write(build).unwrap();
    let snapshot = store.snapshot().unwrap();
    let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana").unwrap());
    let question = Question { limit: 10_000, ..Question::new(Root::Source("top"), Direction::Down) };
    let lineage = question.answer(&view, snapshot.records(&system), store.receipts()).unwrap();
    assert!(lineage.draw(Drawing::Tree).ends_with("cut short: 9999 of 100000 nodes\n"));
}
