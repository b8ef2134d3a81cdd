//! Written facts and verdicts.
