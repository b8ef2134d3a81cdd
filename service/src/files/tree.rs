//! Which file stands where. A path depends on its own item alone, so nothing hidden can move or number it.

use std::collections::BTreeMap;

use chrono::Datelike;
use stemma_graph::entities::{EntityId, Selection};
use stemma_graph::{Node, NodeId, PrincipalKind, Result, SourceKind, View};
use stemma_runs::{Instruction, Party};

use crate::runs::instructions_in_force;

pub(super) const GUIDE: &str = "README.md";
pub(super) const SECTIONS: [&str; 6] = ["documents", "entities", "instructions", "memories", "messages", "tables"];
/// With a mark and an extension, well within the 255 bytes that file systems allow.
const MOST_SLUG_BYTES: usize = 120;
/// 48 bits: two of a million files with the same title clash once in 500 stores.
const MARK_DIGITS: usize = 12;

pub(super) enum Item<'v> {
    Guide,
    Document(Node<'v>),
    Entity(EntityId),
    Instruction(Instruction),
    Memories(Vec<Node<'v>>),
    Messages(Vec<Node<'v>>),
    Table(&'v str),
}

/// `name` in lower-case letters, digits, `_` and `-`, which every file system and shell takes as they are.
fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-");
    slug.truncate(slug.floor_char_boundary(MOST_SLUG_BYTES));
    let is_numbered = |device| slug.strip_prefix(device).is_some_and(|n| n.len() == 1 && n.parse::<u8>().is_ok());
    // Windows keeps these for devices.
    if ["", "con", "prn", "aux", "nul"].contains(&slug.as_str()) || is_numbered("com") || is_numbered("lpt") {
        slug.push('_');
    }
    slug
}

/// A readable name that `id` alone has.
fn marked(name: &str, id: &str) -> String {
    format!("{}.{}", slug(name), &blake3::hash(id.as_bytes()).to_hex()[..MARK_DIGITS])
}

/// As [`marked`], but a key that is a plain name already stays as it is.
fn distinct(key: &str) -> String {
    if key.is_ascii() && slug(key) == key { key.into() } else { marked(key, key) }
}

fn collection_of(source: Node<'_>) -> String {
    slug(source.collection().unwrap_or("unfiled"))
}

fn is_document(node: &Node<'_>) -> bool {
    node.source().is_some_and(|source| source.kind == SourceKind::Document)
}

fn document_path(node: Node<'_>) -> String {
    let id = node.public_id();
    let file_name = id.rsplit(['/', ':']).next().unwrap_or_default();
    let name = node.source().and_then(|source| source.title.as_deref()).unwrap_or(file_name.trim_end_matches(".md"));
    format!("documents/{}/{}.md", collection_of(node), marked(name, &id))
}

fn entity_path(id: &EntityId) -> String {
    format!("entities/{}/{}.md", distinct(id.type_name()), distinct(id.key()))
}

pub(super) fn all_of(type_name: &str) -> Selection<'_> {
    Selection { type_name, ..Selection::default() }
}

/// `nodes` by the path of their folder and month. There are far fewer paths than nodes, so each is made once.
fn by_month<'v, K: Eq + std::hash::Hash>(
    nodes: impl Iterator<Item = Node<'v>>,
    group: impl Fn(Node<'v>) -> K,
    folder: impl Fn(Node<'v>) -> String,
) -> BTreeMap<String, Vec<Node<'v>>> {
    let mut groups = foldhash::HashMap::<_, Vec<Node<'v>>>::default();
    for node in nodes {
        let time = node.occurred_at();
        groups.entry((group(node), time.year(), time.month())).or_default().push(node);
    }
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for ((_, year, month), nodes) in groups {
        files.entry(format!("{}/{year:04}-{month:02}.md", folder(nodes[0]))).or_default().extend(nodes);
    }
    files
}

fn section<'v>(view: &'v View<'v>, name: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Item<'v>)>> {
    let mut items = Vec::new();
    match name {
        "documents" => {
            items.extend(view.sources().filter(is_document).map(|node| (document_path(node), Item::Document(node))));
        }
        "messages" => {
            let (messages, collection) =
                (view.sources().filter(|it| !is_document(it)), |it: Node| it.source()?.collection);
            let files = by_month(messages, collection, |node| format!("messages/{}", collection_of(node)));
            items.extend(files.into_iter().map(|(path, nodes)| (path, Item::Messages(nodes))));
        }
        "memories" => {
            let is_told =
                |node: &Node| node.fact().is_some_and(|it| it.field_value().is_none() && it.merge().is_none());
            let nodes = view.visible().ones().filter_map(|index| view.node(NodeId(index as u32)));
            let files = by_month(nodes.filter(|it| is_told(it) || it.digest().is_some()), drop, |_| name.into());
            items.extend(files.into_iter().map(|(path, nodes)| (path, Item::Memories(nodes))));
        }
        "entities" => {
            for (name, _) in view.entity_types().filter(|(name, _)| is_wanted(&format!("entities/{}/", distinct(name))))
            {
                items.extend(view.now().ids(all_of(name))?.into_iter().map(|id| (entity_path(&id), Item::Entity(id))));
            }
        }
        "tables" => {
            for (name, _) in view.entity_types() {
                let path = format!("tables/{}.csv", distinct(name));
                if is_wanted(&path) && !view.now().ids(all_of(name))?.is_empty() {
                    items.push((path, Item::Table(name)));
                }
            }
        }
        _ => {
            let (snapshot, directory) = (view.snapshot(), view.directory());
            let actor = view.reader().map(|reader| reader.actor());
            if let Some(agent) = actor.filter(|&actor| directory.get(actor).kind == PrincipalKind::Agent) {
                for (_, it) in instructions_in_force(snapshot, &Party::of(agent, directory), snapshot.time())? {
                    items.push((format!("instructions/{}.md", distinct(it.name.as_str())), Item::Instruction(it)));
                }
            }
        }
    }
    Ok(items)
}

