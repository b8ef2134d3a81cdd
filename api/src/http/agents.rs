//! Packages and connections for other people's agents.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
