//! The background job.
