//! The ledger, the directory and each reader's view of the memory.
