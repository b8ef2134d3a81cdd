//! The ledger in one SQLite file, for one process at a time.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params};

use crate::stored::{NodeId, Receipt};
use crate::{Append, Content, Entry, FORMAT, Lease, Ledger, ReceiptScan, folder, private_file};
use crate::{Error, Result};

/// "STMA", by which SQLite's tools can tell whose file this is.
const APPLICATION_ID: u32 = 0x5354_4D41;

const SCHEMA: &str = "
    CREATE TABLE entries (revision INTEGER PRIMARY KEY, at INTEGER NOT NULL, commitment BLOB NOT NULL,
                          restatements BLOB NOT NULL, hash BLOB NOT NULL, content BLOB NOT NULL) STRICT;
    CREATE TABLE receipts (number INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, body BLOB NOT NULL) STRICT;
    CREATE INDEX receipts_of_run ON receipts (run) WHERE run IS NOT NULL;
    CREATE TABLE shown (node INTEGER, receipt INTEGER, PRIMARY KEY (node, receipt)) STRICT, WITHOUT ROWID;";

pub struct Sqlite {
    // Closed in this order: the last connection checkpoints the journal, and only then is the folder free.
    reading: Mutex<Connection>,
    writing: Mutex<Connection>,
    _lock: File,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Storage(format!("the ledger's file is damaged ({error}); restore it from a backup"))
            }
            _ => Self::Storage(error.to_string()),
        }
    }
}

impl Sqlite {
    pub const FILE: &str = "ledger.sqlite";

    pub fn open(folder: &Path) -> Result<Self> {
        let lock = folder::lock(folder)?;
        let path = folder.join(Self::FILE);
        let is_new = !path.exists() || format_of(&path)? == 0;
        // SQLite gives its journals the permissions of the main file.
        private_file(&path)?;
        let writing = Connection::open(&path)?;
        writing.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")?;
        if is_new {
            let version = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
            writing.execute_batch(&format!("BEGIN; {SCHEMA} {version} COMMIT;"))?;
        }
        let reading = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Self { reading: Mutex::new(reading), writing: Mutex::new(writing), _lock: lock })
    }

    /// Walks the index and `nodes` in step, so the cost follows whichever has fewer.
    fn receipts_showing(connection: &Connection, mut nodes: &[NodeId], after: u64) -> Result<BTreeSet<i64>> {
        let mut next = connection.prepare_cached("SELECT node FROM shown WHERE node >= ?1 LIMIT 1")?;
        let mut of_node = connection.prepare_cached("SELECT receipt FROM shown WHERE node = ?1 AND receipt > ?2")?;
        let mut numbers = BTreeSet::new();
        while let Some(wanted) = nodes.first()
            && let Some(shown) = next.query_row([wanted.0], |row| row.get::<_, u32>(0)).optional()?
        {
            let (passed, rest) = nodes.split_at(nodes.partition_point(|node| node.0 <= shown));
            if passed.last() == Some(&NodeId(shown)) {
                for number in of_node.query_map(params![shown, after as i64], |row| row.get(0))? {
                    numbers.insert(number?);
                }
            }
            nodes = rest;
        }
        Ok(numbers)
    }
}

impl Ledger for Sqlite {
    fn upgrade(&self) -> Result<bool> {
        let connection = self.writing.lock();
        let is_earlier = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? < FORMAT;
        if is_earlier {
            connection.pragma_update(None, "user_version", FORMAT)?;
        }
        Ok(is_earlier)
    }

