//! Revoking and lifting.
