//! Typed entities. Each field value is a dated, sourced fact, so an entity is only ever a view of those facts: it
//! exists for a reader who sees one, and has the values that this reader's facts settle on.

pub(crate) mod definition;
pub(crate) mod field;
pub(crate) mod filter;
pub(crate) mod list;
pub(crate) mod merge;
pub(crate) mod names;
pub(crate) mod parse;
pub(crate) mod read;
pub(crate) mod scan;
pub(crate) mod schema;
pub(crate) mod similar;
#[cfg(test)]
mod tests;
pub(crate) mod timeline;
pub(crate) mod write;
