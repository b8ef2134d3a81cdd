//! The file view: a snapshot, a mount, and writing a document back.

#[cfg(target_os = "linux")]
mod mount;

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde_json::json;
use stemma_api::http::Problem;
use stemma_service::Who;
use stemma_service::files::{
    DocumentEdit, EditConflict, EditedDocument, FileSnapshot, FolderQuery, MergedDocument, ViewFile,
};

use crate::client::Route;
use crate::output::count;
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Give a sandbox what one reader may see, as Markdown and CSV files
    #[command(subcommand)]
    Files(Files),
}

#[derive(Subcommand)]
pub enum Files {
    /// Write the view into a new folder. It is a copy, which no later revocation reaches
    Snapshot {
        folder: PathBuf,
        /// Only this part of the view, such as `documents` or `entities/supplier`
        #[arg(long, value_name = "FOLDER")]
        only: Option<String>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Mount the view, live and read-only, until this command is stopped
    #[cfg(target_os = "linux")]
    Mount {
        folder: PathBuf,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Merge an edited document into the store, and bring the file up to date
    WriteBack {
        file: PathBuf,
        #[command(flatten)]
        reader: ReaderOptions,
    },
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Files(command) = self;
        match command {
            Files::Snapshot { folder, only, reader } => snapshot(session, &session.who(&reader), &folder, only),
            #[cfg(target_os = "linux")]
            Files::Mount { folder, reader } => mount::serve(session, session.who(&reader), &folder),
            Files::WriteBack { file, reader } => write_back(session, &session.who(&reader), &file)
                .with_context(|| format!("{} was not written back", file.display())),
        }
    }
}

/// The folder in which something can be made and then renamed to `path`.
fn beside(path: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(path)?.parent().context("that is the root folder")?.into())
}

fn snapshot(session: &Session, who: &Who, folder: &Path, only: Option<String>) -> Result<()> {
    let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} is not an empty folder; a snapshot overwrites nothing", folder.display());
    let route = Route::new("/v1/files/snapshot").with(who)?.with(&FolderQuery { folder: only })?;
    let FileSnapshot { files } = session.client()?.get(route)?;
    let write = || {
        // It holds what one reader may see, so it is for this user alone until they hand it on.
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        // The folder itself may be a sandbox's mount point, which cannot be replaced.
        let partial = tempfile::tempdir_in(folder)?;
        files.iter().try_for_each(|file| write_file(partial.path(), file))?;
        for entry in partial.path().read_dir()?.collect::<Result<Vec<_>, _>>()? {
            std::fs::rename(entry.path(), folder.join(entry.file_name()))?;
        }
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", folder.display()))?;
    let done = json!({ "folder": folder.to_string_lossy(), "files": files.len() });
    session.print(&done, |_| format!("Wrote {} to {}.", count(files.len(), "file", "files"), folder.display()))
}

fn write_file(folder: &Path, file: &ViewFile) -> Result<()> {
    let is_inside = Path::new(&file.path).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_inside, "the server named a file outside the folder");
    let path = folder.join(&file.path);
    std::fs::create_dir_all(beside(&path)?)?;
    let mut written = std::fs::File::create_new(path)?;
    written.write_all(file.text.as_bytes())?;
    if !file.path.starts_with("documents/") {
        let mut permissions = written.metadata()?.permissions();
        permissions.set_readonly(true);
        written.set_permissions(permissions)?;
    }
    Ok(())
}

fn write_back(session: &Session, who: &Who, file: &Path) -> Result<()> {
    let content = std::fs::read_to_string(file)?;
    let document = EditedDocument::parse(&content)?;
    // Made first: a file that cannot be brought up to date would be merged from a stale base the next time.
    let mut renewed = tempfile::NamedTempFile::new_in(beside(file)?)?;
    let edit = DocumentEdit { text: document.text.into(), base_version: document.version, run: None };
    let route = Route::new("/v1/sources").join(&document.source).join("edits").with(who)?;
    let merged: MergedDocument = session.client()?.post(route, &edit).map_err(explain_clash)?;
    renewed.write_all(document.at(merged.version, &merged.text).as_bytes())?;
    renewed.as_file().set_permissions(file.metadata()?.permissions())?;
    renewed.persist(file)?;
    session.print(&merged, |merged| format!("{} is now at version {}.", merged.id, merged.version))
}

fn explain_clash(error: anyhow::Error) -> anyhow::Error {
    let current = error.downcast_ref::<Problem>().and_then(|problem| problem.current.clone());
    let Some(conflict) = current.and_then(|current| serde_json::from_value::<EditConflict>(*current).ok()) else {
        return error;
    };
    let clashes =
        conflict.clashes.iter().map(|clash| format!("\n--- yours\n{}\n--- current\n{}\n", clash.yours, clash.current));
    let advice = "Take a new snapshot, and make these changes there.";
    anyhow::anyhow!("{error}\n{}\n{advice}", clashes.collect::<String>())
}
