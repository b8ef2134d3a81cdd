//! A reader's view as files.
