//! The ledger in PostgreSQL, for several nodes.
//!
//! The primary key on the revision orders all writes: a node appends revision n + 1 only after it has read n, and of
//! two that try, one is outrun.

mod pool;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use pool::Pool;
use tokio_postgres::Row;

use crate::stored::{NodeId, Receipt};
use crate::{Append, Content, Entry, FORMAT, Hash, Lease, Ledger, ReceiptScan, folder};
use crate::{Error, Result};

/// For a statement on the path of every read. Past it the node answers 503.
const BRIEF: Duration = Duration::from_secs(3);
/// For one that moves megabytes.
const LONG: Duration = Duration::from_secs(60);

/// Under a lock, since nodes may start at the same moment.
const SCHEMA: &str = "
    SELECT pg_advisory_xact_lock(hashtext('stemma schema'));
    CREATE TABLE IF NOT EXISTS stemma_store (one boolean PRIMARY KEY DEFAULT true CHECK (one), format integer NOT NULL,
        last_receipt bigint NOT NULL DEFAULT 0);
    CREATE TABLE IF NOT EXISTS stemma_entries (revision bigint PRIMARY KEY, at bigint NOT NULL,
        commitment bytea NOT NULL, restatements bytea NOT NULL, hash bytea NOT NULL, content bytea NOT NULL);
    ALTER TABLE stemma_entries ALTER content SET STORAGE EXTERNAL;
    CREATE TABLE IF NOT EXISTS stemma_receipts (number bigint PRIMARY KEY, run text, body bytea NOT NULL);
    CREATE INDEX IF NOT EXISTS stemma_receipts_of_run ON stemma_receipts (run, number) WHERE run IS NOT NULL;
    CREATE TABLE IF NOT EXISTS stemma_shown (node bigint, receipt bigint, PRIMARY KEY (node, receipt));
    CREATE TABLE IF NOT EXISTS stemma_leases (name text PRIMARY KEY, holder bigint NOT NULL, until timestamptz NOT NULL);
    CREATE TABLE IF NOT EXISTS stemma_shared (node bigint, space text, value bytea NOT NULL, PRIMARY KEY (node, space));";

const READ: &str = "
    SELECT revision, at, commitment, restatements, hash, content FROM (
        SELECT *, sum(octet_length(content)) OVER (ORDER BY revision) - octet_length(content) AS before
        FROM (SELECT * FROM stemma_entries WHERE revision > $1 ORDER BY revision LIMIT 4096) AS next) AS sized
    WHERE before < greatest($2::bigint, 1) ORDER BY revision";

const APPEND: &str = "
    WITH added AS (
        INSERT INTO stemma_entries
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[], $6::bytea[])
        WHERE NOT EXISTS (SELECT FROM stemma_leases WHERE name = 'Appending' AND holder <> $9 AND until > now())
            AND ($10::bigint = 0 OR EXISTS (SELECT FROM stemma_entries WHERE revision = $10 AND hash = $11))
        RETURNING 1),
    restated AS (
        UPDATE stemma_entries SET content = new.content FROM unnest($7::bigint[], $8::bytea[]) AS new (revision, content)
        WHERE stemma_entries.revision = new.revision AND EXISTS (SELECT FROM added))
    SELECT FROM added LIMIT 1";

/// The counter's row stays locked until the commit, so numbers rise in order of commit.
const ADD_RECEIPTS: &str = "
    WITH counted AS (
        UPDATE stemma_store
        SET last_receipt = greatest(last_receipt + cardinality($1::bigint[]), (SELECT max(n) FROM unnest($1::bigint[]) AS n))
        RETURNING last_receipt - cardinality($1::bigint[]) AS before),
    numbered AS (
        SELECT coalesce(given, before + place) AS number, run, body, place
        FROM unnest($1::bigint[], $2::text[], $3::bytea[]) WITH ORDINALITY AS new (given, run, body, place), counted),
    stored AS (INSERT INTO stemma_receipts SELECT number, run, body FROM numbered),
    indexed AS (
        INSERT INTO stemma_shown SELECT node, number
        FROM unnest($4::bigint[], $5::bigint[]) AS shown (place, node) JOIN numbered USING (place) ON CONFLICT DO NOTHING)
    SELECT number FROM numbered ORDER BY place";

const LEASE: &str = "
    INSERT INTO stemma_leases AS lease VALUES ($1, $2, now() + make_interval(secs => $3))
    ON CONFLICT (name) DO UPDATE SET holder = $2, until = excluded.until WHERE lease.holder = $2 OR lease.until <= now()
    RETURNING 1";

pub struct Postgres {
    pool: Pool,
    /// This node, as leases name it.
    holder: i64,
    /// The revision and hash of the newest entry that this node has read or written. After a failover that lost it,
    /// another node may have written a different one under the same revision.
    newest: Mutex<(u64, Hash)>,
    _lock: File,
}

