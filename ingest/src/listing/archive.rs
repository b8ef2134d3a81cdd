//! The entries of a zip archive.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::rc::Rc;

use chrono::NaiveDate;
use unicode_normalization::UnicodeNormalization;
use zip::ZipArchive;

use super::{Content, Entry, is_clutter, join};
use crate::report::{Report, Verdict};
use crate::{Fault, limits};

pub(super) type Archive = Rc<RefCell<ZipArchive<Reopened>>>;

pub(super) fn list(prefix: &str, path: &Path, size: u64, report: &mut Report) -> Result<Vec<Entry>, Fault> {
    let shared = Rc::new(RefCell::new(ZipArchive::new(Reopened::at(path))?));
    let archive = shared.borrow();
    let (mut entries, mut expanded) = (Vec::new(), 0_u64);
    for index in 0..archive.len() {
        let file = archive.by_index_data(index)?;
        // Many programs write UTF-8 names without the flag that says so.
        let name = std::str::from_utf8(file.name_raw()).map_or_else(|_| file.name(), |name| Ok(name.into()))?;
        let name: String = name.replace('\\', "/").nfc().collect();
        let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let path = join(prefix, &parts.join("/"));
        if name.starts_with('/') || parts.contains(&"..") || name.get(1..3) == Some(":/") {
            report.note(Verdict::Failed, &join(prefix, &name), "its path leads out of the archive");
        } else if file.is_symlink() {
            report.note(Verdict::NotRead, &path, "a link or special file");
        } else if name.ends_with('/') {
        } else if is_hidden_within(&parts) {
            report.skip("hidden files and folders");
        } else {
            expanded = expanded.saturating_add(file.size());
            let modified = file.last_modified().and_then(|at| {
                let day = NaiveDate::from_ymd_opt(at.year().into(), at.month().into(), at.day().into())?;
                Some(day.and_hms_opt(at.hour().into(), at.minute().into(), at.second().into())?.and_utc())
            });
            let (size, content) = (file.size(), Content::Archived(shared.clone(), index));
            let stamp = format!("{size} {}", file.crc32());
            entries.push(Entry { path, size, modified: modified.unwrap_or_default(), stamp, content });
        }
    }
    if expanded > limits::ARCHIVE_ALLOWANCE.max(size.saturating_mul(limits::ARCHIVE_RATIO)) {
        let ratio = limits::ARCHIVE_RATIO;
        return Err(Fault::malformed(format!("the archive expands to more than {ratio} times its size")));
    }
    Ok(entries)
}

fn is_hidden_within(parts: &[&str]) -> bool {
    let is_maildir = |at: usize| parts[at].starts_with('.') && matches!(parts.get(at + 1), Some(&("cur" | "new")));
    (0..parts.len()).any(|at| is_clutter(parts[at]) && !is_maildir(at))
}

/// Fails when it reaches its limit, where `Take` would end quietly.
pub(super) struct Bounded<R>(pub io::Take<R>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if self.0.limit() == 0 { Err(io::Error::other("it is larger than its archive declares")) } else { Ok(count) }
    }
}

thread_local! {
    /// The one archive that is open: a folder may hold more of them than a process may have files.
    static OPEN: RefCell<Option<(Rc<Path>, BufReader<File>)>> = const { RefCell::new(None) };
}

/// A file that is opened whenever it is next in use.
pub(super) struct Reopened {
    path: Rc<Path>,
    position: u64,
}

impl Reopened {
    fn at(path: &Path) -> Self {
        Self { path: path.into(), position: 0 }
    }

    fn with<T>(&self, act: impl FnOnce(&mut BufReader<File>) -> io::Result<T>) -> io::Result<T> {
        OPEN.with_borrow_mut(|open| match open {
            Some((path, file)) if Rc::ptr_eq(path, &self.path) => act(file),
            _ => {
                let mut file = BufReader::new(File::open(&self.path)?);
                io::Seek::seek(&mut file, io::SeekFrom::Start(self.position))?;
                act(&mut open.insert((self.path.clone(), file)).1)
            }
        })
    }
}

impl Read for Reopened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(|file| file.read(buffer)).inspect(|&count| self.position += count as u64)
    }
}

impl io::Seek for Reopened {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.with(|file| file.seek(to)).inspect(|&position| self.position = position)
    }
}
