//! Receipts, earlier versions and the chain.
