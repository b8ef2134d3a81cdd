//! Lineage and SPARQL.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
