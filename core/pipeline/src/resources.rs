//! A node's `resources`: what each of its tasks asks of a cluster. No result depends on them.

use std::time::Duration;

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

/// What is `None` is left to the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub cpus: Option<u16>,
    /// In MiB.
    pub memory: Option<u64>,
    pub time: Option<Duration>,
    pub partition: Option<String>,
}

impl Resources {
    pub const KEYS: [&str; 4] = ["cpus", "memory", "time", "partition"];

    pub fn read(entries: &SettingsJson, place: &Place) -> Result<Self> {
        let mut reader = Reader { entries, place, mistakes: Vec::new() };
        let cpus = |json: &Json| u16::try_from(json.as_u64()?).ok().filter(|cpus| *cpus > 0);
        let partition = |json: &Json| {
            let name = crate::wording::plain(json);
            let is_name =
                !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.,+".contains(c));
            is_name.then_some(name)
        };
        let resources = Self {
            cpus: reader.read("cpus", "a whole number, 1 or more", cpus),
            memory: reader.read("memory", "a size with its unit, such as `500M` or `8GB`", |json| {
                memory(json.as_str()?)
            }),
            time: reader.read(
                "time",
                "a time with its unit, such as `30min` or `2h`, or else `01:30:00`",
                |json| time(json.as_str()?).filter(|time| !time.is_zero()),
            ),
            partition: reader.read(
                "partition",
                "the name of a partition, or several with commas between them",
                partition,
            ),
        };
        Error::all(reader.mistakes).map(|()| resources)
    }

    pub fn schema() -> Json {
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

struct Reader<'a> {
    entries: &'a SettingsJson,
    place: &'a Place,
    mistakes: Vec<Error>,
}

impl Reader<'_> {
    fn read<T>(&mut self, key: &str, form: &str, parse: impl Fn(&Json) -> Option<T>) -> Option<T> {
        let parsed = parse(self.entries.get(key).filter(|json| !json.is_null())?);
        if parsed.is_none() {
            self.mistakes.push(Error::new(format!("`{key}` must be {form}")).at(self.place.join(key)));
        }
        parsed
    }
}

/// As on a cluster, a gigabyte of memory is 1024 megabytes. A bare number could be meant as either.
fn memory(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(['K', 'M', 'G', 'T'])?);
    let power = "KMGT".find(&unit[..1]).filter(|_| ["", "B", "IB"].contains(&&unit[1..]))?;
    let mebibytes = number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32 - 1);
    (mebibytes > 0.0 && mebibytes < 1e12).then(|| mebibytes.ceil() as u64)
}

/// With units, or as `[days-]hours:minutes:seconds` or `days-hours[:minutes]`. `1:30` could be meant as hours or minutes.
fn time(text: &str) -> Option<Duration> {
    if text.contains(char::is_alphabetic) {
        return humantime::parse_duration(text).ok();
    }
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let fields: Vec<u32> = [days]
        .into_iter()
        .chain(clock.split(':'))
        .map(|own| own.trim().parse().ok())
        .collect::<Option<_>>()?;
    let seconds =
        fields.iter().zip([86_400, 3600, 60, 1]).map(|(count, each)| u64::from(*count) * each).sum();
    (fields.len() == 4 || (text.contains('-') && fields.len() < 4)).then(|| Duration::from_secs(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_are_read_as_cluster_users_write_them() {
        let sizes = ["8G", "8 gb", "1.5GiB", "500M", "100k", "8", "G", "-1G", "8 Gbit"].map(memory);
        assert_eq!(sizes, [Some(8192), Some(8192), Some(1536), Some(500), Some(1), None, None, None, None]);
        let times = ["2h", "01:30:00", "1-12", "2-00:10:05", "1:30", "90", "1-2:3:4:5"];
        let seconds = times.map(|text| time(text).map(|time| time.as_secs()));
        assert_eq!(seconds, [Some(7200), Some(5400), Some(129_600), Some(173_405), None, None, None]);
    }
}
