//! One test's readings over time, to be interpolated at its frames.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::ends;

/// A reading that changes is not interpolated over more than this many of the log's usual steps.
pub const GAP: f64 = 10.0;
/// A reading counts as changed by more than this share of its range.
const CHANGE: f64 = 0.02;

pub struct Log {
    time: Column,
    span: [f64; 2],
    is_in_order: bool,
    usual_step: f64,
    channels: Vec<Channel>,
}

struct Channel {
    column: Column,
    /// Each time at which it was read, with the reading.
    points: Vec<(f64, f64)>,
    range: f64,
}

impl Log {
    pub fn new(rows: &Table, time: &Column, channels: &[Column]) -> Result<Self> {
        let times = rows.numbers(&time.name)?;
        let channel = |column: &Column| {
            let values = rows.numbers(&column.name)?;
            let [least, most] = ends(values.iter().copied());
            let points = times.iter().copied().zip(values).filter(|(time, value)| (time + value).is_finite());
            Ok(Channel { column: column.clone(), points: points.collect(), range: most - least })
        };
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step > 0.0);
        Ok(Self {
            time: time.clone(),
            span: ends(times.iter().copied()),
            is_in_order: times.iter().filter(|own| own.is_finite()).is_sorted(),
            usual_step: pozzolan_sdk::statistics::median(steps),
            channels: channels.iter().map(channel).collect::<Result<_>>()?,
        })
    }

    pub fn is_in_order(&self) -> bool {
        self.is_in_order
    }

    /// A frame's row, with the readings at its time. The log must be in order. `among` says which of its rows these are.
    pub fn beside(&self, frame: Table, among: &str, host: Host) -> Result<Table> {
        let (time, [first, last]) = (&self.time, self.span);
        let now = frame.conform(std::slice::from_ref(time), host)?.numbers(&time.name)?[0];
        if now.is_nan() {
            bail!("this stage has no `{}`, so its load is not known", time.name);
        }
        if first > last {
            bail!("`log` has no `{}`{among}", time.name);
        }
        if !(first..=last).contains(&now) {
            let [now, first, last] = [now, first, last].map(|own| time.amount(own));
            bail!("this stage is at {now}, and `log`{among} runs only from {first} to {last}");
        }
        let with = |frame: Table, own: &Channel| frame.with(&own.column, vec![own.at(now, self.usual_step)]);
        Ok(self.channels.iter().fold(frame, with))
    }
}

impl Channel {
    fn at(&self, now: f64, usual_step: f64) -> f64 {
        let (before, after) = self.points.split_at(self.points.partition_point(|(time, _)| *time <= now));
        match (before.last(), after.first()) {
            (Some(&(t0, y0)), _) if t0 == now => y0,
            (Some(&(t0, y0)), Some(&(t1, y1))) => {
                let is_gap = t1 - t0 > GAP * usual_step && (y1 - y0).abs() > CHANGE * self.range;
                if is_gap { f64::NAN } else { y0 + (y1 - y0) * (now - t0) / (t1 - t0) }
            }
            _ => f64::NAN,
        }
    }
}
