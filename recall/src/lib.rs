//! Text and vector indexes, ranking and manifests.
