//! What imports need of the store.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
