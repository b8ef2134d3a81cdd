//! Format 2: every record that a ledger holds. These types are apart from those in memory, which may change freely.
//!
//! Each field and variant has a number, which is never changed or used again. To extend a record, add an `Option` field
//! or a variant with the next number: earlier records still read, and an older version that meets the addition asks to
//! be upgraded. The names are what an export shows.

mod change;
mod convert;
mod derived;
mod receipt;
mod scalar;
mod schema;

pub use change::*;
pub use convert::Convert;
pub use derived::*;
pub use receipt::*;
pub use scalar::*;
pub use schema::*;

/// Declares stored structs and enums.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, minicbor::Encode, minicbor::Decode, serde::Serialize)]
        $item
    )*};
}
use records;
