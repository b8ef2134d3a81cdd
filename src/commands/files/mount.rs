//! The file view through FUSE. Neither it nor the kernel keeps content: every open asks the store again.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use fuser::{
    Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation, INodeNo, LockOwner, MountOption,
    OpenFlags, ReplyAttr, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen, Request,
};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stemma_api::http::Problem;
use stemma_service::Who;
use stemma_service::files::{FileQuery, FolderListing, FolderQuery, ViewFile};

use crate::client::Route;
use crate::commands::agents::shared::SharedStore;
use crate::commands::serve::stop_signal;
use crate::session::Session;

/// How long the kernel may remember a name or a size.
const FRESH_FOR: Duration = Duration::ZERO;

/// A path that some listing has had. That does not say that it is still there.
#[derive(Clone)]
struct Inode {
    path: String,
    kind: FileType,
    id: Option<String>,
    size: u64,
}

/// What a file or folder held when it was opened.
enum Opened {
    File(String),
    Folder(Vec<(INodeNo, FileType, String)>),
}

#[derive(Default)]
struct Table {
    /// Each at its number less one.
    inodes: Vec<Inode>,
    numbers: HashMap<String, INodeNo>,
    opened: HashMap<u64, Opened>,
    last_handle: u64,
}

struct Mounted {
    store: Arc<SharedStore>,
    who: Who,
    owner: (u32, u32),
    table: Mutex<Table>,
}

fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

impl Mounted {
    fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T, Errno> {
        let answer = self.store.with(|client| client.get(Route::new(path).with(&self.who)?.with(query)?));
        answer.map_err(|error| match error.downcast_ref::<Problem>().map(|problem| problem.status) {
            Some(404) => Errno::ENOENT,
            Some(401 | 403) => Errno::EACCES,
            _ => {
                tracing::warn!("the view cannot be read: {error}");
                Errno::EIO
            }
        })
    }

    fn inode(&self, number: INodeNo) -> Result<Inode, Errno> {
        self.table.lock().inodes.get((number.0 as usize).wrapping_sub(1)).cloned().ok_or(Errno::ENOENT)
    }

    fn list(&self, folder: INodeNo) -> Result<Vec<(INodeNo, FileType, String)>, Errno> {
        let path = self.inode(folder)?.path;
        let FolderListing { entries } = self.get("/v1/files", &FolderQuery { folder: Some(path.clone()) })?;
        let Table { inodes, numbers, .. } = &mut *self.table.lock();
        let numbered = entries.into_iter().map(|entry| {
            let kind = if entry.is_folder { FileType::Directory } else { FileType::RegularFile };
            let number = numbers.entry(child(&path, &entry.name)).or_insert_with_key(|path| {
                inodes.push(Inode { path: path.clone(), kind, id: entry.id, size: 0 });
                INodeNo(inodes.len() as u64)
            });
            (*number, kind, entry.name)
        });
        Ok([".", ".."].map(|name| (folder, FileType::Directory, name.into())).into_iter().chain(numbered).collect())
    }

    fn fetch(&self, number: INodeNo, size_only: bool) -> Result<String, Errno> {
        let Inode { path, id, .. } = self.inode(number)?;
        let file: ViewFile = self.get("/v1/files/content", &FileQuery { path, id, size_only: Some(size_only) })?;
        self.table.lock().inodes[number.0 as usize - 1].size = file.size as u64;
        Ok(file.text)
    }

    fn find(&self, folder: INodeNo, name: &OsStr) -> Result<FileAttr, Errno> {
        // Tools probe each folder for `.gitignore` and the like, and no file of the view starts with a dot.
        let name = name.to_str().filter(|name| !name.starts_with('.')).ok_or(Errno::ENOENT)?;
        let path = child(&self.inode(folder)?.path, name);
        let known = || self.table.lock().numbers.get(&path).copied();
        if known().is_none() {
            self.list(folder)?;
        }
        let number = known().ok_or(Errno::ENOENT)?;
        if self.inode(number)?.kind == FileType::RegularFile {
            self.fetch(number, true)?;
        }
        self.attributes(number)
    }

