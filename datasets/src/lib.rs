//! The sample organization, the scale generator, benchmarks and evaluation.

pub mod bench;
pub mod demo;
pub mod evaluate;
pub mod scale;
