//! Writing a document back with the version that it was edited from.

use serde::{Deserialize, Serialize};
use stemma_graph::source::{MOST_TEXT_BYTES, own_id};
use stemma_graph::{Draft, Error, NewSource, Node, NodeId, PrincipalKind, Relation, Result, Scope, SourceKind, View};
use stemma_sandbox::{Clash, merge, with_line_ends_of};
use utoipa::ToSchema;

use crate::sources::SourceDetail;
use crate::{Admitted, Call, Service};

const OPERATION: &str = "write_back";
/// Each lost race is another writer's success, so this is how many may write one document at the same instant.
const MOST_ATTEMPTS: usize = 64;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentEdit {
    /// The whole text, as edited.
    pub text: String,
    /// The version that the editing started from.
    pub base_version: u32,
    /// The run that it is written in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MergedDocument {
    pub id: String,
    /// The base of the next edit.
    pub version: u32,
    /// With what others changed meanwhile.
    pub text: String,
}

/// The `current` of the problem that a clash answers with.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EditConflict {
    pub version: u32,
    pub text: String,
    pub clashes: Vec<Clash>,
    /// The source that keeps the refused text, for its writer alone.
    pub copy: String,
}

/// The document, if the call may change it. That depends on its id and its own fields, so it reveals nothing.
fn editable<'v>(view: &'v View<'v>, call: &Call, id: &str) -> Result<Node<'v>> {
    let found = view.reader().zip(call.caller.find_source(view, id));
    let (reader, node) = found.ok_or_else(|| Error::not_found("source", id))?;
    let actor = view.directory().get(reader.actor());
    let own = own_id(&view.directory().get(call.caller.owner(reader)).id, id);
    if !call.caller.has(Scope::Ingest) && node.public_id() != own {
        return Err(Error::Forbidden(format!(
            "`{id}` is another's, and editing it needs a key with the scope `ingest`"
        )));
    }
    if actor.kind == PrincipalKind::Agent && node.source().is_some_and(|source| source.authoritative) {
        return Err(Error::Forbidden(format!(
            "`{id}` is authoritative, so an agent's words in it would count as verified"
        )));
    }
    Ok(node)
}

fn with_text(source: &SourceDetail, text: &str) -> NewSource {
    let SourceDetail { id, kind, occurred_at, readers, authoritative, title, author, collection, thread, url, .. } =
        source.clone();
    NewSource {
        kind,
        authoritative,
        title,
        author,
        collection,
        thread,
        url,
        ..NewSource::new(id, text, readers, occurred_at)
    }
}

/// Stores a refused text. It holds the document's words, so it goes when the document is revoked or erased.
fn keep_copy(draft: &mut Draft, admitted: &Admitted, (node, id): (NodeId, &str), text: &str) -> Result<String> {
    let (directory, mark) =
        (draft.directory(), blake3::Hasher::new().update(id.as_bytes()).update(text.as_bytes()).finalize());
    let author = directory.get(admitted.reader.actor()).id.clone();
    let (id, readers) =
        (own_id(&author, &format!("conflicts/{}", &mark.to_hex()[..24])), directory.ids(admitted.reader.present()));
    let copy = NewSource {
        kind: SourceKind::Document,
        author: Some(author),
        collection: Some("conflicts".into()),
        ..NewSource::new(&id, text, readers, draft.now().fixed_offset())
    };
    draft.put_source(&copy, vec![Relation::Saw.of(node)], admitted.run.as_ref()).map(|_| id)
}

impl Service {
    /// Merges an edit with whatever changed since its base. A clash changes nothing in the document.
    pub fn write_back(&self, call: &Call, id: &str, edit: &DocumentEdit) -> Result<MergedDocument> {
        call.caller.require_any(&[Scope::Write, Scope::Ingest])?;
        Error::check_limit("text", edit.text.len(), MOST_TEXT_BYTES, "bytes")?;
        let call = call.in_run(edit.run.as_deref())?;
        for _ in 0..MOST_ATTEMPTS {
            if let Some(merged) = self.try_write_back(&call, id, edit)? {
                return Ok(merged);
            }
        }
        Err(Error::Unavailable(format!("`{id}` keeps changing; try again")))
    }

    /// The text that a visible source had at `version`. None of it may be shown.
    fn merge_base(&self, source: Node<'_>, version: u32) -> Result<Option<String>> {
        let versions = self.store.versions(self.system_for_rules(), source)?;
        Ok(versions.into_iter().zip(1..).find(|(_, number)| *number == version).map(|((_, stored), _)| stored.text))
    }

    /// `None` if the document changed during the merge, which is done outside the write so that it holds up no other.
    fn try_write_back(&self, call: &Call, id: &str, edit: &DocumentEdit) -> Result<Option<MergedDocument>> {
        let (node, current, base) = self.read(call, OPERATION, |view| {
            let node = editable(view, call, id)?;
            let current = SourceDetail::of(node, usize::MAX).ok_or_else(|| Error::not_found("source", id))?;
            let is_current = edit.base_version == current.version;
            let base = if is_current { Some(current.text.clone()) } else { self.merge_base(node, edit.base_version)? };
            let unknown = || Error::Invalid(format!("base_version: `{id}` has versions 1 to {}", current.version));
            let base = base.ok_or_else(unknown)?;
            Ok((node.id(), current, base))
        })?;
        let [base, ours] = [&base, &edit.text].map(|text| with_line_ends_of(&current.text, text));
        let merged = merge(&base, &ours, &current.text);
        let written = self.write(call, OPERATION, |draft, admitted| {
            let version = editable(&draft.view(&admitted.reader), call, id)?.source().map(|source| source.version);
            if version != Some(current.version) {
                return Ok(None);
            }
            Ok(Some(match &merged {
                Ok(text) => {
                    Ok(draft.put_source(&with_text(&current, text), Vec::new(), admitted.run.as_ref())?.version)
                }
                Err(_) => Err(keep_copy(draft, admitted, (node, &current.id), &edit.text)?),
            }))
        })?;
        match (written, merged) {
            (Some(Ok(version)), Ok(text)) => Ok(Some(MergedDocument { id: current.id, version, text })),
            (Some(Err(copy)), Err(clashes)) => {
                let detail =
                    format!("version {} changed the same paragraphs; your text is kept as `{copy}`", current.version);
                let conflict = EditConflict { version: current.version, text: current.text, clashes, copy };
                Err(Error::Stale { detail, current: serde_json::json!(conflict) })
            }
            _ => Ok(None),
        }
    }
}
