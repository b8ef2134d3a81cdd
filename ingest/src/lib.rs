//! Readers that turn exports, mail, documents and tables into records.
