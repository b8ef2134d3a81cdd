//! Types and entities.
