//! End-to-end tests, through the binary. Every person and company in them is fictional.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod acknowledged;
mod agents;
mod audit;
mod backup;
mod changes;
mod cluster;
mod console;
mod consolidation;
mod database;
mod demo;
mod directory;
mod durability;
mod entities;
mod erasure;
mod every_route;
mod facts;
mod files;
mod harness;
mod identity;
mod imports;
mod lineage;
mod manifests;
mod overload;
mod recall;
mod released;
mod review;
mod revocations;
mod runs;
mod serving;
mod sources;
mod tables;
mod two_worlds;
