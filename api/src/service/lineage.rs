//! Lineage and SPARQL.
