//! Tables of entities.
