//! This file reads strength, stiffness, ductility and energy from one load-deflection record.
//!
//! No record is an error. What cannot be measured is NaN and has a note, so that one bad test does not stop
//! the others.

use pozzolan_sdk::prelude::*;

use super::envelope::Envelope;
use super::load::CleanLoad;
use super::record::{Record, position_of_greatest};
use super::toe;

/// The stiffness is the secant to this share of the peak load, which stands for the load in service.
const SERVICE_SHARE: f64 = 0.4;
/// The secant of [`Yield::Secant`] goes through this share of the peak load.
const SECANT_SHARE: f64 = 0.75;
/// A yield that exceeds the peak's deflection by less than this share differs from it only by rounding.
const ROUNDING: f64 = 1e-9;

/// The definitions of the yield point that a user can choose from.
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

/// The user's choices of how to measure.
#[derive(Clone, Copy)]
pub struct Definitions {
    pub yield_point: Yield,
    /// The share of the peak load that marks the ultimate point, and the yield point of [`Yield::Level`].
    pub level: f64,
    /// Whether the zero of the deflection is corrected for seating, slack and a preload.
    pub corrects_toe: bool,
}

/// The results of one record, in the units of its readings. NaN stands for what is undefined.
#[derive(Debug)]
pub struct Measures {
    pub peak_load: f64,
    pub peak_deflection: f64,
    pub yield_deflection: f64,
    pub ultimate_deflection: f64,
    pub stiffness: f64,
    /// The area under the envelope up to the ultimate point, or to its end where there is none.
    pub absorbed_energy: f64,
    pub total_energy: f64,
    /// The recorded deflection that is taken as zero.
    pub zero_offset: f64,
    /// Whether the load falls after its peak. If not, the specimen may have carried more.
    pub is_past_peak: bool,
    /// They say why a result is undefined, and which readings were passed over.
    pub notes: Vec<String>,
}

impl Measures {
    /// Measures a record whose missing readings are NaN. With no `deflection`, only the peak load is found.
    pub fn of(load: &[f64], deflection: Option<&[f64]>, definitions: Definitions) -> Self {
        let mut measures = Self::undefined();
        let load = CleanLoad::new(load, &mut measures.notes);
        let Some(peak_row) = position_of_greatest(load.values.iter().map(|load| load.abs())) else {
            measures.notes.push("the load is missing throughout".into());
            return measures;
        };
        measures.peak_load = load.values[peak_row].abs();
        measures.is_past_peak = load.falls_after(peak_row);
        if let Some(deflection) = deflection {
            match Record::new(&load.values, deflection, peak_row, &mut measures.notes) {
                Ok(record) => measures.measure_record(&record, definitions),
                Err(reason) => measures.notes.push(reason.into()),
            }
        }
        measures
    }

    pub fn ductility(&self) -> f64 {
        self.ultimate_deflection / self.yield_deflection
    }

    fn undefined() -> Self {
        Self {
            peak_load: f64::NAN,
            peak_deflection: f64::NAN,
            yield_deflection: f64::NAN,
            ultimate_deflection: f64::NAN,
            stiffness: f64::NAN,
            absorbed_energy: f64::NAN,
            total_energy: f64::NAN,
            zero_offset: f64::NAN,
            is_past_peak: false,
            notes: Vec::new(),
        }
    }

    fn measure_record(&mut self, record: &Record, definitions: Definitions) {
        let mut envelope = Envelope::new(&record.points, record.smoothed_peak, record.deflection_noise);
        let mut zero = 0.0;
        if definitions.corrects_toe {
            match toe::correct(&mut envelope, record.load_noise, record.deflection_noise) {
                Some(true_zero) => zero = true_zero,
                None => self.notes.push("too little of the rise is recorded to correct the zero".into()),
            }
        }
        envelope.join_to_origin();
        // Multiplying a zero by a negative direction would show it as -0.
        self.zero_offset = if zero == 0.0 { 0.0 } else { zero * record.direction };
        self.peak_deflection = record.peak_deflection - zero;

        let smoothed_peak_deflection = record.points[record.smoothed_peak].deflection - zero;
        self.measure_yield(&envelope, smoothed_peak_deflection, definitions);
        self.measure_stiffness(&envelope);
        self.measure_ultimate(&envelope, record, definitions.level);
    }

    fn measure_yield(&mut self, envelope: &Envelope, peak_deflection: f64, definitions: Definitions) {
        let deflection = match definitions.yield_point {
            Yield::Level => envelope.rises_to(definitions.level),
            Yield::Secant => envelope.rises_to(SECANT_SHARE).map(|deflection| deflection / SECANT_SHARE),
            // Up to the peak, an elastic-plastic line has the area `load * (peak - yield / 2)`.
            Yield::EqualEnergy => {
                Some(2.0 * (peak_deflection - envelope.area(peak_deflection) / envelope.peak_load))
            }
        };
        self.yield_deflection = positive_or_nan(deflection);
        if self.yield_deflection.is_nan() {
            self.notes.push("no yield: the load is reached with no deflection".into());
        } else if self.yield_deflection > peak_deflection * (1.0 + ROUNDING) {
            self.notes.push("by this definition the yield lies past the peak".into());
        }
    }

    fn measure_stiffness(&mut self, envelope: &Envelope) {
        let deflection = positive_or_nan(envelope.rises_to(SERVICE_SHARE));
        self.stiffness = SERVICE_SHARE * envelope.peak_load / deflection;
        if self.stiffness.is_nan() {
            self.notes
                .push(format!("no stiffness: {SERVICE_SHARE} of the peak is reached with no deflection"));
        }
    }

    /// Finds the ultimate point, and the energies that end there and at the end of the record.
    fn measure_ultimate(&mut self, envelope: &Envelope, record: &Record, level: f64) {
        self.total_energy = envelope.area(f64::INFINITY);
        if let Some(ultimate) = envelope.falls_to(level) {
            self.ultimate_deflection = ultimate;
            self.absorbed_energy = envelope.area(ultimate);
            return;
        }
        self.absorbed_energy = self.total_energy;
        let ends_unloaded = record.points.last().is_some_and(|last| last.load < level * envelope.peak_load);
        self.notes.push(if ends_unloaded {
            format!("no ultimate: the load falls to {level} of the peak only in unloading")
        } else {
            format!("no ultimate: the record ends before the load falls to {level} of the peak")
        });
    }
}

fn positive_or_nan(deflection: Option<f64>) -> f64 {
    deflection.filter(|&deflection| deflection > 0.0).unwrap_or(f64::NAN)
}
