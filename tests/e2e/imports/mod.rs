//! Imports through the binary. All people and messages here are fiction.

mod files;
mod folders;
mod lines;
mod mail;
mod model;
mod slack;
mod teams;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::harness::*;

const ALL: [&str; 2] = ["--readers", "everyone"];

/// A server with the usual organization, and a folder to import into it.
struct Importer {
    server: Server,
    folder: PathBuf,
}

impl std::ops::Deref for Importer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Importer {
    fn new(folder: &str) -> Self {
        let server = Server::organization();
        let person = |name: &str| json!({ "id": format!("user:{name}"), "aliases": [format!("{name}@example.org")] });
        server.principals(["ana", "bo", "li"].map(person).into());
        let folder = server.home.path().join(folder);
        std::fs::create_dir_all(&folder).unwrap();
        Self { server, folder }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    fn json(&self, name: &str, content: Value) -> PathBuf {
        self.write(name, content.to_string())
    }

    /// Writes rules beside the folder, and returns their path.
    fn rules(&self, rules: &str) -> String {
        self.write("../rules.toml", rules).display().to_string()
    }

    fn rename(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.folder.join(to).parent().unwrap()).unwrap();
        std::fs::rename(self.folder.join(from), self.folder.join(to)).unwrap();
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.folder.join(name)).unwrap();
    }

    /// Imports something in the folder, and returns whether that succeeded, and its report or else its error.
    fn try_import(&self, name: &str, options: &[&str]) -> (bool, Value) {
        let output = command(&self.data())
            .arg("import")
            .arg(self.folder.join(name))
            .arg("--json")
            .args(options)
            .output()
            .unwrap();
        let error = |_| String::from_utf8_lossy(&output.stderr).into();
        (output.status.success(), serde_json::from_slice(&output.stdout).unwrap_or_else(error))
    }

    #[track_caller]
    fn import(&self, name: &str, options: &[&str]) -> Value {
        let (succeeded, report) = self.try_import(name, options);
        assert!(succeeded, "{report}");
        report
    }

    #[track_caller]
    fn refused(&self, name: &str, options: &[&str]) -> Value {
        let (succeeded, report) = self.try_import(name, options);
        assert!(!succeeded, "{report}");
        report
    }

    #[track_caller]
    fn source(&self, reader: &str, id: &str) -> Value {
        self.get(&format!("/v1/sources/{}?{reader}", encoded(id)))
    }

    /// Which of Ana, Bo and Li see a source.
    fn audience(&self, id: &str) -> Vec<&'static str> {
        ["ana", "bo", "li"].into_iter().filter(|name| self.sees(&format!("asker=user:{name}"), id)).collect()
    }

    fn principal(&self, name: &str) -> Value {
        self.get(&format!("/v1/principals/{}", encoded(name)))
    }
}

/// How many sources a run created, updated or deleted.
fn changes(report: &Value) -> u64 {
    ["created", "updated", "deleted"].iter().map(|outcome| report["sources"][outcome].as_u64().unwrap()).sum()
}

/// The paths in a report under one verdict.
fn noted<'a>(report: &'a Value, verdict: &str) -> Vec<&'a str> {
    let notices = report["notices"][verdict]["first"].as_array().into_iter().flatten();
    notices.map(|notice| notice["path"].as_str().unwrap()).collect()
}

fn zip(files: &[(&str, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn backdate(path: &Path, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 86_400);
    std::fs::File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}
