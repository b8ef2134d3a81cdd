//! The sample organization, the scale generator, benchmarks and evaluation.
