//! Converts a Parquet file's zoned timestamps to the clock of their zone, and its durations to seconds.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::file::metadata::FileMetaData;
use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::Int64Type;
use pozzolan_sdk::arrow_array::{ArrayRef, Int64Array};
use pozzolan_sdk::arrow_schema::{DataType, Schema, TimeUnit};
use pozzolan_sdk::{Error, IntoArray, Result};

/// The zone that each column of timestamps was written with, by the column's name. The parquet crate gives
/// UTC instead where the writer has changed the resolution, as it must for whole seconds.
pub fn written_zones(metadata: &FileMetaData) -> HashMap<String, String> {
    let mut zones = HashMap::new();
    for field in written_schema(metadata).iter().flat_map(Schema::fields) {
        if let DataType::Timestamp(_, Some(zone)) = field.data_type() {
            zones.insert(field.name().clone(), zone.to_string());
        }
    }
    zones
}

fn written_schema(metadata: &FileMetaData) -> Option<Schema> {
    let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()
}

/// Turns timestamps, which are stored in UTC, into what a clock showed in a zone such as `Europe/Berlin` or
/// `+01:00`.
pub fn on_local_clock(timestamps: &ArrayRef, unit: TimeUnit, zone_name: &str) -> Result<ArrayRef> {
    let zone = DateTimeParser::new().parse_time_zone(zone_name).map_err(|_| {
        Error::new(format!("the time zone `{zone_name}` is not known")).help("save the times without a zone")
    })?;
    let ticks_per_second = ticks_per_second(unit);
    let local: Int64Array = ticks(timestamps)?.unary_opt(|ticks| {
        let moment = Timestamp::from_second(ticks.div_euclid(ticks_per_second)).ok()?;
        ticks.checked_add(i64::from(zone.to_offset(moment).seconds()) * ticks_per_second)
    });
    Ok(arrow_cast::cast(&local, &DataType::Timestamp(unit, None))?)
}

pub fn in_seconds(durations: &ArrayRef, unit: TimeUnit) -> Result<ArrayRef> {
    let as_seconds = |ticks: i64| ticks as f64 / ticks_per_second(unit) as f64;
    let seconds: Vec<f64> =
        ticks(durations)?.iter().map(|ticks| ticks.map_or(f64::NAN, as_seconds)).collect();
    Ok(seconds.into_array())
}

fn ticks(times: &ArrayRef) -> Result<Int64Array> {
    Ok(arrow_cast::cast(times, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}

fn ticks_per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}
