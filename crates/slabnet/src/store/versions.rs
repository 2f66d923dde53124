//! The versions of the format, and the way from each to the next.
//!
//! What is new in a version gets the value under which the model predicts as it did. Those values are spelled out
//! here, since the constants of a new fit may change.

use serde_json::{Map, Value, json};

/// The length of the tensor of a name, or 0 if there is none.
pub(super) type Lengths<'a> = &'a dyn Fn(&str) -> usize;

type Migration = fn(&mut Map<String, Value>, Lengths);

/// Each rewrites the JSON of one version as that of the next, starting from version 1.
pub(super) const MIGRATIONS: &[Migration] = &[to_version_2, to_version_3];

/// The version that is written, and the newest that is read.
pub(super) const VERSION: usize = MIGRATIONS.len() + 1;

fn to_version_2(content: &mut Map<String, Value>, _: Lengths) {
    // The part of a job has no targets.
    let Some(targets) = content.get_mut("targets") else { return };
    for target in items(Some(targets)) {
        set(target, "/limits", json!({"ceiling": null, "floor": null, "slip": null}));
        if let Some(likelihood) = target.get_mut("likelihood").filter(|it| *it == "negative_binomial") {
            *likelihood = json!({"negative_binomial": {"least_shape": 0.0}});
        }
    }
    content.insert("shortfalls".into(), json!([]));
}

fn to_version_3(content: &mut Map<String, Value>, lengths: Lengths) {
    let mut keeps_rows = lengths("kernel_rows") > 0;
    for (at, chain) in items(content.get_mut("chains")).enumerate() {
        let Some(process) = chain.as_object_mut().and_then(|it| it.remove("process")) else { continue };
        set(chain, "/formula", formula_of(&process, &format!("process_{at}"), lengths));
        keeps_rows = true;
    }
    items(content.get_mut("targets")).for_each(|target| set(target, "/limits/is_soft", false));
    for feature in items(content.get_mut("encoder").and_then(|it| it.get_mut("features"))) {
        for signal in items(feature.get_mut("signals")) {
            set(signal, "/source/category/common", 1000);
            for clip in items(signal.get_mut("inputs")).filter_map(|it| it.pointer_mut("/scaled/clip")) {
                *clip = (*clip == true).then_some(4.0).into();
            }
        }
    }
    let Some(options) = content.get_mut("options") else { return };
    set(options, "/keep_rows", keeps_rows);
    let is_private = options["private"] == true;
    let has_spikes = !["horseshoe", "dropout"].iter().any(|&prior| options["prior"] == prior);
    if let Some(is_posterior) = content.get("posterior").map(|it| *it == true) {
        content.insert("has_inclusion".into(), (is_posterior && has_spikes).into());
    }
    if let Some(digest) = content.get_mut("digest") {
        set(digest, "/background/sampled", !is_private);
        set(digest, "/best", json!([]));
    }
}

/// The formula of a kernel part of version 2, whose tensors have this `prefix`. That of a number had the target as a
/// second channel, with the weight that the networks lacked.
fn formula_of(process: &Value, prefix: &str, lengths: Lengths) -> Value {
    let [rows, values] = ["noises", "values"].map(|name| lengths(&format!("{prefix}_{name}")));
    let (blending, list) =
        (&process["blending"], |value: &Value| value.as_array().cloned().unwrap_or_default());
    let (blends, channels) =
        (list(&blending["blends"]), 1 + usize::from(values > rows * list(&blending["centres"]).len()));
    let weights = |blend: &Value| {
        let both = [blend["residual"].clone(), blend["gain"].as_f64().map(|gain| 1.0 - gain).into()];
        json!({"own": blend["gain"], "channels": both[..channels]})
    };
    let stack = json!({
        "centres": blending["centres"],
        "weights": blends.iter().map(weights).collect::<Value>(),
        "doubt": (channels == 2).then(|| json!({"tested": blending["tested"], "steepness": 1, "untested": 3.0, "hands_over": true})),
        "moderation": (channels == 1 && !blending["usual"].is_null()).then(|| json!({"usual": blending["usual"], "rate": 0.5})),
        "lines": [], "proven": blending["proven"], "left_out": [],
    });
    let neighbours = json!({
        "axes": process["axes"],
        "covariance": process["covariance"],
        "neighbourhood": (rows > 512).then(|| json!({"count": 24, "fading": 4, "jitter": 0.02})),
        "waves": blends.iter().map(|blend| blend["wave"].clone()).filter(|wave| !wave.is_null()).collect::<Value>(),
    });
    let roles = &["residual", "target"][..channels];
    let part =
        json!({"name": "neighbours", "roles": roles, "tensors": prefix, "term": {"neighbours": neighbours}});
    json!({"draws": blending["draws"], "groups": [], "imputes": false, "stacks": [stack], "parts": [[part]]})
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

/// Sets the field at `path`, if the object that is to hold it exists.
fn set(root: &mut Value, path: &str, value: impl Into<Value>) {
    if let Some((parent, name)) = path.rsplit_once('/')
        && let Some(Value::Object(fields)) = root.pointer_mut(parent)
    {
        fields.insert(name.into(), value.into());
    }
}
