//! This file cleans the loads of a record, so that its peak is one that the specimen really carried.
//!
//! Loggers write fillers such as -9999 for no reading, and sensors give lone spikes. Both are taken out. The
//! other readings stay as they are, because the peak load is never smoothed.

use pozzolan_sdk::names;

use super::channel::{CONTACT_SHARE, Channel, Ends};

/// A number that is written only with nines may be a filler from this size on.
const SMALLEST_FILLER_OF_NINES: f64 = 999.0;
/// Any number of this size may be a filler, as 1e30 is.
const HUGE_FILLER: f64 = 1e20;
/// A load such as 999 is real if it has the sign of the greatest other load, and at most this multiple of it.
const MOST_TIMES_GREATEST: f64 = 2.0;

/// A load has passed its peak once it has fallen by this share, beyond its noise.
const LEAST_FALL: f64 = 0.02;
/// The fall must also exceed this many standard deviations of the noise. It was chosen by trial: with fewer,
/// the noise of a long record passes for a fall, and with more, a short real fall is missed.
const FALL_IN_DEVIATIONS: f64 = 7.0;
/// A last reading within this share of a tenth, a hundredth or a thousandth of the peak has lost digits.
const LOST_DIGITS_TOLERANCE: f64 = 0.1;

/// The loads of a record without fillers and spikes.
pub struct CleanLoad {
    /// There is one for each row, and it is NaN where the reading is missing.
    pub values: Vec<f64>,
    /// The standard deviation of their noise.
    noise: f64,
}

impl CleanLoad {
    /// Cleans the loads, and notes how many readings that changed.
    pub fn new(recorded: &[f64], notes: &mut Vec<String>) -> Self {
        let mut values = without_fillers(recorded, notes);

        let known: Vec<f64> = values.iter().copied().filter(|load| load.is_finite()).collect();
        let sustained = greatest_sustained(&known);
        let is_loaded: Vec<bool> = known.iter().map(|load| load.abs() >= CONTACT_SHARE * sustained).collect();
        let mut channel = Channel::new(known, &is_loaded, sustained);
        let strays = channel.replace_strays(Ends::ReplaceSpikes);
        if strays > 0 {
            notes.push(format!("{} passed over", names::count(strays, "stray load")));
        }
        for (load, cleaned) in values.iter_mut().filter(|load| load.is_finite()).zip(channel.values) {
            *load = cleaned;
        }
        Self { values, noise: channel.noise }
    }

    /// Whether the load falls after its peak, by more than its noise explains.
    pub fn falls_after(&self, peak_row: usize) -> bool {
        let peak = self.values[peak_row];
        let shares: Vec<f64> = self.values[peak_row..]
            .iter()
            .map(|load| load / peak)
            .filter(|share| share.is_finite())
            .collect();
        let Some((&last, earlier)) = shares.split_last() else { return false };
        let fallen = 1.0 - LEAST_FALL - FALL_IN_DEVIATIONS * self.noise / peak.abs();
        earlier.iter().any(|&share| share < fallen) || (last < fallen && !has_lost_digits(last))
    }
}

/// Whether the last load's share of the peak suggests a file that was cut in mid-number, as 93 for 930.
fn has_lost_digits(share: f64) -> bool {
    [10.0, 100.0, 1000.0].iter().any(|times| (share * times - 1.0).abs() < LOST_DIGITS_TOLERANCE)
}

/// Returns the loads with NaN in place of each filler.
fn without_fillers(recorded: &[f64], notes: &mut Vec<String>) -> Vec<f64> {
    let mut greatest_real: f64 = 0.0;
    for &load in recorded {
        if load.is_finite() && !may_be_filler(load) && load.abs() > greatest_real.abs() {
            greatest_real = load;
        }
    }

    let mut loads = recorded.to_vec();
    let mut fillers = 0;
    for load in &mut loads {
        if load.is_finite()
            && may_be_filler(*load)
            && !(0.0..=MOST_TIMES_GREATEST).contains(&(*load / greatest_real))
        {
            *load = f64::NAN;
            fillers += 1;
        }
    }
    if fillers > 0 {
        notes.push(format!("{} such as -9999 taken as missing", names::count(fillers, "filler")));
    }
    loads
}

/// Whether it is a number that loggers write for no reading: -999, 9999.9, 1e30 and the like.
fn may_be_filler(load: f64) -> bool {
    let size = load.abs();
    let is_all_nines = || size.to_string().bytes().all(|digit| digit == b'9' || digit == b'.');
    size >= HUGE_FILLER || (size >= SMALLEST_FILLER_OF_NINES && is_all_nines())
}

/// Returns the greatest magnitude that three readings in a row all reach. Beside the plain maximum, which
/// may be a spike, all other readings could look unloaded.
fn greatest_sustained(loads: &[f64]) -> f64 {
    let least_magnitude = |three: &[f64]| three[0].abs().min(three[1].abs()).min(three[2].abs());
    loads.windows(3).map(least_magnitude).fold(0.0, f64::max)
}