/// The files whose paths start with `prefix`.
pub(super) fn under<'v>(view: &'v View<'v>, prefix: &str) -> Result<BTreeMap<String, Item<'v>>> {
    let is_wanted = |path: &str| path.starts_with(prefix) || prefix.starts_with(path);
    let mut items = vec![(GUIDE.to_owned(), Item::Guide)];
    for name in SECTIONS.into_iter().filter(|name| is_wanted(name)) {
        items.extend(section(view, name, is_wanted)?);
    }
    Ok(items.into_iter().filter(|(path, _)| path.starts_with(prefix)).collect())
}

impl<'v> Item<'v> {
    /// The document or entity `id`, if it is what stands at `path`.
    pub fn at(view: &'v View<'v>, path: &str, id: &str) -> Option<Self> {
        let document = view.source(id).filter(|node| is_document(node) && document_path(*node) == path);
        let entity = || Some(EntityId::from(id)).filter(|id| entity_path(id) == path);
        let is_listed = |id: &EntityId| view.now().entity(id).is_some_and(|it| it.id == *id && !it.fields.is_empty());
        document.map(Self::Document).or_else(|| entity().filter(is_listed).map(Self::Entity))
    }

    pub fn id(&self) -> Option<String> {
        match self {
            Self::Document(node) => Some(node.public_id()),
            Self::Entity(id) => Some(id.to_string()),
            _ => None,
        }
    }

    /// A name is content too, so the receipt of a listing has what it was taken from.
    pub fn show_name(&self, view: &'v View<'v>) {
        let witness = match self {
            Self::Document(node) => Some(*node),
            Self::Messages(nodes) => nodes.iter().copied().min_by_key(|node| node.id()),
            Self::Entity(id) => view.facts_about(id).first().and_then(|&fact| view.node(fact)),
            _ => None,
        };
        witness.map(Node::show);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_one_safe_segment() {
        let long = "仓".repeat(400);
        let names = ["acme", "Acme", "..", "../../etc", "a/b", "a-b", "a\\b", "", "-rf", "con", "com1", "é", &long];
        let files: std::collections::BTreeSet<String> = names.iter().map(|name| distinct(name)).collect();
        assert_eq!(files.len(), names.len());
        assert!(files.contains("acme") && files.contains("a-b"));
        for file in files {
            assert!(file.len() < 200 && !file.starts_with(['.', '-']) && !file.contains(['/', '\\']), "{file}");
            assert!(!file.starts_with("con.") && file == file.to_lowercase(), "{file}");
        }
    }
}
