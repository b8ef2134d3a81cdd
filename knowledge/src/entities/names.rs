//! Which entities a text mentions. Names are matched at read time, among those that the reader sees, so a name
//! learned later links earlier talk and a secret one links nothing.

use std::ops::Range;
use std::sync::Arc;

use easy_ext::ext;
use stemma_graph::fact::Operation;
use stemma_graph::{EntityId, Node, NodeId, NodeKind, PrincipalId, Unfiltered, Value, View};
use stemma_text::{FoldedWords, fold_name, is_fragment, is_unspaced};

use crate::as_of_view::Memo;
use crate::facts::slot::Settlement;
use crate::index::{NodeIndexed, Table, ViewIndex};
use crate::prelude::*;
use crate::{EntityType, FieldKind};

/// Longer than any name that people repeat, counting each Chinese character as a word.
pub(crate) const MOST_WORDS: usize = 32;
/// Shorter keys, such as `IT` or `us`, are too often ordinary words.
const SHORTEST_ALPHABETIC_KEY: usize = 3;

/// A place where a text names an entity for one reader.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub entity: EntityId,
    /// The name, folded.
    pub words: String,
    pub range: Range<usize>,
}

/// A place where a text holds a name that someone may know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NameMatch {
    /// The name, folded.
    pub words: String,
    pub range: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Naming {
    entity: EntityId,
    /// A key such as `QUICK` or `OCEAN` is a mention only when it is written in capitals.
    capitals_only: bool,
}

/// An entity's key, if talk could use it as a name: a bare number could not.
pub(crate) fn spoken_key<'a>(definition: &EntityType, id: &'a EntityId) -> Option<&'a str> {
    let [part] = &definition.key[..] else { return None };
    let key = id.key();
    let least = if key.chars().all(|c| c.is_alphabetic() && !is_unspaced(c)) { SHORTEST_ALPHABETIC_KEY } else { 2 };
    let is_text = definition.fields.get(part)?.kind == FieldKind::Text;
    (is_text && key.contains(char::is_alphabetic) && key.chars().count() >= least).then_some(key)
}

#[ext(ViewNames)]
pub impl View<'_> {
    /// The entities that these words name for the reader, in order of id.
    fn entities_named(&self, words: &str) -> Vec<EntityId> {
        self.namings(&fold_name(words)).iter().map(|naming| naming.entity.clone()).collect()
    }

    /// The entities that a text names for the reader, in reading order. Of overlapping names the longest wins.
    fn mentions(&self, text: &str) -> Vec<Mention> {
        let (mut mentions, mut matches) = (Vec::<Mention>::new(), self.candidates(text));
        matches.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
        for NameMatch { words, range } in matches {
            if mentions.last().is_some_and(|last| last.range.end > range.start) {
                continue;
            }
            let is_capitals = !text[range.clone()].contains(char::is_lowercase);
            for naming in self.namings(&words).iter().filter(|naming| is_capitals || !naming.capitals_only) {
                mentions.push(Mention { entity: naming.entity.clone(), words: words.clone(), range: range.clone() });
            }
        }
        mentions
    }

    /// The names that the reader knows an entity by: present and former ones, and then its key.
    fn names_of(&self, entity: &EntityId) -> Vec<String> {
        let given = |(name, fact): (String, Option<NodeId>)| {
            fact.into_iter().for_each(|fact| self.now().give(fact));
            name
        };
        self.known_names(entity).into_iter().map(given).collect()
    }

    /// The entities that are tied to a user or agent by a field of the kind `principal`.
    fn entities_of_principal(&self, principal: PrincipalId) -> Vec<EntityId> {
        let id = self.directory().get(principal).id.as_str();
        let tied = self.now().pointing_to(&Value::Text(id.into()));
        tied.into_iter().map(|(_, entity)| entity).collect()
    }
}

