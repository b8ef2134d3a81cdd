//! Between a stored record and its other forms: the one in memory, and the one that an earlier format had.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset, NaiveDate, Utc};
use rust_decimal::Decimal;
use smallvec::SmallVec;

use super::{Bytes, Data, Day, Moment, NodeId, Number, PrincipalId, ReceiptKind, TypeChange};

/// As `Into`, but it reaches through options, lists and boxes.
pub trait Convert<To> {
    fn convert(self) -> To;
}

/// Implements [`Convert`] between two structs or enums, one way (`=>`) or both (`<=>`). Every field and variant must be
/// listed, so the compiler asks what becomes of a new one. After a `;` stand the values of fields that only the second
/// type has.
#[macro_export]
macro_rules! convert {
    ($($kind:tt $one:ident <=> $other:path { $($body:tt)* })*) => {$(
        $crate::convert!($kind $one => $other { $($body)* });
        $crate::convert!($kind $other => $one { $($body)* });
    )*};
    (struct $from:path => $to:path { $($field:ident),* $(,)? $(; $($added:ident: $value:expr),*)? }) => {
        impl $crate::stored::Convert<$to> for $from {
            #[inline]
            fn convert(self) -> $to {
                type To = $to;
                let Self { $($field),* } = self;
                To { $($field: $crate::stored::Convert::convert($field),)* $($($added: $value),*)? }
            }
        }
    };
    (enum $from:path => $to:path { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl $crate::stored::Convert<$to> for $from {
            #[inline]
            fn convert(self) -> $to {
                type To = $to;
                match self {$(
                    Self::$variant $(($($item),*))? $({ $($field),* })? => To::$variant
                        $(($($crate::stored::Convert::convert($item)),*))?
                        $({ $($field: $crate::stored::Convert::convert($field)),* })?,
                )*}
            }
        }
    };
}

macro_rules! by {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$it:pat_param| $converted:expr;)*) => {$(
        impl<$($generics)*> Convert<$to> for $from {
            #[inline]
            fn convert(self) -> $to {
                let $it = self;
                $converted
            }
        }
    )*};
}

macro_rules! unchanged {
    ($($same:ty),*) => { by! { $([] $same => $same, |it| it;)* } };
}

unchanged!(bool, i32, u32, u64, String, NodeId, PrincipalId, Data, ReceiptKind, TypeChange);

by! {
    [] Box<str> => String, |text| text.into();
    [] String => Box<str>, |text| text.into();
    [] Arc<str> => String, |text| String::from(&*text);
    [] String => Arc<str>, |text| text.into();
    [] DateTime<FixedOffset> => Moment, |time| Moment(time);
    [] Moment => DateTime<FixedOffset>, |Moment(time)| time;
    [] DateTime<Utc> => Moment, |time| Moment(time.into());
    [] Moment => DateTime<Utc>, |Moment(time)| time.to_utc();
    [] NaiveDate => Day, |day| Day(day);
    [] Day => NaiveDate, |Day(day)| day;
    [] Decimal => Number, |number| Number(number);
    [] Number => Decimal, |Number(number)| number;
    [const N: usize] [u8; N] => Bytes<N>, |bytes| Bytes(bytes);
    [const N: usize] Bytes<N> => [u8; N], |Bytes(bytes)| bytes;
    [A: Convert<B>, B] Option<A> => Option<B>, |it| it.map(A::convert);
    [A: Convert<B>, B] Box<A> => Box<B>, |it| Box::new(A::convert(*it));
    [A: Convert<B>, B] Box<A> => Arc<B>, |it| Arc::new(A::convert(*it));
    [A: Convert<B> + Clone, B] Arc<A> => Box<B>, |it| Box::new(Arc::unwrap_or_clone(it).convert());
    [A: Convert<B>, B] (String, A) => (String, B), |(key, it)| (key, it.convert());
    [A: Convert<B>, B] BTreeMap<String, A> => BTreeMap<String, B>, |map| each(map);
    [A: Convert<B>, B] Vec<A> => Vec<B>, |list| each(list);
    [A: Convert<B>, B] Vec<A> => Box<[B]>, |list| each(list);
    [A: Convert<B>, B] Box<[A]> => Vec<B>, |list| each(list);
    [A: Convert<B>, B] Vec<A> => SmallVec<[B; 1]>, |list| each(list);
    [A: Convert<B>, B] SmallVec<[A; 1]> => Vec<B>, |list| each(list);
}

fn each<A: Convert<B>, B, List: FromIterator<B>>(items: impl IntoIterator<Item = A>) -> List {
    items.into_iter().map(A::convert).collect()
}
