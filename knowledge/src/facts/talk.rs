//! Slots that talk fills. "Acme's lead time is now 21 days" is stored as words; which entity, field and value those
//! mean depends on the names that a reader knows and the types declared today.

use std::slice;

use foldhash::HashMap;
use stemma_graph::fact::{Operation, Slot};
use stemma_graph::{EntityId, Node, NodeId, Status, Value};
use stemma_text::fold_name;

use crate::as_of_view::{Outcome, Outcomes};
use crate::entities::names::ViewNamings;
use crate::facts::slot::{Claim, Reach, Settlement, Strength};
use crate::facts::standing::outcomes;
use crate::index::NodeIndexed;
use crate::prelude::*;
use crate::{AsOfView, Field, FieldKind, names_field, quantity};

/// What a slot's words mean to one reader.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attribute<'a> {
    Declared(&'a str, &'a Field),
    /// No type declares it, so it is known by these folded words.
    Spoken(&'a str),
}

impl<'v> AsOfView<'v> {
    /// The outcomes of all extracted facts that fill the same slot as `slot`.
    pub(crate) fn talk_outcomes(self, slot: &Slot) -> Option<Outcomes> {
        let (subject, spoken) = (fold_name(&slot.subject), fold_name(&slot.field));
        let Some(entity) = self.subject(&subject) else {
            return Some(self.settle_talk(&[subject], None, Attribute::Spoken(&spoken)));
        };
        let attribute = self.declared(&entity, &slot.field).unwrap_or(Attribute::Spoken(&spoken));
        Some(self.settle_talk(&self.subjects(&entity), Some(&entity), attribute))
    }

    /// The extracted facts that dispute the written value of a field, oldest first.
    pub(crate) fn objections(self, entity: &EntityId, subjects: &[String], name: &str, field: &Field) -> Vec<NodeId> {
        let outcomes = self.settle_talk(subjects, Some(entity), Attribute::Declared(name, field));
        let is_written =
            |rival: &NodeId| self.known(*rival).and_then(Node::indexed_fact).is_some_and(|f| !f.is_extracted());
        let disputing = outcomes.iter().filter(|(_, outcome)| outcome.rivals.iter().any(is_written));
        let open = disputing.filter_map(|(node, _)| self.known(*node));
        let open: Vec<Node> = open.filter(|node| self.outcome(*node).is_some_and(|o| !o.standing.archived)).collect();
        self.view.weigh(|| {
            let mut open = open.clone();
            open.sort_by_cached_key(|node| (node.occurred_at(), node.text(), node.quoted().map(Node::id)));
            open.into_iter().map(Node::id).collect()
        })
    }

    /// The folded names under which talk about this entity, and no other, is filed.
    pub(crate) fn subjects(self, entity: &EntityId) -> Vec<String> {
        let mut names: Vec<String> = self.view.known_names(entity).iter().map(|(name, _)| fold_name(name)).collect();
        names.sort_unstable();
        names.dedup();
        names.retain(|name| self.index().slots.contains(name.as_str()) && self.subject(name).as_ref() == Some(entity));
        names
    }

    /// A name that two entities share names neither.
    fn subject(self, words: &str) -> Option<EntityId> {
        if let [only] = &self.view.entities_named(words)[..] { Some(only.clone()) } else { None }
    }

