//! The files of an import, whether they lie in a folder or in a zip archive. Nothing is ever unpacked to disk.

mod archive;

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use unicode_normalization::UnicodeNormalization;
use walkdir::{DirEntry, WalkDir};

use self::archive::{Archive, Bounded};
use crate::limits::{self, read_within};
use crate::report::{Report, Verdict};
use crate::{Fault, text};

/// Enough of a file to recognise its format by.
const HEAD_BYTES: u64 = 16 << 10;
const BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct Entry {
    /// From the root of the import, with `/` between its parts, and composed as NFC: macOS decomposes names.
    pub path: String,
    pub size: u64,
    pub modified: DateTime<Utc>,
    /// Changes whenever the content does, and costs no read.
    pub stamp: String,
    content: Content,
}

enum Content {
    Disk(PathBuf),
    Archived(Archive, usize),
    Piped,
}

impl Entry {
    pub fn standard_input() -> Self {
        Self {
            path: "-".into(),
            size: 0,
            modified: Utc::now(),
            stamp: Utc::now().to_rfc3339(),
            content: Content::Piped,
        }
    }

    pub fn name(&self) -> &str {
        split(&self.path).1
    }

    pub fn folder(&self) -> &str {
        split(&self.path).0
    }

    pub fn on_disk(&self) -> Option<&Path> {
        match &self.content {
            Content::Disk(path) => Some(path),
            _ => None,
        }
    }

    pub fn stream<T, E: From<Fault>>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T, E>) -> Result<T, E> {
        let capacity = usize::try_from(self.size).map_or(BUFFER_BYTES, |size| size.clamp(1 << 12, BUFFER_BYTES));
        match &self.content {
            Content::Piped => read(&mut io::stdin().lock()),
            Content::Disk(path) => read(&mut BufReader::with_capacity(capacity, File::open(path).map_err(Fault::Io)?)),
            Content::Archived(archive, index) => {
                let mut archive = archive.borrow_mut();
                // The expansion limit was checked against the declared sizes, so no entry may exceed its own.
                let file = archive.by_index(*index).map_err(Fault::Zip)?.take(self.size.saturating_add(1));
                read(&mut BufReader::with_capacity(capacity, Bounded(file)))
            }
        }
    }

    /// As [`Self::stream`], for a file that is read line by line.
    pub fn lines<T, E: From<Fault>>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T, E>) -> Result<T, E> {
        self.stream(|input| read(&mut *text::with_line_feeds(input).map_err(Fault::Io)?))
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Fault> {
        if self.size > limits::FILE_BYTES {
            return Err(Fault::TooLarge { what: "the file", limit: limits::FILE_BYTES });
        }
        self.stream(|input| read_within(input, limits::FILE_BYTES, "the file"))
    }

    /// How the file starts, as text; empty if that cannot be read.
    pub fn head(&self) -> String {
        let mut head = Vec::new();
        let read = self.lines(|input| Ok::<_, Fault>(input.take(HEAD_BYTES).read_to_end(&mut head)?));
        read.map(|_| encoding_rs::UTF_8.decode(&head).0.into_owned()).unwrap_or_default()
    }
}

/// The folder and the name of a path.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { format!("{folder}/{name}") }
}

/// In lower case; empty if there is none.
pub(crate) fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

pub(crate) fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

pub(crate) fn spelled(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy().nfc().collect::<String>()).collect::<Vec<_>>().join("/")
}

/// Every file and folder below `root` that can be listed.
pub(crate) fn all_paths(root: &Path) -> impl Iterator<Item = String> {
    let found = WalkDir::new(root).min_depth(1).max_depth(limits::FOLDER_DEPTH).into_iter().flatten();
    found.filter_map(move |found| found.path().strip_prefix(root).ok().map(spelled))
}

#[derive(Default)]
pub(crate) struct Listing {
    /// By path.
    pub entries: Vec<Entry>,
    /// Whether some folder or archive could not be listed.
    pub has_holes: bool,
}

impl Listing {
    /// Lists `path`, naming each file by its way from `root`. Links are not followed: they may lead out of it.
    pub fn of(root: &Path, path: &Path, excluded: Option<&Path>, report: &mut Report) -> Self {
        let mut listing = Self::default();
        let named = |found: &Path| spelled(found.strip_prefix(root).unwrap_or(found));
        let mut walk = WalkDir::new(path).sort_by_file_name().into_iter();
        while let Some(found) = walk.next() {
            let (found, metadata) = match described(found, path) {
                Ok(described) => described,
                Err((path, error)) => {
                    listing.hole(&named(&path), &Fault::Io(error), report);
                    continue;
                }
            };
            let name = named(found.path());
            let shown = if name.is_empty() { spelled(Path::new(found.file_name())) } else { name.clone() };
            let is_hidden = found.depth() > 0 && is_clutter(split(&name).1) && !is_maildir(&found);
            if is_hidden || excluded == Some(found.path()) || found.depth() > limits::FOLDER_DEPTH {
                if found.depth() > limits::FOLDER_DEPTH {
                    let fault = Fault::malformed(format!("folders nest deeper than {}", limits::FOLDER_DEPTH));
                    listing.hole(&name, &fault, report);
                } else {
                    report.skip("hidden files and folders");
                }
                if metadata.is_dir() {
                    walk.skip_current_dir();
                }
            } else if metadata.is_file() && extension(&shown) == "zip" {
                match archive::list(&name, found.path(), metadata.len(), report) {
                    Ok(entries) => listing.entries.extend(entries),
                    Err(fault) => listing.hole(&shown, &fault, report),
                }
            } else if metadata.is_file() {
                let modified = metadata.modified().map(DateTime::from).unwrap_or_default();
                let content = Content::Disk(found.into_path());
                listing.entries.push(Entry {
                    path: shown,
                    size: metadata.len(),
                    modified,
                    stamp: stamp(&metadata),
                    content,
                });
            } else if !metadata.is_dir() {
                report.note(Verdict::NotRead, &shown, "a link or special file");
            }
        }
        listing.entries.sort_by(|a, b| a.path.cmp(&b.path));
        listing
    }

    fn hole(&mut self, path: &str, fault: &Fault, report: &mut Report) {
        self.has_holes = true;
        report.note(Verdict::Failed, path, fault);
    }
}

fn described(
    found: Result<DirEntry, walkdir::Error>,
    root: &Path,
) -> Result<(DirEntry, Metadata), (PathBuf, io::Error)> {
    let found = found.map_err(|error| (error.path().unwrap_or(root).to_owned(), error.into()))?;
    let metadata = found.path().symlink_metadata().map_err(|error| (found.path().to_owned(), error))?;
    Ok((found, metadata))
}

/// What programs leave beside people's files: dot files, Office's lock files, macOS's resource forks.
fn is_clutter(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX"
}

/// Maildir++ keeps its folders under names such as `.Sent`.
fn is_maildir(found: &DirEntry) -> bool {
    found.file_type().is_dir() && found.path().join("cur").is_dir()
}

fn stamp(metadata: &Metadata) -> String {
    // A program may put the modification time back after an edit, but not the time of the change.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = (0, 0);
    let modified = metadata.modified().map(DateTime::<Utc>::from).unwrap_or_default();
    format!("{} {} {} {}", metadata.len(), modified.to_rfc3339(), changed.0, changed.1)
}
