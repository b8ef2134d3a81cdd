//! Which file stands where. A path depends on its own item alone, so nothing hidden can move or number it.

use std::collections::BTreeMap;

use chrono::Datelike;
use stemma_graph::{EntityId, Node, NodeId, NodeKind, PrincipalKind, Result, SourceKind, View, Wordless};
use stemma_knowledge::Selection;
use stemma_knowledge::prelude::*;
use stemma_runs::Instruction;

use crate::FileView;

pub(crate) const GUIDE: &str = "README.md";
pub(crate) const SECTIONS: [&str; 6] = ["documents", "entities", "instructions", "memories", "messages", "tables"];
/// With a mark and an extension, well within the 255 bytes that file systems allow.
const MOST_SLUG_BYTES: usize = 120;
/// 48 bits: two of a million files with the same title clash once in 500 stores.
const MARK_DIGITS: usize = 12;

pub(crate) enum Item<'v> {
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
    let name = node.title().unwrap_or(file_name.trim_end_matches(".md"));
    format!("documents/{}/{}.md", collection_of(node), marked(name, &id))
}

fn entity_path(id: &EntityId) -> String {
    format!("entities/{}/{}.md", distinct(id.type_name()), distinct(id.key()))
}

pub(crate) fn all_of(type_name: &str) -> Selection<'_> {
    Selection { type_name, ..Selection::default() }
}

/// `nodes` by their group and month. There are far fewer of those than nodes, so each path is made once.
fn by_month<'v, K: Eq + std::hash::Hash>(
    nodes: impl Iterator<Item = Node<'v>>,
    group: impl Fn(Node<'v>) -> K,
    folder: impl Fn(Node<'v>) -> String,
) -> impl Iterator<Item = Vec<Node<'v>>> {
    let mut groups = foldhash::HashMap::<_, Vec<Node<'v>>>::default();
    for node in nodes {
        let time = node.occurred_at();
        groups.entry((group(node), time.year(), time.month())).or_default().push(node);
    }
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for ((_, year, month), nodes) in groups {
        files.entry((folder(nodes[0]), year, month)).or_default().extend(nodes);
    }
    files.into_values()
}

impl<'v> FileView<'v> {
    /// The files whose paths start with `prefix`.
    pub(crate) fn under(&self, prefix: &str) -> Result<BTreeMap<String, Item<'v>>> {
        let is_wanted = |path: &str| path.starts_with(prefix) || prefix.starts_with(path);
        let mut items = vec![Item::Guide];
        for name in SECTIONS.into_iter().filter(|name| is_wanted(name)) {
            self.add_section(name, is_wanted, &mut items)?;
        }
        Ok(items
            .into_iter()
            .map(|item| (item.path(self.view), item))
            .filter(|(path, _)| path.starts_with(prefix))
            .collect())
    }

    fn add_section(&self, name: &str, is_wanted: impl Fn(&str) -> bool, items: &mut Vec<Item<'v>>) -> Result<()> {
        let (view, types) = (self.view, self.view.entity_types().map(|(name, _)| name));
        match name {
            "documents" => items.extend(view.sources().filter(is_document).map(Item::Document)),
            "messages" => {
                let messages = view.sources().filter(|it| !is_document(it));
                items.extend(by_month(messages, |it| it.source()?.collection, collection_of).map(Item::Messages));
            }
            "memories" => {
                let nodes = view.visible().ones().filter_map(|index| view.node(NodeId(index as u32)));
                let told = nodes.filter(|node| node.is_spoken_fact() || node.kind() == NodeKind::Digest);
                items.extend(by_month(told, drop, |_| String::new()).map(Item::Memories));
            }
            "entities" => {
                for name in types.filter(|name| is_wanted(&format!("entities/{}/", distinct(name)))) {
                    items.extend(view.now().ids(all_of(name))?.into_iter().map(Item::Entity));
                }
            }
            "tables" => {
                for name in types.filter(|name| is_wanted(&Item::Table(name).path(view))) {
                    items.extend((!view.now().ids(all_of(name))?.is_empty()).then_some(Item::Table(name)));
                }
            }
            _ => {
                let actor = view.reader().map(|reader| reader.actor());
                if let Some(agent) = actor.filter(|&actor| view.directory().get(actor).kind == PrincipalKind::Agent) {
                    items.extend((self.instructions)(agent)?.into_iter().map(Item::Instruction));
                }
            }
        }
        Ok(())
    }
}

/// An item names what its file shows. Its path and its text are each read from the view again.
impl Wordless for Item<'_> {}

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

    pub fn path(&self, view: &View<'_>) -> String {
        let month = |node: &Node| format!("{:04}-{:02}", node.occurred_at().year(), node.occurred_at().month());
        match self {
            Self::Guide => GUIDE.into(),
            Self::Document(node) => document_path(*node),
            Self::Entity(id) => entity_path(&view.given_id(id)),
            Self::Instruction(it) => format!("instructions/{}.md", distinct(it.name.as_str())),
            Self::Memories(nodes) => format!("memories/{}.md", nodes.first().map(month).unwrap_or_default()),
            Self::Messages(nodes) => {
                let first = nodes.iter().min_by_key(|node| node.id());
                first.map(|node| format!("messages/{}/{}.md", collection_of(*node), month(node))).unwrap_or_default()
            }
            Self::Table(name) => format!("tables/{}.csv", distinct(name)),
        }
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
