//! A person's request for their data: what is handed to them, and what is erased.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::person::Finding;
use super::{Names, Targets, Tie};
use crate::{
    EntityId, Error, NewPrincipal, Node, NodeKind, PrincipalId, PrincipalKind, Records, Result, Store, System, Time,
    Unfiltered,
};

const MOST_NAMES: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PersonQuery {
    /// Something else to look for, such as a nickname or a phone number. Repeat it for more.
    #[serde(default)]
    #[param(required = false)]
    pub name: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PersonItem {
    /// A source's id, or a memory's.
    pub id: String,
    /// As lineage calls it.
    pub kind: String,
    pub tie: Tie,
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    pub collection: Option<String>,
    /// Of a source that only names them, the pieces that do, from every version. Of anything else, all its words.
    pub texts: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PersonData {
    pub person: NewPrincipal,
    /// What was looked for, without case, accents or punctuation.
    pub names: Vec<String>,
    /// What merely rests on these is not listed, and is erased with them.
    pub items: Vec<PersonItem>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PersonErasure {
    /// Other things to look for, such as a nickname or a phone number.
    pub names: Vec<String>,
    /// Erase the sources that name them, and not only the passages that do.
    pub whole_sources: bool,
    /// The ids of items to leave, such as those about a namesake.
    pub keep: Vec<String>,
    pub reason: String,
    /// Only report what it would touch.
    pub dry_run: bool,
}

/// All that is tied to one person.
pub struct PersonSearch {
    person: PrincipalId,
    names: Names,
    findings: Vec<Finding>,
}

impl Store {
    /// Looks for the user `id` by their own names and by `more`. `entities` gives those that stand for them.
    pub fn find_person(
        &self,
        system: &System,
        view: &Unfiltered,
        id: &str,
        more: &[String],
        entities: impl Fn(PrincipalId, &Names) -> BTreeSet<EntityId>,
    ) -> Result<PersonSearch> {
        Error::check_limit("names", more.len(), MOST_NAMES, "entries")?;
        let person = view.directory().find(id).ok_or_else(|| Error::not_found("principal", id))?;
        let principal = view.directory().get(person);
        if principal.kind != PrincipalKind::User {
            return Err(Error::Invalid(format!("`{}` is not a user", principal.id)));
        }
        let names = Names::of(principal, more);
        let findings = view.weigh(|| self.findings(system, view, person, &names, &entities(person, &names)))?;
        Ok(PersonSearch { person, names, findings })
    }
}

impl PersonSearch {
    pub fn data(&self, store: &Store, system: &System, view: &Unfiltered) -> Result<PersonData> {
        let item = |finding: &Finding| Some(PersonItem::of(store, system, view.node(finding.node)?, finding));
        let items = self.findings.iter().filter_map(item).collect::<Result<_>>()?;
        Ok(PersonData { person: view.directory().describe(self.person), names: self.names.folded().to_vec(), items })
    }

    /// `records` names those that go with a person.
    pub fn targets(
        self,
        view: &Unfiltered,
        erasure: &PersonErasure,
        records: impl Fn(&Records, PrincipalId) -> Vec<String>,
    ) -> Result<Targets> {
        let Self { person, names, mut findings } = self;
        for kept in &erasure.keep {
            let node = view.source(kept).or_else(|| view.find(kept)).map(Node::id);
            let place = findings.iter().position(|finding| Some(finding.node) == node);
            findings.remove(place.ok_or_else(|| Error::Invalid(format!("keep: `{kept}` is not among their data")))?);
        }
        let mut targets =
            Targets { person: Some((person, names)), records: records(view.records(), person), ..Targets::default() };
        for finding in findings {
            let nodes = if erasure.whole_sources { vec![finding.node] } else { finding.least(view) };
            if nodes != [finding.node] {
                targets.words.extend(finding.words.into_iter().map(|words| (finding.node, words)));
            }
            targets.nodes.extend(nodes);
        }
        Ok(targets)
    }
}

impl PersonItem {
    fn of(store: &Store, system: &System, node: Node<'_>, finding: &Finding) -> Result<Self> {
        let mut texts = match node.source().filter(|_| node.kind() == NodeKind::Source) {
            Some(_) if finding.tie == Tie::Named => {
                let passages = finding.passages.iter().filter_map(|&passage| node.view().node(passage));
                finding.words.iter().cloned().chain(passages.map(|passage| passage.text().into_owned())).collect()
            }
            Some(source) if source.version > 1 => {
                store.versions(system, node)?.into_iter().map(|(_, version)| version.text).collect()
            }
            _ => vec![node.text().into_owned()],
        };
        texts.dedup();
        Ok(Self {
            id: node.public_id(),
            kind: node.kind_name().into(),
            tie: finding.tie,
            occurred_at: node.occurred_at(),
            collection: node.collection().map(Into::into),
            texts,
        })
    }
}
