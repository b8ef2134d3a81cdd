//! One reader's memory as files, and writing a document back.

mod write_back;

use stemma_graph::{Result, View};
use stemma_runs::Party;
use stemma_sandbox::FileView;
pub use stemma_sandbox::{FileQuery, FileSnapshot, FolderEntry, FolderListing, FolderQuery, ViewFile};
pub use write_back::{DocumentEdit, EditConflict, MergedDocument};

use crate::{Call, Service};

impl Service {
    pub fn folder(&self, call: &Call, query: &FolderQuery) -> Result<FolderListing> {
        self.read_files(call, "files", |files| files.folder(query))
    }

    pub fn file(&self, call: &Call, query: FileQuery) -> Result<ViewFile> {
        self.read_files(call, "file", |files| files.file(query))
    }

    /// Every file of a folder at one moment, on one receipt.
    pub fn file_snapshot(&self, call: &Call, query: &FolderQuery) -> Result<FileSnapshot> {
        self.read_files(call, "file_snapshot", |files| files.snapshot(query))
    }

    fn read_files<T>(&self, call: &Call, name: &'static str, read: impl FnOnce(FileView) -> Result<T>) -> Result<T> {
        self.read(call, name, |view: &View| {
            let instructions = &|agent| {
                let in_force = self.instructions_in_force(view.snapshot(), &Party::of(agent, view.directory()))?;
                Ok(in_force.into_iter().map(|(_, instruction)| instruction).collect())
            };
            read(FileView { view, instructions })
        })
    }
}
pub use stemma_sandbox::EditedDocument;
