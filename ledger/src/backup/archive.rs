//! A whole store in one zip file: its ledger entries, with their chain, and its receipts.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::stored::{Convert, Receipt};
use crate::{Chain, Content, Entry, Error, FORMAT, Hash, Ledger, Result, format_1, receipts, walk};

const HEADER: &str = "store.json";
const ENTRIES: &str = "entries.jsonl";
/// The entries' contents end to end.
const CONTENTS: &str = "contents.bin";
const RECEIPTS: &str = "receipts.jsonl";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ArchiveForm)]
pub enum Form {
    /// Contents as the ledger stores them, which is smaller and quicker.
    #[default]
    Backup,
    /// Every change is also spelled out in JSON, for other programs to read.
    Export,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    /// The store format.
    pub format: u32,
    pub form: Form,
    /// Tells the store from all others.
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
    /// The length of the content.
    bytes: Option<u64>,
    /// An export of format 1 has no contents: it has this, and `changes` from which the rest is encoded again.
    #[serde(skip_serializing_if = "Option::is_none")]
    salt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct OldReceiptLine {
    number: u64,
    #[serde(flatten)]
    receipt: format_1::Receipt,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("this is not a sound backup or export: {cause}"))
}

fn spelled(entry: &Entry) -> Result<Box<RawValue>> {
    Ok(to_raw_value(&entry.changes()?).map_err(io::Error::from)?)
}

impl EntryLine {
    fn of(entry: &Entry, form: Form) -> Result<Self> {
        Ok(Self {
            revision: entry.revision,
            at: entry.time(),
            commitment: hex::encode(entry.commitment),
            restatements: hex::encode(&entry.restatements),
            hash: hex::encode(entry.hash),
            bytes: Some(entry.content.0.len() as u64),
            salt: None,
            changes: (form == Form::Export).then(|| spelled(entry)).transpose()?,
        })
    }

    fn entry(self, contents: &mut impl Read) -> Result<Entry> {
        let hash = |text: &str| <Hash as hex::FromHex>::from_hex(text).map_err(damaged);
        let mut content = Vec::new();
        contents.take(self.bytes.unwrap_or(0)).read_to_end(&mut content).map_err(damaged)?;
        if let Some((salt, changes)) = self.salt.as_ref().zip(self.changes.as_ref()) {
            let encoded = format_1::content(hex::decode(salt).map_err(damaged)?, changes.get());
            content =
                encoded.ok_or_else(|| damaged(format_args!("at revision {}, a change is malformed", self.revision)))?;
        }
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

/// Writes the store up to the revision that `header` names. No erasure may purge the ledger meanwhile.
pub fn write(ledger: &dyn Ledger, header: &Header, file: impl Write + Seek) -> Result<()> {
    let mut zip = ZipWriter::new(file);
    let mut member = |name: &str, fill: &mut dyn FnMut(&mut dyn Write) -> Result<()>| {
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(3));
        zip.start_file(name, options).map_err(io::Error::from)?;
        let mut buffer = BufWriter::new(&mut zip);
        fill(&mut buffer)?;
        Ok::<_, Error>(buffer.flush()?)
    };
    let &Header { revision, form, .. } = header;
    let entries = |visit: &mut dyn FnMut(Entry) -> Result<()>| {
        walk(ledger, 0, |entry| if entry.revision <= revision { visit(entry) } else { Ok(()) })
    };
    member(HEADER, &mut |out| write_line(out, header))?;
    member(ENTRIES, &mut |out| entries(&mut |entry| write_line(out, &EntryLine::of(&entry, form)?)))?;
    member(CONTENTS, &mut |out| entries(&mut |entry| Ok(out.write_all(&entry.content.0)?)))?;
    member(RECEIPTS, &mut |out| {
        receipts::walk(ledger, |receipt| match receipt.revision <= revision {
            true => write_line(out, &receipt),
            false => Ok(()),
        })
    })?;
    Ok(zip.finish().map_err(io::Error::from)?.flush()?)
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}

fn lines(member: impl Read) -> impl Iterator<Item = Result<String>> {
    BufReader::new(member).lines().map(|line| line.map_err(damaged))
}

fn receipt(line: &str, format: u32) -> Result<Receipt> {
    if format > 1 {
        return serde_json::from_str(line).map_err(|error| match error.to_string().starts_with("unknown ") {
            true => Error::NewerRecord("a receipt of this archive".into()),
            false => damaged(error),
        });
    }
    let OldReceiptLine { number, receipt } = serde_json::from_str(line).map_err(damaged)?;
    Ok(Receipt { number, ..receipt.convert() })
}

/// An export that was edited must not restore as if it had not been.
fn check_spelling(entry: &Entry, claimed: &RawValue) -> Result<()> {
    let tree = |json: &RawValue| serde_json::from_str::<serde_json::Value>(json.get()).ok();
    let actual = spelled(entry)?;
    let is_same = actual.get() == claimed.get() || tree(&actual).is_some_and(|actual| Some(actual) == tree(claimed));
    if is_same { Ok(()) } else { Err(entry.damaged("its changes are not those of its content")) }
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
    let mut contents: Box<dyn Read> = match (header.format, header.form) {
        (1, Form::Export) => Box::new(io::empty()),
        _ => Box::new(beside.by_name(CONTENTS).map_err(damaged)?),
    };
    let unchained = |error| match error {
        Error::Corrupt { revision, reason } => damaged(format_args!("at revision {revision}, {reason}")),
        other => other,
    };
    let mut chain = Chain::default();
    for line in lines(zip.by_name(ENTRIES).map_err(damaged)?) {
        let line: EntryLine = serde_json::from_str(&line?).map_err(damaged)?;
        let claimed = line.changes.clone().filter(|_| line.salt.is_none());
        let entry = line.entry(&mut contents)?;
        chain.check(&entry).map_err(unchained)?;
        claimed.map(|claimed| check_spelling(&entry, &claimed)).transpose().map_err(unchained)?;
        each_entry(entry);
    }
    if chain.finish().map_err(unchained)?.0 != header.revision {
        return Err(damaged("entries are missing from its end"));
    }
    for line in lines(zip.by_name(RECEIPTS).map_err(damaged)?) {
        each_receipt(receipt(&line?, header.format)?);
    }
    Ok(header)
}
