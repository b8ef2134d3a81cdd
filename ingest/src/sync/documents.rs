//! Files that are one source each, and that keep it when they are edited or renamed.

use std::collections::HashSet;

use chrono::SubsecRound;
use stemma_graph::{NewSource, SourceKind};

use super::likeness::{Vanished, sketch};
use super::run::file_key;
use super::scope::{Known, ORDINAL, origin};
use super::{Failure, Halt, Run};
use crate::listing::{Entry, extension, stem};
use crate::protocol::{Item, KnownDocument, Likeness, Mark, Put, Unit};
use crate::report::Verdict;
use crate::rules::{Access, Grant};
use crate::{Document, DocumentKind, Fault, Parser, mail};

/// How many files are compared to tell whether a folder is an earlier one in a new place.
const SAMPLE: usize = 50;
/// Raising it makes the next run read every document again, for when a likeness has come to hold more.
const LIKENESS_VERSION: &[u8] = b"2 ";

struct KnownDocuments {
    vanished: Vanished,
    /// The source ids that files have or had.
    ids: HashSet<String>,
}

/// How hard to look for the earlier name of a new file.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    SameText,
    SimilarText,
}

pub(super) fn import(run: &mut Run, files: &[(&Entry, DocumentKind)]) -> Result<(), Failure> {
    let present: HashSet<Mark> = files.iter().map(|(entry, _)| run.file_key(entry)).collect();
    let sees_all = run.scope.is_whole() && !run.has_holes;
    let mut known_documents = KnownDocuments {
        vanished: Vanished::among(&run.known, |key| !sees_all || present.contains(key)),
        ids: run.known.values().filter_map(|unit| unit.document.as_ref()?.id.clone()).collect(),
    };
    // Every exact match is made first, so that a near copy never takes the place of the file that was renamed.
    let mut unmatched = Vec::new();
    for &(entry, kind) in files {
        run.attempt(entry, |run| {
            let is_settled = import_file(run, &mut known_documents, entry, kind, Search::SameText)?;
            unmatched.extend((!is_settled).then_some((entry, kind)));
            Ok(())
        })?;
    }
    for (entry, kind) in unmatched {
        run.attempt(entry, |run| import_file(run, &mut known_documents, entry, kind, Search::SimilarText).map(drop))?;
    }
    if run.options.complete {
        keep_newer(run, files);
    }
    Ok(())
}

/// Returns whether the file is settled, or must wait for the second search.
fn import_file(
    run: &mut Run,
    known_documents: &mut KnownDocuments,
    entry: &Entry,
    kind: DocumentKind,
    search: Search,
) -> Result<bool, Halt> {
    let key = run.file_key(entry);
    let known = run.known.get(&key).and_then(|unit| unit.document.clone());
    let grant = run.grant(entry);
    let fingerprint = run.fingerprint(entry, &[LIKENESS_VERSION, entry.stamp.as_bytes()].concat());
    if let (Err(reason), None, true) = (grant, &known, known_documents.vanished.is_empty()) {
        run.report.note(Verdict::HeldBack, &entry.path, reason);
        return Ok(true);
    }
    let Some(mut unit) = run.unit(key, fingerprint) else {
        run.report.files_unchanged += 1;
        if let Err(reason) = grant {
            run.report.note(Verdict::HeldBack, &entry.path, reason);
        } else if known.is_some_and(|known| known.likeness.content.is_none()) {
            run.report.note(Verdict::NoText, &entry.path, no_text(kind));
        }
        return Ok(true);
    };
    let (document, mut likeness) = match read(entry, kind, grant.ok(), run.key, run.parser) {
        Ok(read) => read,
        Err(fault) => {
            // Its last good text stays, but not for readers who have lost the file.
            if let Some(known) = known.filter(|known| known.likeness.audience != audience(run.key, grant.ok())) {
                let items = known.id.map(|id| Item::Delete { id, at: None }).into_iter().collect();
                run.send(&entry.path, Unit { fingerprint: None, likeness: Some(known.likeness), items, ..unit })?;
            }
            let Err(reason) = grant else { return Err(fault.into()) };
            run.report.note(Verdict::HeldBack, &entry.path, reason);
            return Ok(true);
        }
    };
    likeness.folder = entry.on_disk().map(|_| run.scope.origin);
    if known.as_ref().is_some_and(|known| is_older_copy(&likeness, &known.likeness)) {
        run.report.sources.outdated += 1;
        return Ok(true);
    }
    let mut renamed = known.is_none().then(|| known_documents.vanished.take_same(&likeness)).flatten();
    if let (None, None, Some(similar)) = (&known, &renamed, known_documents.vanished.most_similar(&likeness)) {
        if search == Search::SameText {
            return Ok(false);
        }
        renamed = known_documents.vanished.take(similar);
    }
    if let Some((former, _)) = &renamed {
        run.keep(*former);
        run.report.files_renamed += 1;
        unit.replaces = Some(*former);
    }
    let known = known.or(renamed.map(|(_, known)| known));
    let withdrawal =
        || known.iter().filter_map(|known| Some(Item::Delete { id: known.id.clone()?, at: None })).collect();
    run.report.files_read += 1;
    match (grant, &known) {
        (Err(reason), _) => {
            run.report.note(Verdict::HeldBack, &entry.path, reason);
            unit.items = withdrawal();
        }
        _ if likeness.content.is_none() => {
            run.report.note(Verdict::NoText, &entry.path, no_text(kind));
            unit.items = withdrawal();
        }
        (_, Some(KnownDocument { id: None, withdrawn: true, .. })) => run.report.sources.revoked += 1,
        (Ok(grant), _) => {
            let id = known
                .and_then(|known| known.id)
                .unwrap_or_else(|| known_documents.new_id(&run.scope.name, &entry.path));
            unit.items.push(source(run, entry, id, document, grant)?.into());
        }
    }
    run.send(&entry.path, Unit { likeness: Some(likeness), ..unit })?;
    Ok(true)
}

