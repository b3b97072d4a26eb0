//! This module interpolates one test's log at the times of its frames. It gives no reading for a time outside
//! the log, or in a long gap over which the reading changed, since that would be a guess.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{ends, median};

/// A reading that changes is not interpolated over more than this many of the log's usual steps. It was
/// chosen by trial: a smaller number leaves more frames of an uneven log without a reading.
pub const LONGEST_GAP: f64 = 10.0;
/// A reading counts as changed by more than this share of its range, so that a load which is held during a
/// pause is still interpolated. It was chosen by trial: a smaller share takes noise and creep for a change.
const LEAST_CHANGE: f64 = 0.02;

pub struct Log {
    time: Column,
    /// The earliest and the latest time. If there is no time at all, `start` is above `end`.
    start: f64,
    end: f64,
    is_in_order: bool,
    /// The median time from one row to the next.
    usual_step: f64,
    channels: Vec<Channel>,
}

/// One column of the log, such as the load.
struct Channel {
    column: Column,
    /// The rows that have both a time and a reading.
    samples: Vec<Sample>,
    /// The greatest reading less the least.
    range: f64,
}

struct Sample {
    time: f64,
    reading: f64,
}

impl Log {
    pub fn new(rows: &Table, time: &Column, channels: &[Column]) -> Result<Self> {
        let times = rows.numbers(&time.name)?;
        let [start, end] = ends(times.iter().copied());
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step > 0.0);
        Ok(Self {
            time: time.clone(),
            start,
            end,
            is_in_order: times.iter().filter(|time| time.is_finite()).is_sorted(),
            usual_step: median(steps),
            channels: channels
                .iter()
                .map(|column| Channel::new(rows, &times, column))
                .collect::<Result<_>>()?,
        })
    }

    /// Whether the times never go back. They do where the logs of several tests have been stacked.
    pub fn is_in_order(&self) -> bool {
        self.is_in_order
    }

    /// A frame's row, with the readings at its time. The log must be in order.
    ///
    /// `for_test` tells in a message whose log this is, as in ` for specimen B1`. It may be empty.
    pub fn join(&self, mut frame: Table, for_test: &str, host: Host) -> Result<Table> {
        let time = &self.time;
        let now = frame.conform(std::slice::from_ref(time), host)?.numbers(&time.name)?[0];
        if now.is_nan() {
            bail!("this stage has no `{}`, so its load is not known", time.name);
        }
        if self.start > self.end {
            bail!("`log` has no `{}`{for_test}", time.name);
        }
        if !(self.start..=self.end).contains(&now) {
            bail!(
                "this stage is at {}, and `log`{for_test} runs only from {} to {}",
                time.amount(now),
                time.amount(self.start),
                time.amount(self.end)
            );
        }
        for channel in &self.channels {
            frame = frame.with(&channel.column, vec![channel.reading_at(now, self.usual_step)]);
        }
        Ok(frame)
    }
}

impl Channel {
    fn new(rows: &Table, times: &[f64], column: &Column) -> Result<Self> {
        let readings = rows.numbers(&column.name)?;
        let [least, greatest] = ends(readings.iter().copied());
        let samples = times
            .iter()
            .zip(readings)
            .map(|(&time, reading)| Sample { time, reading })
            .filter(|sample| (sample.time + sample.reading).is_finite())
            .collect();
        Ok(Self { column: column.clone(), samples, range: greatest - least })
    }

    /// The reading at a time, or NaN if that cannot be known.
    fn reading_at(&self, now: f64, usual_step: f64) -> f64 {
        let (earlier, later) =
            self.samples.split_at(self.samples.partition_point(|sample| sample.time <= now));
        let Some(before) = earlier.last() else { return f64::NAN };
        if before.time == now {
            return before.reading;
        }
        let Some(after) = later.first() else { return f64::NAN };

        let duration = after.time - before.time;
        let change = after.reading - before.reading;
        if duration > LONGEST_GAP * usual_step && change.abs() > LEAST_CHANGE * self.range {
            return f64::NAN;
        }
        before.reading + change * (now - before.time) / duration
    }
}
