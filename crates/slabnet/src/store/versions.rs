//! The versions of the format, and the way from each to the next.

use serde_json::{Map, Value, json};

/// Each rewrites the JSON of one version as that of the next, starting from version 1.
pub(super) const MIGRATIONS: &[fn(&mut Map<String, Value>)] = &[to_version_2];

/// The version that is written, and the newest that is read.
pub(super) const VERSION: usize = MIGRATIONS.len() + 1;

/// What is new gets the value under which the model predicts as it did.
fn to_version_2(content: &mut Map<String, Value>) {
    // The part of a job has no targets.
    let Some(targets) = content.get_mut("targets").and_then(Value::as_array_mut) else { return };
    for target in targets.iter_mut().filter_map(Value::as_object_mut) {
        target.insert("limits".into(), json!({"ceiling": null, "floor": null, "slip": null}));
        if let Some(likelihood) = target.get_mut("likelihood").filter(|it| *it == "negative_binomial") {
            *likelihood = json!({"negative_binomial": {"least_shape": 0.0}});
        }
    }
    content.insert("shortfalls".into(), json!([]));
}
