//! What one reader may see, as folders of Markdown and CSV, and writing a document back.

mod alignment;
mod edited;
mod merge;
mod page;
mod tree;
mod write_back;

use std::collections::BTreeMap;

pub use edited::EditedDocument;
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result};
use utoipa::{IntoParams, ToSchema};
pub use write_back::{Clash, DocumentEdit, EditConflict, MergedDocument};

use self::tree::{Item, SECTIONS};
use super::{Call, Service};

/// A snapshot is one answer, held in memory on both sides.
const MOST_SNAPSHOT_BYTES: usize = 1 << 30;

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FolderQuery {
    /// Such as `documents` or `entities/supplier`. The top, if omitted.
    pub folder: Option<String>,
}

impl FolderQuery {
    /// What the paths in the folder start with.
    fn prefix(&self) -> String {
        let folder = self.folder.as_deref().unwrap_or_default().trim_matches('/');
        if folder.is_empty() { String::new() } else { format!("{folder}/") }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FolderEntry {
    pub name: String,
    pub is_folder: bool,
    /// The document or entity that the file shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FolderListing {
    /// By name.
    pub entries: Vec<FolderEntry>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FileQuery {
    pub path: String,
    /// The `id` of its entry in a listing, which saves a search.
    pub id: Option<String>,
    /// Give its size without its text.
    pub size_only: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ViewFile {
    pub path: String,
    /// In bytes of UTF-8.
    pub size: usize,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FileSnapshot {
    /// By path.
    pub files: Vec<ViewFile>,
}

impl Service {
    pub fn folder(&self, call: &Call, query: &FolderQuery) -> Result<FolderListing> {
        self.read(call, "files", |view| {
            let prefix = query.prefix();
            let entry = |name: &str, is_folder, id| FolderEntry { name: name.into(), is_folder, id };
            if prefix.is_empty() {
                let sections = SECTIONS.iter().map(|section| entry(section, true, None));
                return Ok(FolderListing {
                    entries: [entry(tree::GUIDE, false, None)].into_iter().chain(sections).collect(),
                });
            }
            let (items, mut entries) = (tree::under(view, &prefix)?, BTreeMap::new());
            for (path, item) in &items {
                let (name, deeper) = path[prefix.len()..].split_once('/').unwrap_or((&path[prefix.len()..], ""));
                entries.entry(name).or_insert_with(|| {
                    item.show_name(view);
                    entry(name, !deeper.is_empty(), item.id().filter(|_| deeper.is_empty()))
                });
            }
            if entries.is_empty() && !SECTIONS.contains(&prefix.trim_end_matches('/')) {
                return Err(Error::not_found("folder", &prefix));
            }
            Ok(FolderListing { entries: entries.into_values().collect() })
        })
    }

    pub fn file(&self, call: &Call, FileQuery { path, id, size_only }: FileQuery) -> Result<ViewFile> {
        self.read(call, "file", |view| {
            let item = match id.and_then(|id| Item::at(view, &path, &id)) {
                Some(item) => Some(item),
                None => tree::under(view, &path)?.remove(&path),
            };
            let mut text = item.ok_or_else(|| Error::not_found("file", &path))?.render(view)?;
            let size = text.len();
            if size_only == Some(true) {
                view.take_shown();
                text.clear();
            }
            Ok(ViewFile { path, size, text })
        })
    }

    /// Every file of a folder at one moment, on one receipt.
    pub fn file_snapshot(&self, call: &Call, query: &FolderQuery) -> Result<FileSnapshot> {
        self.read(call, "file_snapshot", |view| {
            let (mut files, mut bytes) = (Vec::new(), 0);
            for (path, item) in tree::under(view, &query.prefix())? {
                let text = item.render(view)?;
                bytes += text.len();
                if bytes > MOST_SNAPSHOT_BYTES {
                    view.take_shown();
                    let limit = MOST_SNAPSHOT_BYTES >> 20;
                    return Err(Error::TooLarge(format!(
                        "the snapshot is over {limit} MiB; take one folder at a time"
                    )));
                }
                files.push(ViewFile { path, size: text.len(), text });
            }
            Ok(FileSnapshot { files })
        })
    }
}
