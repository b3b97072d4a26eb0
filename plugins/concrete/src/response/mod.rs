//! The peak, yield and ultimate points of one load-deflection record, from plain numbers.

mod envelope;
mod signal;
#[cfg(test)]
mod tests;

use pozzolan_sdk::names::count;
use pozzolan_sdk::prelude::*;

use envelope::{Envelope, Point};
use signal::Channel;

/// The share of the peak load to which the stiffness is a secant.
const SERVICE: f64 = 0.4;
const SECANT: f64 = 0.75;
/// Below this share of the peak load, the machine may still be finding the specimen.
const CONTACT: f64 = 0.1;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Yield {
    /// Where the rising branch first reaches `level`.
    Level,
    /// Where the secant through 0.75 of the peak load reaches the peak load.
    Secant,
    /// The corner of the elastic-plastic line that has the peak load and the same area up to the peak.
    EqualEnergy,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub yields: Yield,
    pub level: f64,
    pub toe: bool,
}

/// NaN stands for what is undefined, and the notes then say why.
#[derive(Debug)]
pub struct Response {
    pub peak_load: f64,
    pub peak_deflection: f64,
    pub yield_deflection: f64,
    pub ultimate_deflection: f64,
    pub stiffness: f64,
    pub absorbed_energy: f64,
    pub total_energy: f64,
    /// The recorded deflection that is taken as zero.
    pub zero_offset: f64,
    pub is_past_peak: bool,
    pub notes: Vec<String>,
}

impl Response {
    /// Missing readings are NaN. With no `deflection`, only the peak load is found.
    pub fn of(load: &[f64], deflection: Option<&[f64]>, definition: Definition) -> Self {
        let nan = f64::NAN;
        let mut response = Self {
            peak_load: nan,
            peak_deflection: nan,
            yield_deflection: nan,
            ultimate_deflection: nan,
            stiffness: nan,
            absorbed_energy: nan,
            total_energy: nan,
            zero_offset: nan,
            is_past_peak: false,
            notes: Vec::new(),
        };
        let (load, noise) = &signal::sifted(load, &mut response.notes);
        let Some(peak) = greatest(load.iter().map(|load| load.abs())) else {
            response.notes.push("the load is missing throughout".into());
            return response;
        };
        response.peak_load = load[peak].abs();
        response.is_past_peak = signal::falls(&load[peak..], *noise);
        match deflection.map(|deflection| Record::new(load, deflection, peak, &mut response.notes)) {
            Some(Ok(record)) => response.measure(&record, definition),
            Some(Err(reason)) => response.notes.push(reason.into()),
            None => {}
        }
        response
    }

    pub fn ductility(&self) -> f64 {
        self.ultimate_deflection / self.yield_deflection
    }

    fn measure(&mut self, record: &Record, Definition { yields, level, toe }: Definition) {
        let mut envelope = Envelope::new(&record.points, record.top, record.deflection_noise);
        let seated = toe.then(|| envelope.seat(record.load_noise, record.deflection_noise));
        if seated == Some(None) {
            self.notes.push("too little of the rise is recorded to correct the zero".into());
        }
        let zero = seated.flatten().unwrap_or_else(|| {
            envelope.close();
            0.0
        });
        self.zero_offset = if zero == 0.0 { 0.0 } else { zero * record.direction };
        self.peak_deflection = record.peak_deflection - zero;

        let positive = |deflection: Option<f64>| deflection.filter(|&x| x > 0.0).unwrap_or(f64::NAN);
        let top_deflection = record.points[record.top].deflection - zero;
        self.yield_deflection = positive(match yields {
            Yield::Level => envelope.rising(level),
            Yield::Secant => envelope.rising(SECANT).map(|deflection| deflection / SECANT),
            Yield::EqualEnergy => Some(2.0 * (top_deflection - envelope.area(top_deflection) / envelope.top)),
        });
        if self.yield_deflection.is_nan() {
            self.notes.push("no yield: the load is reached with no deflection".into());
        } else if self.yield_deflection > top_deflection * (1.0 + 1e-9) {
            self.notes.push("by this definition the yield lies past the peak".into());
        }
        self.stiffness = SERVICE * envelope.top / positive(envelope.rising(SERVICE));
        if self.stiffness.is_nan() {
            self.notes.push(format!("no stiffness: {SERVICE} of the peak is reached with no deflection"));
        }

        let ultimate = envelope.falling(level);
        if ultimate.is_none() {
            let unloads = record.points.last().is_some_and(|last| last.load < level * envelope.top);
            self.notes.push(match unloads {
                true => format!("no ultimate: the load falls to {level} of the peak only in unloading"),
                false => format!("no ultimate: the record ends before the load falls to {level} of the peak"),
            });
        }
        self.ultimate_deflection = ultimate.unwrap_or(f64::NAN);
        self.total_energy = envelope.area(f64::INFINITY);
        self.absorbed_energy = ultimate.map_or(self.total_energy, |ultimate| envelope.area(ultimate));
    }
}