    fn declared(self, entity: &EntityId, words: &str) -> Option<Attribute<'v>> {
        let (fields, folded) = (&self.view.entity_type(entity.type_name())?.fields, fold_name(words));
        let by_name = fields.iter().find(|(name, _)| fold_name(name) == folded);
        let by_alias = || fields.iter().find(|(_, field)| field.aliases.iter().any(|alias| fold_name(alias) == folded));
        let (name, field) =
            by_name.or_else(by_alias).or_else(|| fields.iter().find(|(name, _)| names_field(words, name)))?;
        Some(Attribute::Declared(name, field))
    }

    fn settle_talk(self, subjects: &[String], entity: Option<&EntityId>, attribute: Attribute<'_>) -> Outcomes {
        let mut verdicts: HashMap<&str, bool> = HashMap::default();
        let mut fills = |words: &'v str| {
            *verdicts.entry(words).or_insert_with(|| match entity.and_then(|entity| self.declared(entity, words)) {
                Some(declared) => declared == attribute,
                None => Attribute::Spoken(&fold_name(words)) == attribute,
            })
        };
        let filed = subjects.iter().flat_map(|subject| self.index().slots.get(subject.as_str()));
        let said = filed.filter_map(|node| {
            let node = self.known(node)?;
            let slot = node.indexed_fact()?.slot().filter(|slot| fills(&slot.field))?;
            Some((node, self.spoken_value(&slot.value, attribute)?))
        });
        let said: Vec<(Node<'v>, Value)> = said.collect();
        let mut claims: Vec<Claim> = said.iter().filter_map(|(node, value)| self.spoken_claim(*node, value)).collect();
        // Not by the facts' own order, which depends on when consolidation got to them.
        let place = |node| {
            self.known(node).map(|fact| (fact.quoted().and_then(Node::place), fact.indexed_fact().map(|f| f.quote)))
        };
        claims.sort_by_cached_key(|claim| {
            let (passage, quote) = place(claim.node).unwrap_or_default();
            (claim.time, claim.source, passage, quote.flatten().map(|quote| quote.start), claim.node)
        });
        let mut outcomes = outcomes(&claims, false);
        if let (Some(entity), Attribute::Declared(name, _), false) = (entity, attribute, claims.is_empty()) {
            let written = self.claims(&self.members_for(entity, name), name);
            defer_to_written(&Settlement::of(&written), &claims, &mut outcomes);
        }
        outcomes
    }

    fn spoken_claim<'a>(self, node: Node<'v>, value: &'a Value) -> Option<Claim<'a>> {
        let source = node.quoted()?.source_node()?;
        Some(Claim {
            node: node.id(),
            source: source.id(),
            time: Some(node.occurred_at().to_utc()).filter(|time| *time <= self.as_of)?,
            strength: self.strength(node)?,
            speaker: node.indexed_fact()?.speaker,
            reach: if source.source()?.is_own() { Reach::Own } else { Reach::Anyone },
            operation: Operation::Set,
            values: slice::from_ref(value),
        })
    }

    /// Text comes back folded. `None` leaves the fact outside the slot, where it disputes nothing.
    fn spoken_value(self, words: &str, attribute: Attribute<'_>) -> Option<Value> {
        let folded = || Value::Text(fold_name(words).into());
        let Attribute::Declared(name, field) = attribute else { return Some(folded()) };
        match field.kind {
            _ if field.many => None,
            FieldKind::Text => Some(folded()),
            FieldKind::Integer | FieldKind::Decimal => quantity(words, name).map(Value::Number),
            FieldKind::Link => self.subject(&fold_name(words)).map(Value::Link).filter(|link| field.admits(link)),
            _ => field.parse_text(words).ok().map(comparable),
        }
    }
}

fn comparable(value: Value) -> Value {
    if let Value::Text(text) = &value { Value::Text(fold_name(text).into()) } else { value }
}

/// Talk never archives a written value. What differs from it is out of date if it is older, and else in dispute.
fn defer_to_written(written: &Settlement<'_>, claims: &[Claim<'_>], outcomes: &mut Outcomes) {
    let Some((held, chief)) = written.winner().and_then(|held| Some((held, held.chief()?))) else { return };
    let (value, since) = (comparable(held.value.clone()), held.witnesses.first().map(|first| first.time));
    for claim in claims {
        let Some(outcome) = outcomes.get_mut(&claim.node) else { continue };
        let is_outdated = since > Some(claim.time) && held.strength >= claim.strength.max(Strength::Stated);
        if outcome.standing.archived {
            continue;
        } else if !claim.contradicts(&value) {
            *outcome = Outcome::plain(claim.strength.into(), false);
        } else if is_outdated {
            *outcome = Outcome { successor: Some(chief.node), ..Outcome::plain(Status::from(claim.strength), true) };
        } else if held.strength > Strength::Guess {
            outcome.dispute([chief.node].into_iter());
        }
    }
}
