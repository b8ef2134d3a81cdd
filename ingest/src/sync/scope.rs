//! Which import a path belongs to: an earlier one if it can be told to be the same, and otherwise a new one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Destination, Failure, Options};
use crate::listing::{extension, spelled, stem};
use crate::protocol::{ImportStatus, Imports, KnownUnit, Mark, Origin};
use crate::{Format, RULES_FILE};

pub(crate) type Known = HashMap<Mark, KnownUnit>;

/// Sets a second folder of some name apart from the first, and a second file of some path.
pub(super) const ORDINAL: char = '~';

/// A run over a part of an import cannot be complete.
#[derive(Debug, thiserror::Error)]
#[error("this is only a part of {}; to delete what has gone, import all of that", .0.display())]
pub struct OnlyAPart(PathBuf);

pub(crate) struct Scope {
    pub id: Mark,
    pub name: String,
    pub origin: Origin,
    /// What the paths of its files start from; `None` for standard input.
    pub root: Option<PathBuf>,
    /// What this run reads: the root, or something below it.
    pub path: Option<PathBuf>,
    /// Whether the operator chose the name.
    named: bool,
}

impl Scope {
    pub fn locate(options: &Options, imports: &Imports) -> Result<Self, Failure> {
        let mut scope = Self {
            id: Mark::default(),
            name: options.name.clone().unwrap_or_else(|| "stdin".into()),
            origin: Origin::default(),
            root: None,
            path: None,
            named: options.name.is_some(),
        };
        if scope.name.trim().is_empty() || scope.name.contains('/') {
            return Err("--name must not be blank or hold a slash".into());
        }
        if options.path == Path::new("-") {
            if options.complete && !scope.named {
                return Err("--complete on standard input needs --name, to say what it is all of".into());
            }
            return Ok(scope);
        }
        let path = options.path.canonicalize().map_err(|error| format!("{}: {error}", options.path.display()))?;
        let is_imported = |folder: &&Path| {
            let place = origin(imports.key, folder).place;
            imports.imports.iter().any(|import| import.origin.folder && import.origin.place == place)
        };
        let own_root = if path.is_dir() || is_container(&path, options.format) { &path } else { parent(&path) };
        let stands_alone = scope.named || own_root.join(RULES_FILE).exists();
        let root = own_root.ancestors().find(is_imported).filter(|_| !stands_alone).unwrap_or(own_root);
        if options.complete && root != path {
            return Err(OnlyAPart(root.to_owned()).into());
        }
        scope.origin = origin(imports.key, root);
        scope.origin.folder = root.is_dir() && (root == path || is_imported(&root));
        if !scope.named {
            let name = root.file_name().map_or("files".into(), |name| spelled(Path::new(name)));
            scope.name = if root.is_dir() { name } else { stem(&name).to_owned() };
        }
        (scope.root, scope.path) = (Some(root.to_owned()), Some(path.clone()));
        Ok(scope)
    }

    /// Settles the id and the name, and fetches what the store knows. A Slack `workspace` is one import wherever
    /// its export lies. `resembles` says whether the files are those that another place had.
    pub fn identify(
        &mut self,
        imports: &Imports,
        workspace: Option<String>,
        destination: &mut dyn Destination,
        mut resembles: impl FnMut(&Known) -> bool,
    ) -> Result<Known, Failure> {
        let mut fetch = |id: Mark| -> Result<Known, Failure> {
            Ok(destination.units(id)?.units.into_iter().map(|unit| (unit.key, unit)).collect())
        };
        let id_of = |name: &str| imports.key.of(&[b"import", name.as_bytes()]);
        if let Some(workspace) = workspace.filter(|_| !self.named && self.is_whole()) {
            (self.name, self.named) = (format!("slack-{workspace}"), true);
            self.origin.folder = false;
        }
        if self.named || self.root.is_none() {
            self.id = id_of(&self.name);
            return fetch(self.id);
        }
        let latest = |is_it: &dyn Fn(&Origin) -> bool| -> Option<&ImportStatus> {
            imports.imports.iter().filter(|import| is_it(&import.origin)).max_by_key(|import| import.started_at)
        };
        let renamed = |other: &Origin| other.is_same(&self.origin);
        if let Some(import) = latest(&|other| other.place == self.origin.place).or_else(|| latest(&renamed)) {
            self.id = import.id;
            let known = fetch(self.id)?;
            // The store keeps no name, but the ids of the documents have it.
            let ids = known.values().filter_map(|unit| unit.document.as_ref()?.id.as_deref());
            let names = ids.filter_map(|id| Some(id.strip_prefix("file:")?.split_once('/')?.0));
            if let Some(name) = names.min_by_key(|name| id_of(name) != self.id) {
                self.name = name.to_owned();
            }
            return Ok(known);
        }
        let base = self.name.clone();
        for ordinal in 2.. {
            self.id = id_of(&self.name);
            let Some(namesake) = imports.imports.iter().find(|import| import.id == self.id) else { break };
            if namesake.documents > 0 {
                let known = fetch(self.id)?;
                if resembles(&known) {
                    return Ok(known);
                }
            }
            self.name = format!("{base}{ORDINAL}{ordinal}");
        }
        Ok(Known::new())
    }

    /// Whether the run sees every file of the import.
    pub fn is_whole(&self) -> bool {
        self.root == self.path
    }

    /// The collection of its mail and documents.
    pub fn collection(&self) -> &str {
        let numbered = self.name.rsplit_once(ORDINAL).filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
        numbered.map_or(&self.name, |(base, _)| base)
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A file of many records is an import of its own. Any other is a part of its folder's.
fn is_container(path: &Path, format: Option<Format>) -> bool {
    let extension = extension(&path.file_name().unwrap_or_default().to_string_lossy());
    match format.or_else(|| Format::of_extension(&extension)) {
        _ if extension == "zip" => true,
        Some(format) => matches!(format, Format::Mbox | Format::JsonLines),
        None => extension.is_empty(),
    }
}

pub(super) fn origin(key: Mark, path: &Path) -> Origin {
    let inode = inode(path).map(|inode| key.of(&[b"inode", inode.as_bytes()]));
    Origin { place: key.of(&[b"place", path.as_os_str().as_encoded_bytes()]), inode, folder: false }
}

/// Inode numbers are reused, so the time of birth goes with it.
#[cfg(unix)]
fn inode(path: &Path) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {} {}", metadata.dev(), metadata.ino(), born.as_nanos()))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<String> {
    None
}