impl Postgres {
    /// `folder` is where this node keeps its projections.
    pub fn open(folder: &Path, url: &str) -> Result<Self> {
        let (pool, lock) = (Pool::new(url)?, folder::lock(folder)?);
        if pool.query(BRIEF, "SELECT WHERE to_regclass('stemma_store') IS NOT NULL", &[])?.is_empty() {
            let first_row = format!("INSERT INTO stemma_store (format) VALUES ({FORMAT}) ON CONFLICT DO NOTHING");
            pool.script(LONG, &[SCHEMA, &first_row].concat())?;
        }
        let formats = pool.query(BRIEF, "SELECT format::bigint FROM stemma_store", &[])?;
        match formats.first().map(|row| number(row, 0)).transpose()?.unwrap_or_default() as u32 {
            found if found > FORMAT => Err(Error::NewerFormat { found, known: FORMAT }),
            _ => Ok(Self { pool, holder: rand::random(), newest: Mutex::default(), _lock: lock }),
        }
    }

    fn note<'e>(&self, entries: impl Iterator<Item = &'e Entry>) {
        let mut newest = self.newest.lock();
        *newest = entries.map(|entry| (entry.revision, entry.hash)).fold(*newest, later);
    }
}

impl Ledger for Postgres {
    fn upgrade(&self) -> Result<bool> {
        let sql = "UPDATE stemma_store SET format = $1 WHERE format < $1 RETURNING 1";
        Ok(!self.pool.query_again(BRIEF, sql, &[&(FORMAT as i32)])?.is_empty())
    }

    fn head_elsewhere(&self) -> Result<Option<u64>> {
        let (revision, hash) = *self.newest.lock();
        let sql = "SELECT revision, hash FROM stemma_entries ORDER BY revision DESC LIMIT 1";
        let rows = self.pool.query_again(BRIEF, sql, &[])?;
        let (head, found) =
            rows.first().map_or(Ok((0, &hash[..])), |row| Ok::<_, Error>((number(row, 0)?, cell(row, 1)?)))?;
        // A head beyond it is checked when the node catches up, since the chain would not follow.

        if head < revision || (head == revision && found != hash) {
            return Err(Error::Corrupt {
                revision,
                reason: "the database has lost entries that this node has seen".into(),
            });
        }
        Ok(Some(head))
    }

    fn read(&self, revision: u64, bytes: usize) -> Result<Vec<Entry>> {
        let rows = self.pool.query_again(LONG, READ, &[&(revision as i64), &signed(bytes)])?;
        let entry = |row: &Row| {
            let revision = number(row, 0)?;
            let malformed = |_| Error::Corrupt { revision, reason: "a hash has the wrong length".into() };
            let hash = |column| cell::<&[u8]>(row, column)?.try_into().map_err(malformed);
            let (at, restatements, content) = (cell(row, 1)?, cell(row, 3)?, Content(cell(row, 5)?));
            Ok(Entry { revision, at, commitment: hash(2)?, restatements, hash: hash(4)?, content })
        };
        rows.iter().map(entry).collect::<Result<Vec<_>>>().inspect(|entries| self.note(entries.iter()))
    }

