//! A reader's view as RDF. No triple is stored: each pattern is answered from the graph when it is asked.

mod export;
mod statement;
mod term;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::time::Instant;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use stemma_graph::fact::Origin;
use stemma_graph::{EntityId, Error, Node, NodeId, NodeKind, Result, View, Wordless};
use stemma_knowledge::prelude::*;

use self::statement::{PROPERTIES, is_listed};
use crate::{order, provenance};

pub(crate) use self::export::serializer;
pub use self::export::{RdfSyntax, export};
pub(crate) use self::term::{Space, Term, Word, prefixes};

/// Triples by subject.
pub(crate) type Statements = Vec<(Term, Vec<(Term, Term)>)>;

/// The hash of each value of one property, with the subject that has it, in order of hash.
type Index<S> = Rc<[(u64, S)]>;

/// What it has scanned and indexed lasts for one query.
pub(crate) struct Rdf<'v> {
    view: &'v View<'v>,
    deadline: Option<Instant>,
    nodes: OnceCell<Rc<[NodeId]>>,
    entities: OnceCell<Rc<[EntityId]>>,
    node_indexes: RefCell<HashMap<Word, Index<NodeId>>>,
    entity_indexes: RefCell<HashMap<Option<Term>, Index<EntityId>>>,
}

/// A pattern, and the subjects that may match it and have not been tried yet.
pub(crate) struct Scan {
    nodes: Rc<[NodeId]>,
    entities: Rc<[EntityId]>,
    tried: usize,
    property: Option<Term>,
    object: Option<Term>,
}

/// [`Rdf::next`] reads each subject again as it gives it out.
impl Wordless for Scan {}

impl Scan {
    pub fn is_done(&self) -> bool {
        self.tried >= self.nodes.len() + self.entities.len()
    }

    /// How many subjects it alone keeps in memory.
    pub fn weight(&self) -> usize {
        if self.object.is_some() { self.nodes.len() + self.entities.len() } else { 1 }
    }
}

fn hash(term: &Term) -> u64 {
    FixedState::default().hash_one(term)
}

fn having<'i, S>(index: &'i [(u64, S)], object: &Term) -> impl Iterator<Item = &'i S> + use<'i, S> {
    let wanted = hash(object);
    let from = index.partition_point(|(hash, _)| *hash < wanted);
    index[from..].iter().take_while(move |(hash, _)| *hash == wanted).map(|(_, subject)| subject)
}

/// Whether a property of nodes can have this value, which spares a scan for one that cannot.
fn can_have(property: Word, object: &Term) -> bool {
    use Word::*;
    let space = object.id().map(|(space, _)| space);
    match property {
        Type => matches!(object, Term::Word(class) if *class != Entity),
        WasDerivedFrom | Cites | Saw | WasQuotedFrom => matches!(space, Some(Space::Source | Space::Memory)),
        InSource => space == Some(Space::Source),
        SupersededBy => space == Some(Space::Memory),
        About | Mentions => space == Some(Space::Entity),
        Field => space == Some(Space::Field),
        Value => space == Some(Space::Entity) || matches!(object, Term::Text(_) | Term::Typed(..)),
        WasAttributedTo => space == Some(Space::Principal),
        WasGeneratedBy => matches!(space, Some(Space::Run | Space::Activity)),
        Authoritative | Archived | Confirms | OccurredAt | GeneratedAtTime => matches!(object, Term::Typed(..)),
        _ => matches!(object, Term::Text(_)),
    }
}

/// The properties of nodes that fit a pattern.
fn properties<'t>(property: Option<&'t Term>, object: Option<&'t Term>) -> impl Iterator<Item = Word> + 't {
    let named = PROPERTIES.into_iter().filter(move |word| property.is_none_or(|named| *named == Term::Word(*word)));
    named.filter(move |word| object.is_none_or(|object| can_have(*word, object)))
}

impl<'v> Rdf<'v> {
    pub fn new(view: &'v View<'v>, deadline: Option<Instant>) -> Self {
        let (nodes, entities, node_indexes, entity_indexes) = Default::default();
        Self { view, deadline, nodes, entities, node_indexes, entity_indexes }
    }

    pub fn scan(&self, subject: Option<&Term>, property: Option<Term>, object: Option<Term>) -> Result<Scan> {
        self.view.weigh(|| self.candidates(subject, property.clone(), object.clone()))
    }

