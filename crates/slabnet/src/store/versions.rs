//! The versions of the format, and the way from each to the next.

use serde_json::{Map, Value};

/// Each rewrites the JSON of one version as that of the next, starting from version 1.
pub(super) const MIGRATIONS: &[fn(&mut Map<String, Value>)] = &[];

/// The version that is written, and the newest that is read.
pub(super) const VERSION: usize = MIGRATIONS.len() + 1;
