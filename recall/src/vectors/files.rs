//! Vectors on disk: a file for each model, to which records of one size are appended.
//!
//! A record is its text's hash, a scale, the values and a checksum. It holds for any ledger that has that text, and
//! one that is lost or damaged is embedded again, so nothing needs to be synced.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Quantized;
use crate::catalog::TextHash;
use crate::index::files_in;

/// The bytes of a record besides its values.
const OVERHEAD: usize = size_of::<TextHash>() + size_of::<f32>() + size_of::<u32>();

const READ_TOGETHER: usize = 256;

pub struct Files {
    folder: PathBuf,
    writing: Mutex<()>,
}

impl Files {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, writing: Mutex::default() }
    }

    pub fn exist(&self) -> bool {
        self.folder.exists()
    }

    /// The extension is the number of dimensions, so that a file can be purged without its model.
    fn path(&self, signature: &str, dimensions: usize) -> PathBuf {
        self.folder.join(format!("{signature}.{dimensions}"))
    }

    pub fn read(
        &self,
        signature: &str,
        dimensions: usize,
        mut take: impl FnMut(&[(TextHash, Quantized)]),
    ) -> io::Result<()> {
        let (path, _writing) = (self.path(signature, dimensions), self.writing.lock());
        if !path.exists() {
            return Ok(());
        }
        let mut records = Vec::new();
        each_record(&path, dimensions, |record| {
            records.extend(parse(record).and_then(|(hash, bytes)| Some((*hash, Quantized::decode(bytes)?))));
            if records.len() == READ_TOGETHER {
                take(&records);
                records.clear();
            }
            Ok(())
        })?;
        take(&records);
        Ok(())
    }

    /// Appends those of `vectors` whose text `is_kept` still, which no purge can change meanwhile.
    pub fn append<'v>(
        &self,
        signature: &str,
        dimensions: usize,
        vectors: impl Iterator<Item = (TextHash, &'v Quantized)>,
        is_kept: impl Fn(&TextHash) -> bool,
    ) -> io::Result<()> {
        let _writing = self.writing.lock();
        let mut bytes = Vec::new();
        for (hash, vector) in vectors.filter(|(hash, _)| is_kept(hash)) {
            let start = bytes.len();
            bytes.extend(hash.into_iter().chain(vector.encode()));
            bytes.extend(crc32fast::hash(&bytes[start..]).to_le_bytes());
        }
        fs::create_dir_all(&self.folder)?;
        let mut file = File::options().create(true).append(true).open(self.path(signature, dimensions))?;
        let length = file.metadata()?.len();
        let torn = length % (dimensions + OVERHEAD) as u64;
        if torn > 0 {
            file.set_len(length - torn)?;
        }
        file.write_all(&bytes)
    }

    /// Drops, from every model's file, the records of texts that are not to be kept.
    pub fn retain(&self, is_kept: impl Fn(&TextHash) -> bool) -> io::Result<()> {
        let _writing = self.writing.lock();
        let keeps = |record: &[u8]| parse(record).is_some_and(|(hash, ..)| is_kept(hash));
        for path in files_in(&self.folder)? {
            let Some(dimensions) = path.extension().and_then(|extension| extension.to_str()?.parse::<u16>().ok())
            else {
                // What a crash left of an earlier rewrite.
                fs::remove_file(path)?;
                continue;
            };
            let dimensions = usize::from(dimensions);
            let mut is_clean = path.metadata()?.len().is_multiple_of((dimensions + OVERHEAD) as u64);
            each_record(&path, dimensions, |record| {
                is_clean &= keeps(record);
                Ok(())
            })?;
            if !is_clean {
                let mut copy = BufWriter::new(tempfile::NamedTempFile::new_in(&self.folder)?);
                each_record(&path, dimensions, |record| if keeps(record) { copy.write_all(record) } else { Ok(()) })?;
                let copy = copy.into_inner()?;
                copy.as_file().sync_all()?;
                copy.persist(path)?;
            }
        }
        Ok(())
    }
}

fn each_record(path: &Path, dimensions: usize, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let (file, mut record) = (File::open(path)?, vec![0; dimensions + OVERHEAD]);
    let count = file.metadata()?.len() / record.len() as u64;
    let mut file = BufReader::with_capacity(1 << 18, file);
    (0..count).try_for_each(|_| file.read_exact(&mut record).and_then(|()| take(&record)))
}

fn parse(record: &[u8]) -> Option<(&TextHash, &[u8])> {
    let (content, checksum) = record.split_last_chunk()?;
    content.split_first_chunk().filter(|_| crc32fast::hash(content) == u32::from_le_bytes(*checksum))
}
