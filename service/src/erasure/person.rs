//! One person's data: finding it, exporting it and erasing it.

use serde::{Deserialize, Serialize};
use stemma_graph::erasure::{Finding, Names, Targets, Tie};
use stemma_graph::{Error, NewPrincipal, Node, NodeKind, PrincipalId, PrincipalKind, Result, Snapshot, Time, View};
use utoipa::{IntoParams, ToSchema};

use super::{Erased, Mandate, Order};
use crate::oversight::Overseer;
use crate::{Caller, Service};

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

/// The records that describe a person: their SCIM resource and its index, whose keys end in their number.
pub(super) fn records_of(snapshot: &Snapshot, person: PrincipalId) -> Vec<String> {
    let number = format!("/{:010}", person.index());
    let keys = snapshot.records().under("scim/", "").filter(|(key, _)| key.ends_with(&number));
    keys.map(|(key, _)| format!("scim/{key}")).collect()
}

impl Service {
    /// The look is logged, as an auditor's is.
    pub fn person_data(&self, caller: &Caller, id: &str, query: &PersonQuery) -> Result<PersonData> {
        self.look_as(Overseer::Admin, caller, "person_data", |view| {
            let (person, names, findings) = self.find_person(view, id, &query.name)?;
            let items = findings.iter().filter_map(|finding| Some(self.person_item(view.node(finding.node)?, finding)));
            let items = items.collect::<Result<_>>()?;
            Ok(PersonData { person: view.directory().describe(person), names: names.folded().to_vec(), items })
        })
    }

    pub fn erase_person(&self, caller: &Caller, id: &str, erasure: PersonErasure) -> Result<Erased> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        let (person, names, mut findings) = self.find_person(&view, id, &erasure.names)?;
        for kept in &erasure.keep {
            let node = view.source(kept).or_else(|| view.find(kept)).map(Node::id);
            let place = findings.iter().position(|finding| Some(finding.node) == node);
            findings.remove(place.ok_or_else(|| Error::Invalid(format!("keep: `{kept}` is not among their data")))?);
        }
        let mut targets =
            Targets { person: Some((person, names)), records: records_of(&snapshot, person), ..Targets::default() };
        for finding in findings {
            let nodes = if erasure.whole_sources { vec![finding.node] } else { finding.least(&view) };
            if nodes != [finding.node] {
                targets.words.extend(finding.words.into_iter().map(|words| (finding.node, words)));
            }
            targets.nodes.extend(nodes);
        }
        let order = Order { mandate: Mandate::Admin(caller), reason: &erasure.reason, dry_run: erasure.dry_run };
        self.carry_out(order, |_| Ok(targets.clone()))
    }

    fn find_person(&self, view: &View, id: &str, more: &[String]) -> Result<(PrincipalId, Names, Vec<Finding>)> {
        Error::check_limit("names", more.len(), MOST_NAMES, "entries")?;
        let person = view.directory().find(id).ok_or_else(|| Error::not_found("principal", id))?;
        let principal = view.directory().get(person);
        if principal.kind != PrincipalKind::User {
            return Err(Error::Invalid(format!("`{}` is not a user", principal.id)));
        }
        let names = Names::of(principal, more);
        let findings = self.store.findings(self.system_behind(view)?, view, person, &names)?;
        Ok((person, names, findings))
    }

    fn person_item(&self, node: Node<'_>, finding: &Finding) -> Result<PersonItem> {
        let mut texts = match node.show().source().filter(|_| node.kind() == NodeKind::Source) {
            Some(_) if finding.tie == Tie::Named => {
                let passages = finding.passages.iter().filter_map(|&passage| node.view().node(passage));
                finding.words.iter().cloned().chain(passages.map(|passage| passage.text().into_owned())).collect()
            }
            Some(source) if source.version > 1 => self
                .store
                .versions(self.system_behind(node.view())?, node)?
                .into_iter()
                .map(|(_, version)| version.text)
                .collect(),
            _ => vec![node.text().into_owned()],
        };
        texts.dedup();
        Ok(PersonItem {
            id: node.public_id(),
            kind: stemma_lineage::kind_of(node).into(),
            tie: finding.tie,
            occurred_at: node.occurred_at(),
            collection: node.collection().map(Into::into),
            texts,
        })
    }
}
