//! Packages and connections for other people's agents.
