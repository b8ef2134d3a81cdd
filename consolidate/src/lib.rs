//! The background job that turns talk into facts, summaries and patterns.