/// The position of the first of the greatest finite values.
fn greatest(values: impl Iterator<Item = f64>) -> Option<usize> {
    let finite = values.enumerate().filter(|(_, value)| value.is_finite());
    finite.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(i, _)| i)
}

/// A record from the start of loading, with both channels made positive and quiet.
struct Record {
    points: Vec<Point>,
    /// The position of the greatest load, once the noise is gone.
    top: usize,
    /// The deflection at the greatest recorded load.
    peak_deflection: f64,
    /// The sign of the recorded deflection's change under load.
    direction: f64,
    load_noise: f64,
    deflection_noise: f64,
}

impl Record {
    fn new(
        load: &[f64],
        deflection: &[f64],
        peak: usize,
        notes: &mut Vec<String>,
    ) -> Result<Self, &'static str> {
        let (peak_load, sign) = (load[peak].abs(), load[peak].signum());
        if peak_load == 0.0 {
            return Err("the load is zero throughout");
        }
        let at_peak = bridged(deflection, peak).ok_or("the deflection is not recorded up to the peak")?;
        let complete = |&i: &usize| load[i].is_finite() && (i == peak || deflection[i].is_finite());
        let rows: Vec<usize> = (0..load.len()).filter(complete).collect();
        if rows.len() < load.len() {
            notes.push(format!("{} with a missing value passed over", count(load.len() - rows.len(), "row")));
        }
        let deflection: Vec<f64> =
            rows.iter().map(|&i| if i == peak { at_peak } else { deflection[i] }).collect();
        let load: Vec<f64> = rows.iter().map(|&i| sign * load[i]).collect();
        let peak = rows.partition_point(|&i| i < peak);

        let loaded: Vec<bool> = load.iter().map(|&load| load >= CONTACT * peak_load).collect();
        let mut load = Channel::new(load, &loaded, peak_load);
        let top = greatest(load.values.iter().copied()).unwrap_or(peak);
        let reaches =
            |share: f64| load.values.iter().position(|&x| x >= share * load.values[top]).unwrap_or(top);
        let (contact, risen) = (reaches(CONTACT), reaches(0.85));
        let travel = deflection[top] - deflection[contact.saturating_sub(1)];
        if travel == 0.0 || !travel.is_finite() {
            return Err("the deflection does not change before the peak");
        }
        let direction = travel.signum();
        let deflection = deflection.into_iter().map(|x| direction * x).collect();
        let mut deflection = Channel::new(deflection, &loaded, travel.abs());

        if let strays @ 1.. = deflection.replace_strays(false) {
            notes.push(format!("{} passed over", count(strays, "stray deflection")));
        }
        // A wider window would round the corner at yield.
        signal::smooth(&mut load, &mut deflection, risen.saturating_sub(contact) / 8);
        let top = greatest(load.values.iter().copied()).unwrap_or(top);
        let start = greatest(deflection.values[..contact.min(top)].iter().map(|x| -x)).unwrap_or(0);
        let points = deflection.values.iter().zip(&load.values).skip(start);
        Ok(Self {
            points: points.map(|(&deflection, &load)| Point { deflection, load }).collect(),
            top: top - start,
            peak_deflection: deflection.values[peak],
            direction,
            load_noise: load.noise,
            deflection_noise: deflection.noise,
        })
    }
}

/// The value in a row, or else one interpolated between the nearest on both sides.
fn bridged(values: &[f64], row: usize) -> Option<f64> {
    let before = values[..=row].iter().rposition(|value| value.is_finite())?;
    let after = row + values[row..].iter().position(|value| value.is_finite())?;
    let share = (row - before) as f64 / (after - before).max(1) as f64;
    Some(values[before] + share * (values[after] - values[before]))
}