fn no_text(kind: DocumentKind) -> &'static str {
    if kind == DocumentKind::Pdf { "it has no text (a scan needs OCR first)" } else { "it has no text" }
}

impl KnownDocuments {
    fn new_id(&mut self, import: &str, path: &str) -> String {
        let plain = format!("file:{import}/{path}");
        let numbered = (2_u64..).map(|ordinal| format!("{plain}{ORDINAL}{ordinal}"));
        std::iter::once(plain.clone()).chain(numbered).find(|id| self.ids.insert(id.clone())).unwrap_or_default()
    }
}

fn read(
    entry: &Entry,
    kind: DocumentKind,
    grant: Option<&Grant>,
    key: Mark,
    parser: &mut Parser,
) -> Result<(Document, Likeness), Fault> {
    let document = parser.parse(kind, &entry.bytes()?)?;
    let likeness = Likeness {
        content: (!document.text.is_empty()).then(|| key.of(&[b"text", document.text.as_bytes()])),
        sketch: sketch(key, &document.text),
        audience: audience(key, grant),
        folder: None,
        modified: entry.modified,
        inode: entry.on_disk().and_then(|path| origin(key, path).inode),
        name: Some(key.of(&[b"name", entry.name().as_bytes()])),
    };
    Ok((document, likeness))
}

fn audience(key: Mark, grant: Option<&Grant>) -> Mark {
    key.of(&grant.iter().flat_map(|grant| &grant.readers).map(String::as_bytes).collect::<Vec<_>>())
}

/// In its own folder a file is what it is, even if it was put back from a backup. Elsewhere it may be an old export.
fn is_older_copy(found: &Likeness, known: &Likeness) -> bool {
    let is_elsewhere = found.folder.zip(known.folder).is_none_or(|(here, there)| !here.is_same(&there));
    is_elsewhere && found.modified < known.modified && found.content != known.content
}

/// An old export says nothing about the files that were made after it.
fn keep_newer(run: &mut Run, files: &[(&Entry, DocumentKind)]) {
    let Some(newest) = files.iter().map(|(entry, _)| entry.modified).max() else { return };
    let is_elsewhere = |known: &Likeness| known.folder.is_none_or(|there| !there.is_same(&run.scope.origin));
    let is_newer = |known: &KnownDocument| known.likeness.modified > newest && is_elsewhere(&known.likeness);
    let missing = run.unseen().into_iter().filter_map(|key| run.known.get(&key)).filter(|unit| unit.sources > 0);
    let newer: Vec<Mark> =
        missing.filter(|unit| unit.document.as_ref().is_some_and(is_newer)).map(|unit| unit.key).collect();
    for key in newer {
        run.report.skip("missing files that are newer than all here, and so are kept");
        run.keep(key);
    }
}

fn source(run: &mut Run, entry: &Entry, id: String, document: Document, grant: &Grant) -> Result<Put, Failure> {
    if let Some(gap) = &document.gap {
        run.report.note(Verdict::Partial, &entry.path, gap);
    }
    // A bare name is no identity: two people may share it.
    let author = document.author.as_deref().and_then(mail::person_in);
    let time = document.dated.or(document.saved).unwrap_or(entry.modified.trunc_subsecs(0));
    let source = NewSource {
        kind: SourceKind::Document,
        title: Some(crate::text::label(document.title.as_deref().unwrap_or(stem(entry.name())))),
        author: author.as_ref().and_then(|author| author.aliases.first().cloned()),
        collection: Some(grant.collection.as_deref().unwrap_or(run.scope.collection()).to_owned()),
        url: Some(entry.path.clone()),
        authoritative: grant.authoritative,
        ..NewSource::new(id, document.text, grant.readers.clone(), time.fixed_offset())
    };
    author.map_or(Ok(()), |author| run.meet(author))?;
    Ok(Put { undated: document.dated.is_none(), ..source.into() })
}

/// Whether `entries` are the documents of `known` in another place: most are there under the same paths, for the same
/// readers, and of those most are identical and none is another text.
pub(super) fn resemble(entries: &[&Entry], known: &Known, access: &Access, key: Mark, parser: &mut Parser) -> bool {
    let documents =
        entries.iter().filter_map(|&entry| Some((entry, DocumentKind::of_extension(&extension(entry.name()))?)));
    let earlier = |entry: &Entry| known.get(&file_key(key, entry))?.document.as_ref();
    let shared: Vec<_> = documents.filter_map(|(entry, kind)| Some((entry, kind, &earlier(entry)?.likeness))).collect();
    let (mut compared, mut identical) = (0, 0);
    for &(entry, kind, earlier) in shared.iter().step_by(shared.len().div_ceil(SAMPLE).max(1)) {
        let Ok((_, found)) = read(entry, kind, access.grant(&entry.path), key, parser) else { continue };
        if !found.is_alike(earlier) || found.audience != earlier.audience {
            return false;
        }
        compared += 1;
        identical += usize::from(found.content == earlier.content);
    }
    identical > 0
        && identical * 2 >= compared
        && shared.len() * 2 >= known.values().filter(|u| u.document.is_some()).count()
}