    fn candidates(&self, subject: Option<&Term>, property: Option<Term>, object: Option<Term>) -> Result<Scan> {
        let of_nodes = properties(property.as_ref(), object.as_ref()).next().is_some();
        let of_entities = property.as_ref().is_none_or(|property| match property {
            Term::Word(word) => matches!(word, Word::Type | Word::Id | Word::Label),
            other => other.id().is_some_and(|(space, _)| space == Space::Field),
        });
        let (nodes, entities) = match (subject, &object) {
            (Some(subject), _) => {
                (self.node(subject).map(Node::id).into_iter().collect(), self.entity(subject).into_iter().collect())
            }
            (None, None) => (
                if of_nodes { self.all_nodes() } else { Rc::default() },
                if of_entities { self.all_entities() } else { Rc::default() },
            ),
            (None, Some(object)) => {
                let mut nodes = Vec::new();
                for word in properties(property.as_ref(), Some(object)) {
                    nodes.extend(self.nodes_having(word, object)?);
                }
                let entities = if of_entities { self.entities_having(property.as_ref(), object)? } else { Vec::new() };
                (self.in_order(nodes), entities.into())
            }
        };
        Ok(Scan { nodes, entities, tried: 0, property, object })
    }

    /// About `count` more triples, or as many as hold `bytes` of text.
    pub fn next(&self, scan: &mut Scan, count: usize, bytes: usize) -> Result<Statements> {
        let (mut statements, mut found, mut size) = (Vec::new(), 0, 0);
        let (property, object) = (scan.property.clone(), scan.object.clone());
        let words: Vec<Word> = properties(property.as_ref(), object.as_ref()).collect();
        let fits = |(_, value): &(Term, Term)| object.as_ref().is_none_or(|object| object == value);
        while found < count && size < bytes && !scan.is_done() {
            self.check_time()?;
            // A subject that has no such triple is not shown.
            let said = self.view.attempt(|| {
                let Some(entity) = scan.entities.get(scan.tried) else {
                    let node = self.view.node(scan.nodes[scan.tried - scan.entities.len()])?;
                    let of = |&word| statement::objects(node, word).into_iter().map(move |it| (Term::Word(word), it));
                    let pairs: Vec<_> = words.iter().flat_map(of).filter(fits).collect();
                    return (!pairs.is_empty()).then(|| (statement::name(node), pairs));
                };
                let pairs: Vec<_> =
                    statement::of_entity(self.view, entity, property.as_ref()).into_iter().filter(fits).collect();
                (!pairs.is_empty()).then(|| (Space::Entity.term(self.view.given_id(entity).as_str()), pairs))
            });
            let pairs = said.as_ref().map_or(&[][..], |(_, pairs)| pairs);
            scan.tried += 1;
            found += pairs.len();
            size +=
                pairs.iter().map(|(_, value)| if let Term::Text(text) = value { text.len() } else { 0 }).sum::<usize>();
            statements.extend(said);
        }
        Ok(statements)
    }

