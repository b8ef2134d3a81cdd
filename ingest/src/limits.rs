//! What an import refuses. `docs/importing.md` states the same figures.

use std::io::Read;
use std::time::Duration;

use crate::Fault;

const MIB: u64 = 1 << 20;

/// A file that is read whole: a document, a Slack day, a Teams page. Mailboxes and JSON Lines stream, at any size.
pub const FILE_BYTES: u64 = 256 * MIB;
/// One mail with its attachments. Exchange, the most generous of the common servers, stops at 150 MB.
pub const MAIL_BYTES: u64 = 192 * MIB;
/// MIME parts of one mail. Parts nest, so this also bounds the depth to which they are dropped.
pub const MAIL_PARTS: usize = 2_000;
/// One line of JSON Lines.
pub const LINE_BYTES: u64 = 16 * MIB;
/// The text of one mail and its attachments, as JSON. With the rest of its batch it must fit in one request.
pub const RECORD_BYTES: u64 = 32 * MIB;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 100;
/// Elements within elements in a DOCX or PPTX.
pub const XML_DEPTH: usize = 256;
/// How many times its own size an archive may expand to. Chat exports reach about 20, and deflate stops at 1,032.
pub const ARCHIVE_RATIO: u64 = 500;
/// An archive that expands to less than this passes at any ratio.
pub const ARCHIVE_ALLOWANCE: u64 = 256 * MIB;
/// Time to take the text out of one document.
pub const PARSE_TIME: Duration = Duration::from_secs(60);
/// Memory to do it in.
pub const PARSE_MEMORY: u64 = 2048 * MIB;

/// Time for the first `bytes` of some HTML: many times what an ordinary page takes, however long it is.
pub(crate) fn html_time(bytes: usize) -> Duration {
    Duration::from_secs_f64(2.0 + 2.0 * bytes as f64 / MIB as f64).min(PARSE_TIME)
}

/// Reads to the end, whatever size the input claims to have, but never past `limit`.
pub(crate) fn read_within(input: impl Read, limit: u64, what: &'static str) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(Fault::TooLarge { what, limit }) } else { Ok(bytes) }
}
