//! A whole store in one zip file: its ledger entries, with their chain, and its receipts.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::{self, Chain, Content, Entry, FORMAT, Ledger, ReceiptScan};
use stemma_graph::receipt::Receipt;
use stemma_graph::{Change, Error, Result, Snapshot};
use utoipa::ToSchema;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const HEADER: &str = "store.json";
const ENTRIES: &str = "entries.jsonl";
/// In a backup, the entries' contents end to end.
const CONTENTS: &str = "contents.bin";
const RECEIPTS: &str = "receipts.jsonl";
const RECEIPTS_AT_ONCE: usize = 10_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ArchiveForm)]
pub enum Form {
    /// Contents as the ledger stores them, which is smaller and quicker.
    #[default]
    Backup,
    /// Every change spelled out in JSON, for other programs to read.
    Export,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    /// The store format.
    pub format: u32,
    pub form: Form,
    /// As [`Snapshot::identity`].
    pub store: String,
    pub revision: u64,
    /// When that revision was written.
    pub at: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
struct EntryLine {
    revision: u64,
    at: DateTime<Utc>,
    commitment: String,
    restatements: String,
    hash: String,
    /// Of the content, in a backup.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    /// In an export, this and `changes` are the content.
    #[serde(skip_serializing_if = "Option::is_none")]
    salt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<Change>>,
}

#[derive(Serialize, Deserialize)]
struct ReceiptLine {
    number: u64,
    #[serde(flatten)]
    receipt: Receipt,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("this is not a sound backup or export: {cause}"))
}

fn encode(changes: &[Change], salt: Vec<u8>) -> Result<Vec<u8>> {
    changes.iter().try_fold(salt, |bytes, change| postcard::to_extend(change, bytes)).map_err(damaged)
}

impl EntryLine {
    fn of(entry: &Entry, form: Form) -> Result<Self> {
        let (content, changes) = (&entry.content.0, (form == Form::Export).then(|| entry.changes()).transpose()?);
        let unsalted = changes.as_deref().map(|changes| encode(changes, Vec::new())).transpose()?;
        Ok(Self {
            revision: entry.revision,
            at: entry.time(),
            commitment: hex::encode(entry.commitment),
            restatements: hex::encode(&entry.restatements),
            hash: hex::encode(entry.hash),
            bytes: (form == Form::Backup).then_some(content.len() as u64),
            salt: unsalted.map(|unsalted| hex::encode(&content[..content.len().saturating_sub(unsalted.len())])),
            changes,
        })
    }

    fn entry(self, contents: &mut impl Read) -> Result<Entry> {
        let hash = |text: &str| <ledger::Hash as hex::FromHex>::from_hex(text).map_err(damaged);
        let salt = hex::decode(self.salt.unwrap_or_default()).map_err(damaged)?;
        let mut content = encode(&self.changes.unwrap_or_default(), salt)?;
        contents.take(self.bytes.unwrap_or(0)).read_to_end(&mut content).map_err(damaged)?;
        Ok(Entry {
            revision: self.revision,
            at: self.at.timestamp_micros(),
            commitment: hash(&self.commitment)?,
            restatements: hex::decode(self.restatements).map_err(damaged)?,
            hash: hash(&self.hash)?,
            content: Content(content),
        })
    }
}

/// Calls `visit` with every receipt, in order.
pub fn walk_receipts(ledger: &dyn Ledger, mut visit: impl FnMut(Receipt) -> Result<()>) -> Result<()> {
    let mut after = 0;
    loop {
        let page = ledger.receipts(ReceiptScan::All, after, RECEIPTS_AT_ONCE)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.number;
        page.into_iter().try_for_each(&mut visit)?;
    }
}

/// Writes the store as of `snapshot`. No erasure may purge the ledger meanwhile.
pub fn write(ledger: &dyn Ledger, snapshot: &Snapshot, form: Form, file: impl Write + Seek) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    let mut member = |name: &str, fill: &mut dyn FnMut(&mut dyn Write) -> Result<()>| {
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(3));
        zip.start_file(name, options).map_err(io::Error::from)?;
        let mut buffer = BufWriter::new(&mut zip);
        fill(&mut buffer)?;
        Ok::<_, Error>(buffer.flush()?)
    };
    let revision = snapshot.revision();
    let entries = |visit: &mut dyn FnMut(Entry) -> Result<()>| {
        ledger::walk(ledger, 0, |entry| if entry.revision <= revision { visit(entry) } else { Ok(()) })
    };
    let header = Header { format: FORMAT, form, store: snapshot.identity(), revision, at: snapshot.time() };
    member(HEADER, &mut |out| write_line(out, &header))?;
    member(ENTRIES, &mut |out| entries(&mut |entry| write_line(out, &EntryLine::of(&entry, form)?)))?;
    if form == Form::Backup {
        member(CONTENTS, &mut |out| entries(&mut |entry| Ok(out.write_all(&entry.content.0)?)))?;
    }
    member(RECEIPTS, &mut |out| {
        walk_receipts(ledger, |receipt| match receipt.revision <= revision {
            true => write_line(out, &ReceiptLine { number: receipt.number, receipt }),
            false => Ok(()),
        })
    })?;
    Ok(zip.finish().map_err(io::Error::from)?.flush()?)
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}

fn read_lines<T: DeserializeOwned>(member: impl Read) -> impl Iterator<Item = Result<T>> {
    BufReader::new(member).lines().map(|line| serde_json::from_str(&line.map_err(damaged)?).map_err(damaged))
}

/// Reads an archive, and fails unless all of it is sound: only then may what the visitors were given be used.
pub fn read<R: Read + Seek>(
    open: impl Fn() -> io::Result<R>,
    mut each_entry: impl FnMut(Entry),
    mut each_receipt: impl FnMut(Receipt),
) -> Result<Header> {
    // Two members are read side by side.
    let (mut zip, mut beside) =
        (ZipArchive::new(open()?).map_err(damaged)?, ZipArchive::new(open()?).map_err(damaged)?);
    let header: Header = serde_json::from_reader(zip.by_name(HEADER).map_err(damaged)?).map_err(damaged)?;
    if header.format > FORMAT {
        return Err(Error::NewerFormat { found: header.format, known: FORMAT });
    }
    let mut contents: Box<dyn Read> = match header.form {
        Form::Backup => Box::new(beside.by_name(CONTENTS).map_err(damaged)?),
        Form::Export => Box::new(io::empty()),
    };
    let unchained = |error| match error {
        Error::Corrupt { revision, reason } => damaged(format_args!("at revision {revision}, {reason}")),
        other => other,
    };
    let mut chain = Chain::default();
    for line in read_lines::<EntryLine>(zip.by_name(ENTRIES).map_err(damaged)?) {
        let entry = line?.entry(&mut contents)?;
        chain.check(&entry).map_err(unchained)?;
        each_entry(entry);
    }
    if chain.finish().map_err(unchained)?.0 != header.revision {
        return Err(damaged("entries are missing from its end"));
    }
    for line in read_lines(zip.by_name(RECEIPTS).map_err(damaged)?) {
        let ReceiptLine { number, receipt } = line?;
        each_receipt(Receipt { number, ..receipt });
    }
    Ok(header)
}
