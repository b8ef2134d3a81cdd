//! Stored records as bytes: a byte that names the format, and then a sequence of CBOR items (RFC 8742).

use minicbor::{Decode, Decoder, Encode};
use serde::de::DeserializeOwned;

use crate::stored::Convert;
use crate::{Error, FORMAT, Result};

/// Format 1 has no mark. Its first byte is the number of a variant, which is never this high.
const MARKED: u8 = 0x80;
pub(crate) const MARK: u8 = MARKED | FORMAT as u8;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unreadable {
    Newer,
    Damaged,
}

pub(crate) fn encode(record: &impl Encode<()>, bytes: &mut Vec<u8>) -> Result<()> {
    minicbor::encode(record, bytes).map_err(|error| Error::Storage(error.to_string()))
}

/// The records in `bytes`, as today's types. `Old` is their type in format 1.
pub(crate) fn decode<Old, T>(bytes: &[u8]) -> Result<Vec<T>, Unreadable>
where
    Old: DeserializeOwned + Convert<T>,
    T: for<'b> Decode<'b, ()> + Encode<()>,
{
    match bytes {
        [MARK, items @ ..] => sequence(items, take),
        [later, ..] if *later > MARK => Err(Unreadable::Newer),
        _ => sequence(bytes, |bytes| {
            let (old, rest) = postcard::take_from_bytes::<Old>(bytes).map_err(|_| Unreadable::Damaged)?;
            Ok((old.convert(), rest))
        }),
    }
}

fn sequence<T>(mut bytes: &[u8], take: impl Fn(&[u8]) -> Result<(T, &[u8]), Unreadable>) -> Result<Vec<T>, Unreadable> {
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let (record, rest) = take(bytes)?;
        records.push(record);
        bytes = rest;
    }
    Ok(records)
}

/// The decoder passes over a field that it does not know, and that field might restrict who sees something. So a record
/// counts as understood only if encoding it again gives the same bytes.
fn take<T: for<'b> Decode<'b, ()> + Encode<()>>(bytes: &[u8]) -> Result<(T, &[u8]), Unreadable> {
    let mut decoder = Decoder::new(bytes);
    // An entry is checked against its hash first, so a whole item that has no meaning here was written like that.
    let record: T = decoder.decode().map_err(|_| match Decoder::new(bytes).skip() {
        Ok(()) => Unreadable::Newer,
        Err(_) => Unreadable::Damaged,
    })?;
    let (read, rest) = bytes.split_at(decoder.position());
    let mut expected = Expected(read);
    let is_same = minicbor::encode(&record, &mut expected).is_ok() && expected.0.is_empty();
    if is_same { Ok((record, rest)) } else { Err(Unreadable::Newer) }
}

/// Takes only the bytes that it holds, in order.
struct Expected<'b>(&'b [u8]);

impl minicbor::encode::Write for Expected<'_> {
    type Error = ();

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = self.0.strip_prefix(bytes).ok_or(())?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same record in two versions of the program.
    macro_rules! version {
        ($name:ident { $($field:tt)* } { $($variant:tt)* } { $($colour:tt)* }) => {
            mod $name {
                use minicbor::{Decode, Encode};

                #[derive(Debug, PartialEq, Encode, Decode)]
                #[cbor(flat)]
                pub enum Change { #[n(0)] Painted(#[n(0)] Wall, #[n(1)] u32), $($variant)* }

                #[derive(Debug, Default, PartialEq, Encode, Decode)]
                pub struct Wall { #[n(0)] pub colour: Option<Colour>, #[n(1)] pub coats: u32, $($field)* }

                #[derive(Debug, PartialEq, Encode, Decode)]
                #[cbor(index_only)]
                pub enum Colour { #[n(0)] Red, $($colour)* }
            }
        };
    }
    version!(today {} {} {});
    version!(later { #[n(2)] pub readers: Option<Vec<u32>> } { #[n(1)] Razed } { #[n(1)] Blue });

    fn read<T: for<'b> Decode<'b, ()> + Encode<()>>(written: &impl Encode<()>) -> Result<T, Unreadable> {
        take(&minicbor::to_vec(written).unwrap()).map(|(record, _)| record)
    }

    #[test]
    fn a_record_can_gain_a_field_and_a_variant() {
        let old = today::Change::Painted(today::Wall { colour: Some(today::Colour::Red), coats: 2 }, 7);
        let new = later::Change::Painted(later::Wall { colour: Some(later::Colour::Red), coats: 2, readers: None }, 7);
        assert_eq!(read(&new).as_ref(), Ok(&old), "a field that is not used costs an older version nothing");
        assert_eq!(read(&old), Ok(new));
    }

    #[test]
    fn what_an_older_version_does_not_know_is_newer_and_never_dropped() {
        use later::{Change, Colour, Wall};
        let unknown = [
            Change::Razed,
            Change::Painted(Wall { readers: Some(Vec::new()), ..Wall::default() }, 7),
            Change::Painted(Wall { colour: Some(Colour::Blue), ..Wall::default() }, 7),
        ];
        for change in unknown {
            assert_eq!(read::<today::Change>(&change), Err(Unreadable::Newer), "{change:?}");
        }
        assert_eq!(decode::<u32, u32>(&[MARK + 1, 0]), Err(Unreadable::Newer));
    }

    #[test]
    fn a_record_that_is_cut_short_is_damage() {
        let whole = minicbor::to_vec(today::Change::Painted(today::Wall::default(), 7)).unwrap();
        for cut in 0..whole.len() {
            assert_eq!(take::<today::Change>(&whole[..cut]), Err(Unreadable::Damaged));
        }
        assert_eq!(decode::<u32, u32>(&[MARK, 0x19, 1]), Err(Unreadable::Damaged));
    }
}
