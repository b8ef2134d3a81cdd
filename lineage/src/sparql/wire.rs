//! What the server and a worker say to each other.

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Query, Results};
use crate::rdf::{Statements, Term};

/// Twice the largest answer.
const MOST_MESSAGE_BYTES: usize = 2 * super::MOST_ANSWER_BYTES;

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub query: Query,
    pub time: Duration,
    pub memory: u64,
}

/// From a worker.
#[derive(Serialize, Deserialize)]
pub(super) enum Ask {
    /// The first triples of a pattern. `abandoned` are scans that it will not go on with.
    Match {
        pattern: [Option<Term>; 3],
        abandoned: Vec<u64>,
    },
    More {
        scan: u64,
    },
    Done(Result<Results, Refusal>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Refusal {
    Invalid(String),
    TooLarge(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub statements: Statements,
    /// What to ask for more by, if there may be more.
    pub scan: Option<u64>,
}

/// In one write, so that the other side wakes once.
pub(super) fn send(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    writer.write_all(&frame)?;
    writer.flush()
}

pub(super) fn receive<T: DeserializeOwned>(reader: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    reader.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MOST_MESSAGE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut frame = vec![0; length];
    reader.read_exact(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