    fn append(&self, group: &[Append]) -> Result<()> {
        let entries = || group.iter().map(|append| &append.entry);
        let bytes = |field: fn(&Entry) -> &[u8]| entries().map(field).collect::<Vec<_>>();
        let (revisions, times): (Vec<i64>, Vec<i64>) = entries().map(|e| (e.revision as i64, e.at)).unzip();
        let restated = group.iter().flat_map(|append| &append.restated);
        let (earlier, contents): (Vec<i64>, Vec<&[u8]>) = restated.map(|(at, new)| (*at as i64, &*new.0)).unzip();
        let (commitments, restatements) = (bytes(|e| &e.commitment), bytes(|e| &e.restatements));
        let (hashes, content) = (bytes(|e| &e.hash), bytes(|e| &e.content.0));
        let (newest, hash) = *self.newest.lock();
        let values: pool::Values<'_> = &[
            &revisions,
            &times,
            &commitments,
            &restatements,
            &hashes,
            &content,
            &earlier,
            &contents,
            &self.holder,
            &(newest as i64),
            &hash.as_slice(),
        ];
        if self.pool.query(LONG, APPEND, values)?.is_empty() && !group.is_empty() {
            return Err(Error::Outrun);
        }
        self.note(entries());
        Ok(())
    }

    fn scrub(&self) -> Result<()> {
        self.pool.script(LONG * 10, "VACUUM stemma_entries, stemma_shared")
    }

    fn add_receipts(&self, receipts: &[Receipt]) -> Result<Vec<u64>> {
        let given: Vec<Option<i64>> = receipts.iter().map(|r| (r.number > 0).then_some(r.number as i64)).collect();
        let runs: Vec<Option<&str>> = receipts.iter().map(|receipt| receipt.run.as_deref()).collect();
        let bodies = receipts.iter().map(Receipt::to_bytes).collect::<Result<Vec<_>>>()?;
        let (places, nodes) = shown((1..).zip(receipts));
        let rows = self.pool.query(LONG, ADD_RECEIPTS, &[&given, &runs, &bodies, &places, &nodes])?;
        rows.iter().map(|row| number(row, 0)).collect()
    }

    fn receipts(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>> {
        macro_rules! select {
            ($condition:literal $(, $value:expr)?) => {
                self.pool.query_again(
                    LONG,
                    concat!("SELECT number, body FROM stemma_receipts WHERE number > $1", $condition, " ORDER BY 1 LIMIT $2"),
                    &[&(after as i64), &signed(limit) $(, &$value)?],
                )?
            };
        }
        let rows = match scan {
            ReceiptScan::All => select!(""),
            // No run has such an id, and PostgreSQL refuses to compare one.
            ReceiptScan::OfRun(run) if run.contains('\0') => Vec::new(),
            ReceiptScan::OfRun(run) => select!(" AND run = $3", run),
            ReceiptScan::Showing(nodes) => {
                select!(" AND number IN (SELECT receipt FROM stemma_shown WHERE node = ANY($3))", numbers(nodes))
            }
        };
        rows.iter().map(|row| Receipt::from_bytes(number(row, 0)?, cell(row, 1)?)).collect()
    }

    fn remove_receipts(&self, receipts: &[Receipt]) -> Result<()> {
        let numbered = || receipts.iter().map(|receipt| (receipt.number as i64, receipt));
        let (gone, (of, nodes)) = (numbered().map(|(number, _)| number).collect::<Vec<_>>(), shown(numbered()));
        let sql = "
            WITH gone AS (DELETE FROM stemma_receipts WHERE number = ANY($1))
            DELETE FROM stemma_shown WHERE (receipt, node) IN (SELECT * FROM unnest($2::bigint[], $3::bigint[]))";
        self.pool.query_again(LONG, sql, &[&gone, &of, &nodes]).map(drop)
    }

    fn lease(&self, lease: Lease, term: Duration) -> Result<bool> {
        let rows = self.pool.query_again(BRIEF, LEASE, &[&format!("{lease:?}"), &self.holder, &term.as_secs_f64()])?;
        Ok(!rows.is_empty())
    }

    fn share(&self, space: &str, values: &[(NodeId, Vec<u8>)]) -> Result<()> {
        let (nodes, values): (Vec<i64>, Vec<&[u8]>) = values.iter().map(|(n, v)| (i64::from(n.0), &**v)).unzip();
        let sql = "
            INSERT INTO stemma_shared SELECT node, $1, value FROM unnest($2::bigint[], $3::bytea[]) AS new (node, value)
            ORDER BY node ON CONFLICT DO NOTHING";
        self.pool.query_again(LONG, sql, &[&space, &nodes, &values]).map(drop)
    }

    fn shared(&self, space: &str, nodes: &[NodeId]) -> Result<Vec<(NodeId, Vec<u8>)>> {
        let sql = "SELECT node, value FROM stemma_shared WHERE space = $1 AND node = ANY($2) ORDER BY node";
        let rows = self.pool.query_again(LONG, sql, &[&space, &numbers(nodes)])?;
        rows.iter().map(|row| Ok((NodeId(number(row, 0)? as u32), cell(row, 1)?))).collect()
    }

    fn unshare(&self, nodes: &[NodeId]) -> Result<()> {
        self.pool.query_again(LONG, "DELETE FROM stemma_shared WHERE node = ANY($1)", &[&numbers(nodes)]).map(drop)
    }
}

fn later(known: (u64, Hash), other: (u64, Hash)) -> (u64, Hash) {
    if other.0 > known.0 { other } else { known }
}

/// Each indexed node of each receipt beside that receipt's key, as two columns.
fn shown<'r>(receipts: impl Iterator<Item = (i64, &'r Receipt)>) -> (Vec<i64>, Vec<i64>) {
    receipts.flat_map(|(key, receipt)| receipt.indexed_nodes().iter().map(move |node| (key, i64::from(node.0)))).unzip()
}

fn numbers(nodes: &[NodeId]) -> Vec<i64> {
    nodes.iter().map(|node| node.0.into()).collect()
}

fn signed(size: usize) -> i64 {
    size.try_into().unwrap_or(i64::MAX)
}

fn cell<'r, T: tokio_postgres::types::FromSql<'r>>(row: &'r Row, column: usize) -> Result<T> {
    row.try_get(column).map_err(|error| Error::Storage(format!("the database's tables are not Stemma's: {error}")))
}

fn number(row: &Row, column: usize) -> Result<u64> {
    cell::<i64>(row, column).map(|number| number as u64)
}
