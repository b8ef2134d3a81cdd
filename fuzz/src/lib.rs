//! What the targets share: the form of an input, and a store to try things on.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use stemma_graph::{Draft, Error, NewPrincipal, Reader, Store, System};
use zip::write::SimpleFileOptions;

/// Starts the line that names each part of an input.
const SEPARATOR: &[u8] = b"\n==> ";
const MOST_PARTS: usize = 12;

/// The named parts of an input. What comes before the first name is a comment.
pub fn parts(input: &[u8]) -> Vec<(&str, &[u8])> {
    let starts = (0..input.len()).filter(|&at| input[at..].starts_with(SEPARATOR));
    let bounds: Vec<usize> = starts.take(MOST_PARTS).chain([input.len()]).collect();
    let named = bounds.windows(2).filter_map(|pair| {
        let part = &input[pair[0] + SEPARATOR.len()..pair[1]];
        let (name, content) = part.split_at(part.iter().position(|&byte| byte == b'\n')?);
        Some((str::from_utf8(name).ok()?, &content[1..]))
    });
    named.collect()
}

/// Where this process keeps its files. A fuzzer never returns, so `run` removes it.
static SCRATCH: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());

/// A folder that holds the parts as files. A part named `ARCHIVE!MEMBER` goes into a zip file, so that what is
/// mutated is a document's XML and not its checksums.
pub fn folder_of(input: &[u8]) -> PathBuf {
    let folder = SCRATCH.join("files");
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir(&folder).unwrap();
    let (mut archive, mut archive_name) = (zip::ZipWriter::new(Cursor::new(Vec::new())), None);
    for (name, content) in parts(input) {
        let Some((name, member)) = name.split_once('!') else {
            write(&folder, name, content);
            continue;
        };
        if archive.start_file(member, SimpleFileOptions::default()).is_ok() {
            archive.write_all(content).unwrap();
            archive_name.get_or_insert(name);
        }
    }
    if let Some(name) = archive_name {
        write(&folder, name, &archive.finish().unwrap().into_inner());
    }
    folder
}

/// Passes over a name that leads out of the folder, or that the file system refuses.
fn write(folder: &Path, name: &str, content: &[u8]) {
    let path = folder.join(name);
    if !name.is_empty() && Path::new(name).components().all(|it| matches!(it, std::path::Component::Normal(_))) {
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, content)).ok();
    }
}

pub const ANA: &str = "user:ana";

static STORE: LazyLock<(Arc<Store>, System)> = LazyLock::new(|| {
    let (store, system) = stemma_knowledge::open(&SCRATCH.join("store")).unwrap();
    store.write(|draft| draft.put_principals(&[NewPrincipal::new(ANA)])).unwrap();
    (store, system)
});

/// Runs `trial` on a draft that is then dropped, so that no input depends on an earlier one.
pub fn on_draft(mut trial: impl FnMut(&mut Draft<'_>, &System, &Reader) -> stemma_graph::Result<()>) {
    let (store, system) = &*STORE;
    let refusal = store.write::<(), Error>(|draft| {
        let reader = Reader::alone(system, draft.directory(), ANA)?;
        trial(draft, system, &reader).and(Err(Error::Conflict("the trial is over".into())))
    });
    assert!(!matches!(refusal, Err(Error::Ledger(_) | Error::Storage(_))), "{refusal:?}");
}
