//! The sample organization, the scale generator, benchmarks and evaluation.

pub mod demo;