    fn head_elsewhere(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    fn read(&self, revision: u64, bytes: usize) -> Result<Vec<Entry>> {
        let connection = self.reading.lock();
        let mut select = connection.prepare_cached("SELECT * FROM entries WHERE revision > ?1 ORDER BY revision")?;
        let (mut rows, mut page, mut size) = (select.query([revision as i64])?, Vec::new(), 0);
        while (page.is_empty() || size < bytes)
            && let Some(row) = rows.next()?
        {
            let entry = entry(row)?;
            size += entry.content.0.len();
            page.push(entry);
        }
        Ok(page)
    }

    fn append(&self, group: &[Append]) -> Result<()> {
        let mut connection = self.writing.lock();
        let transaction = connection.transaction()?;
        for Append { entry, restated } in group {
            let Entry { revision, at, commitment, restatements, hash, content } = entry;
            let added = transaction
                .prepare_cached("INSERT OR IGNORE INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?
                .execute(params![*revision as i64, at, commitment, restatements, hash, content.0])?;
            // A commit whose sync failed may have gone through all the same.
            if added == 0 {
                return Err(Error::Outrun);
            }
            for (revision, content) in restated {
                let mut update = transaction.prepare_cached("UPDATE entries SET content = ?2 WHERE revision = ?1")?;
                update.execute(params![*revision as i64, content.0])?;
            }
        }
        Ok(transaction.commit()?)
    }

    fn scrub(&self) -> Result<()> {
        // `secure_delete` zeroes freed space, but not the stale copies that rebalancing leaves inside live pages.
        let (writing, _no_reader) = (self.writing.lock(), self.reading.lock());
        writing.execute_batch("VACUUM")?;
        match writing.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            0 => Ok(()),
            _ => Err(Error::Unavailable("another program is reading the ledger's file; close it and try again".into())),
        }
    }

    fn add_receipts(&self, receipts: &[Receipt]) -> Result<Vec<u64>> {
        let mut connection = self.writing.lock();
        let transaction = connection.transaction()?;
        let mut numbers = Vec::with_capacity(receipts.len());
        for receipt in receipts {
            let mut insert = transaction.prepare_cached("INSERT INTO receipts VALUES (?1, ?2, ?3)")?;
            let given = (receipt.number > 0).then_some(receipt.number as i64);
            let number = insert.insert(params![given, receipt.run, receipt.to_bytes()?])?;
            let mut index = transaction.prepare_cached("INSERT OR IGNORE INTO shown VALUES (?1, ?2)")?;
            for node in receipt.indexed_nodes() {
                index.execute(params![node.0, number])?;
            }
            numbers.push(number as u64);
        }
        transaction.commit()?;
        Ok(numbers)
    }

    fn receipts(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>> {
        let connection = self.reading.lock();
        let select = |condition: &str, values: &[&dyn rusqlite::ToSql]| -> Result<Vec<Receipt>> {
            let sql = format!("SELECT number, body FROM receipts WHERE {condition} ORDER BY number");
            let mut statement = connection.prepare_cached(&sql)?;
            let decode = |row: &Row<'_>| Receipt::from_bytes(row.get::<_, i64>(0)? as u64, &row.get::<_, Vec<u8>>(1)?);
            statement.query_and_then(values, decode)?.take(limit).collect()
        };
        match scan {
            ReceiptScan::All => select("number > ?1", params![after as i64]),
            ReceiptScan::OfRun(run) => select("run = ?1 AND number > ?2", params![run, after as i64]),
            ReceiptScan::Showing(nodes) => {
                let mut receipts = Vec::new();
                for number in Self::receipts_showing(&connection, nodes, after)?.into_iter().take(limit) {
                    receipts.extend(select("number = ?1", params![number])?);
                }
                Ok(receipts)
            }
        }
    }

    fn remove_receipts(&self, receipts: &[Receipt]) -> Result<()> {
        let mut connection = self.writing.lock();
        let transaction = connection.transaction()?;
        for receipt in receipts {
            let number = receipt.number as i64;
            transaction.prepare_cached("DELETE FROM receipts WHERE number = ?1")?.execute([number])?;
            let mut index = transaction.prepare_cached("DELETE FROM shown WHERE node = ?1 AND receipt = ?2")?;
            for node in receipt.indexed_nodes() {
                index.execute(params![node.0, number])?;
            }
        }
        Ok(transaction.commit()?)
    }

    fn lease(&self, _lease: Lease, _term: Duration) -> Result<bool> {
        Ok(true)
    }

    fn share(&self, _space: &str, _values: &[(NodeId, Vec<u8>)]) -> Result<()> {
        Ok(())
    }

    fn shared(&self, _space: &str, _nodes: &[NodeId]) -> Result<Vec<(NodeId, Vec<u8>)>> {
        Ok(Vec::new())
    }

    fn unshare(&self, _nodes: &[NodeId]) -> Result<()> {
        Ok(())
    }
}

fn entry(row: &Row<'_>) -> rusqlite::Result<Entry> {
    Ok(Entry {
        revision: row.get::<_, i64>(0)? as u64,
        at: row.get(1)?,
        commitment: row.get(2)?,
        restatements: row.get(3)?,
        hash: row.get(4)?,
        content: Content(row.get(5)?),
    })
}

/// The format of an existing file, learned without writing to it. 0 if it was never initialised.
fn format_of(path: &Path) -> Result<u32> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (0, 0) if pragma("schema_version")? == 0 => Ok(0),
        (APPLICATION_ID, found) if found > FORMAT => Err(Error::NewerFormat { found, known: FORMAT }),
        (APPLICATION_ID, found) => Ok(found),
        _ => Err(Error::Storage(format!("{} is not a Stemma ledger", path.display()))),
    }
}
