//! The hash-chained log, its stored formats, its two databases and its backups.
