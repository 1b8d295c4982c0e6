//! the passes that all targets share