    fn check_time(&self) -> Result<()> {
        match self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            true => Err(Error::TooLarge("the time is up".into())),
            false => Ok(()),
        }
    }

    fn node(&self, term: &Term) -> Option<Node<'v>> {
        let node = match term.id()? {
            (Space::Source, id) => self.view.source(&id),
            (Space::Memory, id) => self.view.find(&id).filter(|node| statement::name(*node) == *term),
            _ => None,
        };
        node.filter(|node| is_listed(*node))
    }

    /// One that has been merged into another is known by that other's id alone.
    fn entity(&self, term: &Term) -> Option<EntityId> {
        let entity = term.id().filter(|(space, _)| *space == Space::Entity).map(|(_, id)| EntityId::from(&*id))?;
        (self.view.now().canonical(&entity) == entity && !self.view.facts_about(&entity).is_empty()).then_some(entity)
    }

    fn listed(&self) -> impl Iterator<Item = Node<'v>> + use<'v> {
        let view = self.view;
        view.visible().ones().filter_map(move |index| view.node(NodeId(index as u32))).filter(|node| is_listed(*node))
    }

    fn in_order(&self, mut ids: Vec<NodeId>) -> Rc<[NodeId]> {
        ids.sort_unstable();
        ids.dedup();
        let mut nodes: Vec<Node> =
            ids.into_iter().filter_map(|id| self.view.node(id)).filter(|n| is_listed(*n)).collect();
        order::first(&mut nodes, usize::MAX, |node| node);
        nodes.into_iter().map(Node::id).collect()
    }

    fn all_nodes(&self) -> Rc<[NodeId]> {
        self.nodes.get_or_init(|| self.in_order(self.listed().map(Node::id).collect())).clone()
    }

    fn all_entities(&self) -> Rc<[EntityId]> {
        let find = || {
            let written: HashSet<&EntityId> =
                self.listed().filter_map(|n| Some(&n.fact()?.field_value()?.entity)).collect();
            let merged: BTreeSet<EntityId> = written.into_iter().map(|id| self.view.now().canonical(id)).collect();
            merged.into_iter().collect()
        };
        self.entities.get_or_init(find).clone()
    }

    /// At least the nodes whose `property` has the value `object`.
    fn nodes_having(&self, property: Word, object: &Term) -> Result<Vec<NodeId>> {
        let (view, target) = (self.view, self.node(object));
        let origin = target.and_then(Node::fact).map(|fact| &fact.origin);
        Ok(match (property, object, origin) {
            (Word::Id, Term::Text(id), _) => {
                [view.source(id), view.find(id)].into_iter().flatten().map(Node::id).collect()
            }
            (Word::About, ..) => self.entity(object).map(|entity| view.facts_about(&entity)).unwrap_or_default(),
            (Word::WasDerivedFrom | Word::Cites | Word::Saw, ..) => {
                let mut found = Vec::new();
                target.into_iter().for_each(|target| {
                    let passed = &mut HashSet::default();
                    provenance::look_through(target, Node::all_dependents, is_listed, passed, |node, _| {
                        found.push(node.id())
                    });
                });
                found
            }
            (Word::InSource | Word::WasQuotedFrom, ..) => view.descendants(target.map(Node::id).as_slice()),
            (Word::SupersededBy, _, Some(Origin::Written { supersedes, .. })) => supersedes.to_vec(),
            (Word::SupersededBy, _, None | Some(Origin::Extracted { slot: None, .. })) => Vec::new(),
            _ => {
                let known = self.node_indexes.borrow().get(&property).cloned();
                let build = || {
                    let is_possible = |node: &Node| property != Word::SupersededBy || node.kind() == NodeKind::Fact;
                    self.index(self.listed().filter(is_possible).map(|n| (n.id(), statement::objects(n, property))))
                };
                let index = known.map_or_else(build, Ok)?;
                self.node_indexes.borrow_mut().insert(property, index.clone());
                having(&index, object).copied().collect()
            }
        })
    }

    /// At least the entities that have the value `object`, in order.
    fn entities_having(&self, property: Option<&Term>, object: &Term) -> Result<Vec<EntityId>> {
        let mut entities = match (property, object, object.id()) {
            (_, _, Some((Space::Entity, id))) => self.view.linked_entities(&EntityId::from(&*id)),
            (Some(Term::Word(Word::Id)), Term::Text(id), _) => Vec::from_iter(self.entity(&Space::Entity.term(id))),
            (_, Term::Text(_) | Term::Typed(..) | Term::Word(Word::Entity), _) | (_, _, Some((Space::Type, _))) => {
                let known = self.entity_indexes.borrow().get(&property.cloned()).cloned();
                let values =
                    |entity| statement::of_entity(self.view, entity, property).into_iter().map(|(_, v)| v).collect();
                let all = self.all_entities();
                let index = known.map_or_else(|| self.index(all.iter().map(|id| (id.clone(), values(id)))), Ok)?;
                self.entity_indexes.borrow_mut().insert(property.cloned(), index.clone());
                having(&index, object).cloned().collect()
            }
            _ => Vec::new(),
        };
        entities.sort_unstable();
        entities.dedup();
        Ok(entities)
    }

    fn index<S: Clone>(&self, values: impl Iterator<Item = (S, Vec<Term>)>) -> Result<Index<S>> {
        let mut index = Vec::new();
        for (subject, terms) in values {
            self.check_time()?;
            index.extend(terms.iter().map(|term| (hash(term), subject.clone())));
        }
        index.sort_unstable_by_key(|(hash, _)| *hash);
        Ok(index.into())
    }
}
