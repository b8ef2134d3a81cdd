//! Backing up and restoring a store.
