//! A node's `resources` say what each of its tasks asks of a cluster. No result depends on them.

use std::time::Duration;

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Error, Place, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

/// Whatever is `None` is left to the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub cpus: Option<u16>,
    /// The memory is in MiB.
    pub memory: Option<u64>,
    pub time: Option<Duration>,
    pub partition: Option<String>,
}

impl Resources {
    pub(crate) const KEYS: [&str; 4] = ["cpus", "memory", "time", "partition"];

    /// Reads the entries of `resources`, which stands at `place` in the file.
    pub(crate) fn read(entries: &SettingsJson, place: &Place) -> Result<Self> {
        let mut reader = EntryReader { entries, place, mistakes: Vec::new() };
        let resources = Self {
            cpus: reader.read("cpus", cpus, "a whole number, 1 or more"),
            memory: reader.read("memory", mebibytes, "a size with its unit, such as `500M` or `8GB`"),
            time: reader.read(
                "time",
                time,
                "a time with its unit, such as `30min` or `2h`, or else `01:30:00`",
            ),
            partition: reader.read(
                "partition",
                partition,
                "the name of a partition, or several with commas between them",
            ),
        };
        Error::all(reader.mistakes)?;
        Ok(resources)
    }

    pub(crate) fn schema() -> Json {
        json!({
            "description": "What each task asks of the cluster, under --executor slurm.",
            "type": "object",
            "additionalProperties": false,
            "properties": {
                "cpus": { "type": "integer", "minimum": 1 },
                "memory": { "description": "Such as `8GB`.", "type": "string" },
                "time": { "description": "Such as `2h` or `01:30:00`.", "type": "string" },
                "partition": { "type": "string" },
            },
        })
    }
}

/// Goes on past an entry that is wrong, so that the user hears of all of them at once.
struct EntryReader<'a> {
    entries: &'a SettingsJson,
    place: &'a Place,
    mistakes: Vec<Error>,
}

impl EntryReader<'_> {
    fn read<T>(&mut self, key: &str, parse: fn(&Json) -> Option<T>, expected: &str) -> Option<T> {
        let given = self.entries.get(key).filter(|given| !given.is_null())?;
        let parsed = parse(given);
        if parsed.is_none() {
            self.mistakes.push(Error::new(format!("`{key}` must be {expected}")).at(self.place.join(key)));
        }
        parsed
    }
}

fn cpus(given: &Json) -> Option<u16> {
    u16::try_from(given.as_u64()?).ok().filter(|cpus| *cpus > 0)
}

fn partition(given: &Json) -> Option<String> {
    let name = plain(given);
    let is_allowed = |character: char| character.is_alphanumeric() || "_-.,+".contains(character);
    if !name.is_empty() && name.chars().all(is_allowed) { Some(name) } else { None }
}

/// As on a cluster, a gigabyte of memory is 1024 megabytes. A bare number is refused, since it could be meant
/// as either.
fn mebibytes(given: &Json) -> Option<u64> {
    /// No machine has this much, and the number still fits in an integer.
    const TOO_MANY: f64 = 1e12;
    let text = given.as_str()?.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(['K', 'M', 'G', 'T'])?);
    let unit_in_mebibytes = match unit {
        "K" | "KB" | "KIB" => 1.0 / 1024.0,
        "M" | "MB" | "MIB" => 1.0,
        "G" | "GB" | "GIB" => 1024.0,
        "T" | "TB" | "TIB" => 1024.0 * 1024.0,
        _ => return None,
    };
    let size = number.trim().parse::<f64>().ok()? * unit_in_mebibytes;
    if size > 0.0 && size < TOO_MANY { Some(size.ceil() as u64) } else { None }
}

fn time(given: &Json) -> Option<Duration> {
    let text = given.as_str()?;
    let has_units = text.contains(char::is_alphabetic);
    let time = if has_units { humantime::parse_duration(text).ok()? } else { slurm_time(text)? };
    if time.is_zero() { None } else { Some(time) }
}

/// Reads `[days-]hours:minutes:seconds` or `days-hours[:minutes]`. `1:30` is refused, since it could be meant
/// as hours or as minutes.
fn slurm_time(text: &str) -> Option<Duration> {
    const SECONDS_IN_DAY: u64 = 86_400;
    const SECONDS_IN_CLOCK_FIELD: [u64; 3] = [3600, 60, 1];
    let count = |field: &str| field.trim().parse::<u32>().ok().map(u64::from);

    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let fields: Vec<&str> = clock.split(':').collect();
    let is_unambiguous = fields.len() == 3 || (text.contains('-') && fields.len() < 3);
    if !is_unambiguous {
        return None;
    }
    let mut seconds = count(days)? * SECONDS_IN_DAY;
    for (field, seconds_in_field) in fields.into_iter().zip(SECONDS_IN_CLOCK_FIELD) {
        seconds += count(field)? * seconds_in_field;
    }
    Some(Duration::from_secs(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_are_read_as_cluster_users_write_them() {
        let sizes = ["8G", "8 gb", "1.5GiB", "500M", "100k", "8", "G", "-1G", "8 Gbit"];
        let sizes = sizes.map(|text| mebibytes(&text.into()));
        assert_eq!(sizes, [Some(8192), Some(8192), Some(1536), Some(500), Some(1), None, None, None, None]);
        let times = ["2h", "01:30:00", "1-12", "2-00:10:05", "1:30", "90", "1-2:3:4:5"];
        let seconds = times.map(|text| time(&text.into()).map(|time| time.as_secs()));
        assert_eq!(seconds, [Some(7200), Some(5400), Some(129_600), Some(173_405), None, None, None]);
    }
}
