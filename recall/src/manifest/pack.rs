//! Spends a manifest's budget. An item that does not fit is skipped, never clipped.

use foldhash::HashSet;
use stemma_graph::{Error, Node, NodeId, Result, Status, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};

use super::{Item, Layout, Manifest, NewManifest, RunBrief, count_tokens, prompt};
use crate::ranking::{BRIEF_BYTES, Ranked};
use crate::words::document;
use crate::{MOST_QUERY_CHARACTERS, MOST_RESULTS, Recall, Search};

const DEFAULT_TOKENS: usize = 2_000;

/// The shortest memory costs this much with its tags, so a budget holds no more than its share of them.
const LEAST_ITEM_TOKENS: usize = 24;

/// The caution and the tags of the sections, which the first estimate must leave room for.
const FRAME_TOKENS: usize = 40;

/// A passage is left out when the facts that are listed quote this much of it.
const COVERED: f32 = 0.75;

impl Recall {
    /// Chooses a manifest's items. Exactly those are on `view`'s receipt afterwards.
    pub fn manifest(&self, view: &View, request: &NewManifest, brief: &RunBrief) -> Result<(Layout, Manifest)> {
        let budget = request.max_tokens.unwrap_or(DEFAULT_TOKENS);
        let required = view.weigh(|| Layout::default().render(view, brief, None).tokens);
        if budget < required.max(1) {
            let needs = if required == 0 {
                "it must be positive".into()
            } else {
                format!("the contract and the instructions alone take {required}")
            };
            return Err(Error::Invalid(format!("max_tokens: {budget} is too few; {needs}")));
        }
        let goal =
            || brief.goal.as_deref().map(|goal| crate::models::beginning(goal, MOST_QUERY_CHARACTERS).to_owned());
        let collections = match (&request.collections, &brief.collections) {
            (Some(asked), Some(grounded)) => {
                Some(asked.iter().filter(|name| grounded.contains(name)).cloned().collect())
            }
            (asked, grounded) => asked.clone().or(grounded.clone()),
        };
        let search = Search {
            limit: Some((budget / LEAST_ITEM_TOKENS).clamp(10, MOST_RESULTS)),
            collections,
            entities: request.entities.clone(),
            now: request.now,
            effort: request.effort,
            ..Search::new(request.query.clone().or_else(goal).unwrap_or_default())
        };
        let mut layout = view.weigh(|| {
            let ranked = self.rank(view, &search)?.ranked;

            let _span = tracing::debug_span!("pack_manifest", hits = ranked.len(), budget).entered();
            let mut packer = Packer {
                view,
                brief,
                layout: Layout::default(),
                said: HashSet::default(),
                covered: HashSet::default(),
                room: (budget - required).saturating_sub(FRAME_TOKENS),
            };
            // Half of the room is kept for memories, if there are any, so that one long artifact cannot take it all.
            let kept = if ranked.is_empty() { 0 } else { packer.room / 2 };
            packer.add_run(kept);
            for hit in &ranked {
                packer.add(&items_of(hit), Some(hit.score()), 0);
            }
            packer.add_run(0);

            Ok(packer.layout)
        })?;
        loop {
            let is_least = layout.memories.is_empty() && layout.run_items.is_empty();
            let fitting =
                view.attempt(|| Some(layout.render(view, brief, None)).filter(|it| it.tokens <= budget || is_least));
            match fitting {
                Some(manifest) => return Ok((layout, manifest)),
                None if layout.memories.is_empty() => _ = layout.run_items.pop(),
                None => _ = layout.memories.pop(),
            }
        }
    }
}

/// What a hit puts into a manifest, so that nothing is said twice and nothing outdated is said at all.
fn items_of<'v>(Ranked { hit, lead_in, .. }: &Ranked<'v>) -> Vec<Node<'v>> {
    let current = || hit.facts.iter().filter(|(_, standing)| !standing.archived);
    let quoted = current().filter_map(|(fact, _)| fact.fact()?.quote).map(|quote| quote.end - quote.start).sum::<u32>();
    let mut extracted = hit.node.dependents().map(|(node, _)| node).filter(|&node| document::host(node).is_some());
    let is_outdated = extracted.any(|fact| fact.standing(When::default()).is_some_and(|standing| standing.archived));
    if is_outdated || (lead_in.is_none() && quoted as f32 >= COVERED * hit.node.text().len() as f32) {
        return current().map(|&(fact, _)| fact).collect();
    }
    // The passage carries its plain statements; a fact is worth repeating where its status says more.
    let notable = current().filter(|(_, standing)| standing.status != Status::Stated).map(|&(fact, _)| fact);
    notable.chain(*lead_in).chain([hit.node]).collect()
}

/// What makes two items the same: their words, unless those are as few as in "Yes", which each says of something else.
fn saying(node: Node<'_>, memory: &Memory) -> String {
    let is_brief = memory.status.is_none() && memory.text.len() <= BRIEF_BYTES.into();
    if is_brief { node.public_id() } else { memory.text.clone() }
}

struct Packer<'a> {
    view: &'a View<'a>,
    brief: &'a RunBrief,
    layout: Layout,
    /// The words of the items so far, with their statuses.
    said: HashSet<(String, Option<Status>)>,
    /// Those items or, for extracted facts, their passages.
    covered: HashSet<NodeId>,
    room: usize,
}

impl Packer<'_> {
    /// Takes `cost` from the room if that leaves `kept`.
    fn spend(&mut self, cost: usize, kept: usize) -> bool {
        let fits = cost + kept <= self.room;
        self.room -= if fits { cost } else { 0 };
        fits
    }

    /// Whether it is a digest, most of whose lines are here already.
    fn is_retold(&self, node: Node<'_>) -> bool {
        let lines = || node.inputs().map(|(fact, _)| document::host(fact).unwrap_or(fact).id());
        node.digest().is_some() && 2 * lines().filter(|line| self.covered.contains(line)).count() > lines().count()
    }

    /// Adds all of `nodes` that say something new, or none.
    fn add(&mut self, nodes: &[Node<'_>], score: Option<f64>, kept: usize) {
        if self.room < kept + LEAST_ITEM_TOKENS {
            return;
        }
        let memories = nodes.iter().filter(|&&node| !self.is_retold(node));
        let memories = memories.filter_map(|&node| Some((node, self.brief.memory_of(node, When::default())?)));
        let new: Vec<_> =
            memories.filter(|(node, memory)| !self.said.contains(&(saying(*node, memory), memory.status))).collect();
        let cost = new.iter().map(|(_, memory)| count_tokens(&prompt::memory(1, memory, self.view.directory()))).sum();
        if self.spend(cost, kept) {
            for (node, memory) in new {
                self.layout.memories.push(Item { node: node.id(), score, status: memory.status });
                self.covered.insert(document::host(node).unwrap_or(node).id());
                self.said.insert((saying(node, &memory), memory.status));
            }
        }
    }

    fn add_run(&mut self, kept: usize) {
        let (view, brief) = (self.view, self.brief);
        let hypotheses: Vec<NodeId> = brief.hypotheses.iter().map(|hypothesis| hypothesis.node).collect();
        for (place, (key, item)) in brief.optional_items().enumerate() {
            // A decision that is waiting comes before any memory.
            let kept = if place < brief.pending_decisions.len() { 0 } else { kept };
            if !self.layout.run_items.contains(&key) && self.spend(count_tokens(&prompt::data(item)), kept) {
                self.layout.run_items.push(key);
            }
        }
        for node in hypotheses.into_iter().filter_map(|node| view.reach(node)) {
            self.add(&[node], None, kept);
        }
    }
}
