//! The smallest parts of stored records. None depends on how a library lays out its own types.

use std::sync::Arc;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate};
use minicbor::encode::Write;
use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{Error, Result};

/// A node's place in the order of writing. It is stable for the life of a store, and never shown to a reader: it would
/// tell how much was written in between.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
#[cbor(transparent)]
pub struct NodeId(pub u32);

/// A principal's place in the directory, stable for the life of a store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
#[cbor(transparent)]
pub struct PrincipalId(pub u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl PrincipalId {
    /// The built-in group of all active users and agents that are not external.
    pub const EVERYONE: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Encode, Decode)]
#[cbor(transparent)]
pub struct Bytes<const N: usize>(#[cbor(with = "minicbor::bytes")] pub [u8; N]);

impl<const N: usize> Serialize for Bytes<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_slice().serialize(serializer)
    }
}

/// Declares a wrapper that is stored as plain numbers.
macro_rules! as_numbers {
    ($(#[$about:meta])* $name:ident($inner:ty) as $numbers:ty, $to:expr, $from:expr) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl<C> Encode<C> for $name {
            fn encode<W: Write>(&self, to: &mut Encoder<W>, context: &mut C) -> Result<(), encode::Error<W::Error>> {
                let numbers: fn($inner) -> $numbers = $to;
                numbers(self.0).encode(to, context)
            }
        }

        impl<'b, C> Decode<'b, C> for $name {
            fn decode(from: &mut Decoder<'b>, context: &mut C) -> Result<Self, decode::Error> {
                let value: fn($numbers) -> Option<$inner> = $from;
                value(from.decode_with(context)?).map(Self).ok_or_else(|| decode::Error::message("out of range"))
            }
        }
    };
}

as_numbers! {
    /// Seconds since 1970, nanoseconds, and the seconds east of UTC at which it was reported.
    Moment(DateTime<FixedOffset>) as (i64, u32, i32),
    |time| (time.timestamp(), time.timestamp_subsec_nanos(), time.offset().local_minus_utc()),
    |(seconds, nanos, east)| Some(DateTime::from_timestamp(seconds, nanos)?.with_timezone(&FixedOffset::east_opt(east)?))
}

as_numbers! {
    /// Counted from 1 January of the year 1.
    Day(NaiveDate) as i32,
    |day| day.num_days_from_ce(),
    NaiveDate::from_num_days_from_ce_opt
}

as_numbers! {
    /// The high and the low half of its digits, and how many of those follow the point.
    Number(Decimal) as (i64, u64, u32),
    |number| ((number.mantissa() >> 64) as i64, number.mantissa() as u64, number.scale()),
    |(high, low, scale)| Decimal::try_from_i128_with_scale(i128::from(high) << 64 | i128::from(low), scale).ok()
}

/// A value whose shape belongs to another crate, such as a run's event. It has JSON's kinds of value, and is stored as
/// part of the record around it. Its fields are known by name, so its owner can add one that has a default.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Data(Arc<[u8]>);

impl Data {
    pub fn of(value: &impl Serialize) -> Result<Self> {
        serde_json::to_value(value).map(|value| Self::from(&value)).map_err(|error| Error::Storage(error.to_string()))
    }

    /// The chain vouches for its bytes, so if it is not a `T`, a newer version wrote it. `place` says where it is.
    pub fn read<T: DeserializeOwned>(&self, place: impl std::fmt::Display) -> Result<T> {
        serde_json::from_value(self.tree()).map_err(|_| Error::NewerRecord(place.to_string()))
    }

    pub fn tree(&self) -> Value {
        minicbor_serde::from_slice(&self.0).unwrap_or_default()
    }
}

impl From<&Value> for Data {
    fn from(value: &Value) -> Self {
        let mut serializer = minicbor_serde::Serializer::new(Vec::new());
        // Neither a vector nor a JSON value can fail it.
        value.serialize(serializer.serialize_unit_as_null(true)).ok();
        Self(serializer.into_encoder().into_writer().into())
    }
}

/// It is in an array of its own, so that a null differs from a field that is absent.
impl<C> Encode<C> for Data {
    fn encode<W: Write>(&self, to: &mut Encoder<W>, _: &mut C) -> Result<(), encode::Error<W::Error>> {
        to.array(1)?.writer_mut().write_all(&self.0).map_err(encode::Error::write)
    }
}

impl<'b, C> Decode<'b, C> for Data {
    fn decode(from: &mut Decoder<'b>, _: &mut C) -> Result<Self, decode::Error> {
        from.array()?;
        let start = from.position();
        from.skip()?;
        Ok(Self(from.input()[start..from.position()].into()))
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.tree().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self::from(&value))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn again<T: Encode<()> + for<'b> Decode<'b, ()>>(value: &T) -> T {
        minicbor::decode(&minicbor::to_vec(value).unwrap()).unwrap()
    }

    #[test]
    fn times_and_numbers_come_back_as_they_were_spelled() {
        for time in ["0001-01-01T00:00:00+14:00", "1969-12-31T23:59:59.123456789-03:30", "2016-12-31T23:59:60+00:00"] {
            assert_eq!(again(&Moment(time.parse().unwrap())).0.to_rfc3339(), time);
        }
        for number in ["0", "12.50", "-0.001", "79228162514264337593543950335", "-7.9228162514264337593543950335"] {
            assert_eq!(again(&Number(number.parse().unwrap())).0.to_string(), number);
        }
        assert_eq!(again(&Day("2024-02-29".parse().unwrap())).0.to_string(), "2024-02-29");
    }

    #[test]
    fn data_keeps_every_kind_of_json_value() {
        let tree = json!({ "a": [null, true, -1, u64::MAX, 0.1, 2.0, "三", [], {}], "b": { "c": null } });
        for value in [tree, Value::Null] {
            assert_eq!(again(&Some(Data::of(&value).unwrap())).map(|data| data.tree()), Some(value));
        }
        assert!(Data::of(&()).unwrap().read::<()>("a unit").is_ok());
        assert!(matches!(Data::of(&"text").unwrap().read::<u32>("a count"), Err(Error::NewerRecord(_))));
    }
}