#[ext(ViewNamings)]
pub(crate) impl View<'_> {
    /// As [`View::names_of`], but off the receipt, and each with the fact that gives it.
    fn known_names(&self, entity: &EntityId) -> Vec<(String, Option<NodeId>)> {
        let now = self.now();
        let (members, definition) = (now.members(entity), self.entity_type(entity.type_name()));
        let keys = members.iter().filter(|id| now.knows(id)).filter_map(|id| spoken_key(definition?, id));
        let given = members.iter().flat_map(|id| self.given_names(id)).map(|(name, fact)| (name, Some(fact)));
        let mut seen = foldhash::HashSet::default();
        given
            .chain(keys.map(|key| (key, None)))
            .filter(|(name, _)| seen.insert(*name))
            .map(|(name, fact)| (name.into(), fact))
            .collect()
    }

    /// A name that was replaced still names the entity in older talk. One that was cleared or removed does not.
    fn given_names(&self, id: &EntityId) -> Vec<(&str, NodeId)> {
        let Some(definition) = self.entity_type(id.type_name()) else { return Vec::new() };
        let mut names = Vec::new();
        for (name, field) in definition.naming_fields() {
            let claims = self.now().timeless().claims(std::slice::from_ref(id), name);
            let settlement = Settlement::of(&claims);
            let is_held = |value: &&Value| settlement.held().any(|held| held.value == *value);
            let keeps_former = !field.many && settlement.winner().is_some();
            let asserted = claims.iter().rev().filter(|claim| claim.operation != Operation::Remove);
            for claim in asserted {
                let values = claim.values.iter().filter(|value| keeps_former || is_held(value));
                names.extend(values.filter_map(Value::as_text).map(|name| (name, claim.node)));
            }
        }
        names
    }

    fn candidates(&self, text: &str) -> Vec<NameMatch> {
        let index = self.index();
        if index.names.is_empty() {
            return Vec::new();
        }
        let (words, mut matches) = (FoldedWords::of(text), Vec::new());
        for first in 0..words.len() {
            for last in (first..words.len()).take_while(|last| index.name_starts.contains(words.folded(first, *last))) {
                let (name, range) = (words.folded(first, last), words.original(first, last));
                if index.names.contains(name) && !is_fragment(text, &range) {
                    matches.push(NameMatch { words: name.into(), range });
                }
            }
        }
        matches
    }

    fn namings(&self, folded: &str) -> Arc<[Naming]> {
        if let Some(known) = self.memo::<Memo>().namings.lock().get(folded) {
            return known.clone();
        }
        let (index, now) = (self.index(), self.now());
        let naming = |id: &EntityId| {
            let is_given = self.given_names(id).iter().any(|(name, _)| fold_name(name) == folded);
            let key = spoken_key(self.entity_type(id.type_name())?, id).filter(|key| fold_name(key) == folded);
            let capitals_only = !is_given && key?.chars().all(char::is_uppercase);
            (is_given || now.knows(id)).then(|| Naming { entity: now.canonical(id), capitals_only })
        };
        let mut namings: Vec<Naming> = index.names.get(folded).filter_map(|row| naming(index.id(row))).collect();
        namings.sort_unstable();
        namings.dedup_by(|later, first| later.entity == first.entity);
        self.memo::<Memo>().namings.lock().entry(folded.into()).or_insert(namings.into()).clone()
    }
}

#[ext(UnfilteredNames)]
pub impl Unfiltered<'_> {
    /// Every name in a text that any reader could have, overlapping ones too.
    fn name_matches(&self, text: &str) -> Vec<NameMatch> {
        self.candidates(text)
    }

    /// The folded names of the entities that gained one since `watermark` was the next node.
    fn names_since(&self, watermark: NodeId) -> Vec<String> {
        let index = self.index();
        let learned = index.learned.all().rev().take_while(|(at, _)| *at >= watermark);
        let mut names = Vec::new();
        for id in learned.map(|(_, row)| index.id(row)) {
            for definition in index.table(id.type_name()).into_iter().flat_map(Table::definitions) {
                let fields = definition.fields.iter().filter(|(_, field)| field.naming);
                let facts = fields.flat_map(|(name, _)| index.facts(id, name));
                let values = facts.filter_map(|node| self.node(*node)?.indexed_fact()?.field_value());
                names.extend(values.flat_map(|value| value.texts()).chain(spoken_key(definition, id)).map(fold_name));
            }
        }
        names.sort_unstable();
        names.dedup();
        names
    }
}

#[ext(NodeEntities)]
pub impl Node<'_> {
    /// The ids of the entities that this memory is about, for this reader.
    fn entities(self) -> Vec<String> {
        self.entity_ids().iter().map(EntityId::to_string).collect()
    }

    /// As [`Self::entities`].
    fn entity_ids(self) -> Vec<EntityId> {
        let (fact, now) = (self.fact(), self.view().now());
        let mut ids: Vec<EntityId> = if let Some(value) = fact.and_then(|fact| fact.field_value()) {
            let targets = value.values.iter().filter_map(Value::as_link);
            [&value.entity].into_iter().chain(targets).map(|id| now.canonical(id)).collect()
        } else if let Some(merge) = fact.and_then(|fact| fact.merge()) {
            [&merge.entity].into_iter().chain(&merge.into).map(|id| now.canonical(id)).collect()
        } else if self.kind() == NodeKind::Source || self.kind().is_memory() {
            self.view().mentions(&self.text()).into_iter().map(|mention| mention.entity).collect()
        } else {
            Vec::new()
        };
        let mut seen = foldhash::HashSet::default();
        ids.retain(|id| seen.insert(id.clone()));
        ids
    }
}
