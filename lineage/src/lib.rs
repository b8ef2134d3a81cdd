//! Lineage graphs, the RDF view and SPARQL.
