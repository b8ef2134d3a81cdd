//! Written facts and verdicts.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
