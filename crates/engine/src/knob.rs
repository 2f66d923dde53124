//! Settings under trial.

/// The setting `name` from the environment, else `default`.
pub fn knob(name: &str, default: f32) -> f32 {
    static ALL: std::sync::OnceLock<Vec<(String, f32)>> = std::sync::OnceLock::new();
    let all = ALL.get_or_init(|| {
        let text = std::env::var("KNOBS").unwrap_or_default();
        text.split(',')
            .filter_map(|p| p.split_once('='))
            .map(|(k, v)| (k.to_owned(), v.parse().unwrap_or(0.0)))
            .collect()
    });
    all.iter().rev().find(|(key, _)| key == name).map_or(default, |(_, value)| *value)
}
