//! One reader's memory as files, and merging their edits.
