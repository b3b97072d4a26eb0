//! A column of dates may count in any of several steps. This file gives them all in days.

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::{
    Date32Type, Date64Type, TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
    TimestampSecondType,
};
use pozzolan_sdk::arrow_array::{Array, ArrayRef, ArrowPrimitiveType};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Returns dates as days since 1970, with NaN where there is none.
pub fn in_days(dates: &ArrayRef) -> Vec<f64> {
    fn counted<T: ArrowPrimitiveType<Native: Into<i64>>>(dates: &ArrayRef, per_day: f64) -> Option<Vec<f64>> {
        let in_days =
            |count: Option<T::Native>| count.map_or(f64::NAN, |count| count.into() as f64 / per_day);
        Some(dates.as_primitive_opt::<T>()?.iter().map(in_days).collect())
    }
    counted::<Date32Type>(dates, 1.0)
        .or_else(|| counted::<Date64Type>(dates, 1e3 * SECONDS_PER_DAY))
        .or_else(|| counted::<TimestampSecondType>(dates, SECONDS_PER_DAY))
        .or_else(|| counted::<TimestampMillisecondType>(dates, 1e3 * SECONDS_PER_DAY))
        .or_else(|| counted::<TimestampMicrosecondType>(dates, 1e6 * SECONDS_PER_DAY))
        .or_else(|| counted::<TimestampNanosecondType>(dates, 1e9 * SECONDS_PER_DAY))
        .unwrap_or_else(|| vec![f64::NAN; dates.len()])
}
