//! What one reader may see, as folders of Markdown and CSV.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, PrincipalId, Result, View};
use stemma_runs::Instruction;
use utoipa::{IntoParams, ToSchema};

use crate::tree::{GUIDE, Item, SECTIONS};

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

pub struct FileView<'v> {
    pub view: &'v View<'v>,
    /// An agent's instructions in force.
    pub instructions: &'v dyn Fn(PrincipalId) -> Result<Vec<Instruction>>,
}

impl FileView<'_> {
    pub fn folder(&self, query: &FolderQuery) -> Result<FolderListing> {
        let prefix = query.prefix();
        let entry = |name: &str, is_folder, id| FolderEntry { name: name.into(), is_folder, id };
        if prefix.is_empty() {
            let sections = SECTIONS.iter().map(|section| entry(section, true, None));
            return Ok(FolderListing { entries: [entry(GUIDE, false, None)].into_iter().chain(sections).collect() });
        }
        let split = |path: &str| path[prefix.len()..].split_once('/').map(|(folder, _)| folder.to_owned());
        let firsts: Vec<Item> = self.view.weigh(|| {
            let mut firsts = BTreeMap::new();
            for (path, item) in self.under(&prefix)? {
                firsts.entry(split(&path).unwrap_or_else(|| path[prefix.len()..].into())).or_insert(item);
            }
            Ok(firsts.into_values().collect())
        })?;
        if firsts.is_empty() && !SECTIONS.contains(&prefix.trim_end_matches('/')) {
            return Err(Error::not_found("folder", &prefix));
        }
        let entries = firsts.iter().map(|item| {
            let path = item.path(self.view);
            split(&path).map_or_else(|| entry(&path[prefix.len()..], false, item.id()), |name| entry(&name, true, None))
        });
        Ok(FolderListing { entries: entries.collect() })
    }

    pub fn file(&self, FileQuery { path, id, size_only }: FileQuery) -> Result<ViewFile> {
        let item = self.view.weigh(|| match id.as_ref().and_then(|id| Item::at(self.view, &path, id)) {
            Some(item) => Ok(Some(item)),
            None => Ok(self.under(&path)?.remove(&path)),
        })?;
        let item = item.ok_or_else(|| Error::not_found("file", &path))?;
        if size_only == Some(true) {
            let size = self.view.weigh(|| item.render(self.view).map(|text| text.len()))?;
            return Ok(ViewFile { path, size, text: String::new() });
        }
        item.render(self.view).map(|text| ViewFile { path, size: text.len(), text })
    }

    /// Every file of a folder at one moment.
    pub fn snapshot(&self, query: &FolderQuery) -> Result<FileSnapshot> {
        let items: Vec<Item> = self.view.weigh(|| Ok(self.under(&query.prefix())?.into_values().collect()))?;
        let files = self.view.attempt(|| {
            let mut bytes = 0;
            let file = |item: &Item| {
                let file =
                    item.render(self.view).map(|text| ViewFile { path: item.path(self.view), size: text.len(), text });
                bytes += file.as_ref().map_or(0, |file| file.size);
                (bytes <= MOST_SNAPSHOT_BYTES).then_some(file)
            };
            items.iter().map(file).collect::<Option<Result<_>>>()
        });
        let limit = MOST_SNAPSHOT_BYTES >> 20;
        let too_large = || Error::TooLarge(format!("the snapshot is over {limit} MiB; take one folder at a time"));
        Ok(FileSnapshot { files: files.ok_or_else(too_large)?? })
    }
}