    fn attributes(&self, ino: INodeNo) -> Result<FileAttr, Errno> {
        // Anything may have just changed, so a tool that caches by time must read it again.
        let (Inode { kind, size, .. }, now) = (self.inode(ino)?, SystemTime::now());
        Ok(FileAttr {
            ino,
            size,
            blocks: size.div_ceil(512),
            atime: now,
            mtime: now,
            ctime: now,
            crtime: now,
            kind,
            perm: if kind == FileType::Directory { 0o500 } else { 0o400 },
            nlink: 1,
            uid: self.owner.0,
            gid: self.owner.1,
            rdev: 0,
            blksize: 1 << 16,
            flags: 0,
        })
    }

    fn hold(&self, opened: Result<Opened, Errno>, flags: FopenFlags, reply: ReplyOpen) {
        let Table { opened: held, last_handle, .. } = &mut *self.table.lock();
        match opened {
            Ok(opened) => {
                *last_handle += 1;
                held.insert(*last_handle, opened);
                reply.opened(FileHandle(*last_handle), flags);
            }
            Err(error) => reply.error(error),
        }
    }
}

impl Filesystem for Mounted {
    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        match self.find(parent, name) {
            Ok(attributes) => reply.entry(&FRESH_FOR, &attributes, Generation(0)),
            Err(error) => reply.error(error),
        }
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        match self.attributes(ino) {
            Ok(attributes) => reply.attr(&FRESH_FOR, &attributes),
            Err(error) => reply.error(error),
        }
    }

    fn open(&self, _: &Request, ino: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        self.hold(self.fetch(ino, false).map(Opened::File), FopenFlags::FOPEN_DIRECT_IO, reply);
    }

    fn opendir(&self, _: &Request, ino: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        self.hold(self.list(ino).map(Opened::Folder), FopenFlags::empty(), reply);
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let table = self.table.lock();
        let Some(Opened::File(text)) = table.opened.get(&handle.0) else { return reply.error(Errno::EBADF) };
        let rest = text.as_bytes().get(offset as usize..).unwrap_or_default();
        reply.data(&rest[..rest.len().min(size as usize)]);
    }

    fn readdir(&self, _: &Request, _: INodeNo, handle: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let table = self.table.lock();
        let Some(Opened::Folder(entries)) = table.opened.get(&handle.0) else { return reply.error(Errno::EBADF) };
        for ((ino, kind, name), next) in entries.iter().skip(offset as usize).zip(offset + 1..) {
            if reply.add(*ino, next, *kind, name) {
                break;
            }
        }
        reply.ok();
    }

    fn release(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        self.table.lock().opened.remove(&handle.0);
        reply.ok();
    }

    fn releasedir(&self, _: &Request, _: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.table.lock().opened.remove(&handle.0);
        reply.ok();
    }
}

/// Serves until the folder is unmounted or the process is told to stop.
pub fn serve(session: &Session, who: Who, folder: &Path) -> Result<()> {
    // A wrong folder or reader is told here, in words, and not later as an error number.
    session.client()?.get::<FolderListing>(Route::new("/v1/files").with(&who)?)?;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let (store, metadata) = (Arc::new(SharedStore::new(session)), folder.metadata()?);
    let root = Inode { path: String::new(), kind: FileType::Directory, id: None, size: 0 };
    let table = Mutex::new(Table { inodes: vec![root], ..Table::default() });
    let mounted = Mounted { store: store.clone(), who, owner: (metadata.uid(), metadata.gid()), table };

    let mut config = fuser::Config::default();
    config.mount_options = vec![MountOption::RO, MountOption::NoExec, MountOption::FSName("stemma".into())];
    let unmountable = || format!("cannot mount {}; without FUSE, use `stemma files snapshot`", folder.display());
    let mut mount = fuser::Session::new(mounted, folder, &config).with_context(unmountable)?;
    let (mut unmounter, runtime) = (mount.unmount_callable(), tokio::runtime::Runtime::new()?);
    let serving = runtime.spawn_blocking(|| mount.run());
    tracing::info!("mounted {}; stop with Ctrl-C", folder.display());
    let ended = runtime.block_on(async {
        tokio::select! {
            served = serving => served?,
            _ = stop_signal() => unmounter.unmount(),
        }
    });
    runtime.shutdown_background();
    store.close();
    Ok(ended?)
}
