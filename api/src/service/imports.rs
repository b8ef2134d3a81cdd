//! What imports need of the store.
