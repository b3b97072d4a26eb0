//! Messages offer settings that the user can paste. This writes those that are maps.

use pozzolan_sdk::names;

/// Writes a setting with all its entries, as in `densities: { water: 1 kg/L }`. The values must be YAML
/// already. Give the entries that the user has too, since the line replaces theirs.
pub fn map_setting<'a>(setting: &str, entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let entries = entries.into_iter().map(|(name, value)| format!("{}: {value}", names::in_yaml(name)));
    format!("{setting}: {{ {} }}", Vec::from_iter(entries).join(", "))
}
