//! What a view means: entities, facts, updates and disputes.
