//! This file corrects the toe of a load-deflection curve, which is its soft start.
//!
//! Seating, slack, a preload and an offset gauge all shift the deflections, and with them the stiffness and
//! the ductility. The true zero is taken to be where the steepest chord of the lower rise meets zero load.
//! The tolerances were chosen by trial, and their comments say which way they err when they are moved.

use super::envelope::{Envelope, Point};

/// Each chord spans this share of the peak load.
const CHORD_SHARE: f64 = 0.2;
/// A chord starts at each whole percent of the peak load, up to this one.
const HIGHEST_START_PERCENT: u32 = 40;

// A chord counts as equally steep within these two. Larger ones choose a chord that is still in the toe, and
// smaller ones let noise choose.
/// Its run may be this multiple of the steepest chord's.
const EQUAL_RUN: f64 = 1.002;
/// Its run may be longer still by this many standard deviations of the noise.
const EQUAL_RUN_IN_DEVIATIONS: f64 = 5.0;

// The very start counts as steeper than every chord only by both of these margins. With less margin, noise
// at the start hides a real toe. With more, a beam that cracks early is shifted.
/// Its run must be under this share of the steepest chord's.
const STEEPER_START: f64 = 0.9;
/// Its run must be shorter still by this many standard deviations of the noise.
const STEEPER_START_IN_DEVIATIONS: f64 = 12.0;

// A shift within the sum of these two is not made. Larger ones leave real toes uncorrected, and smaller ones
// shift curves that have none.
/// This part is a share of the chord's run.
const NEGLIGIBLE_SHIFT: f64 = 0.02;
/// This part is in standard deviations of the noise, which grows as the chord is extended.
const NEGLIGIBLE_SHIFT_IN_DEVIATIONS: f64 = 3.0;

/// A straight line between two points of the rise.
#[derive(Clone, Copy)]
struct Chord {
    /// The load at its lower end, as a share of the peak.
    start_share: f64,
    start_deflection: f64,
    /// The deflection that it gains over [`CHORD_SHARE`] of the peak load. The steepest chord has the least.
    run: f64,
}

impl Chord {
    fn starting_at(envelope: &Envelope, start_share: f64) -> Self {
        let start_deflection = envelope.first_reaches(start_share);
        let run = envelope.first_reaches(start_share + CHORD_SHARE) - start_deflection;
        Self { start_share, start_deflection, run }
    }

    /// Returns a chord from the same start, with the envelope's slope over the first quarter of this one.
    fn with_initial_slope(self, envelope: &Envelope) -> Self {
        let end_of_quarter = envelope.first_reaches(self.start_share + CHORD_SHARE / 4.0);
        Self { run: 4.0 * (end_of_quarter - self.start_deflection), ..self }
    }

    fn deflection_at_zero_load(self) -> f64 {
        self.start_deflection - self.run * self.start_share / CHORD_SHARE
    }
}

/// Cuts the toe off the envelope, and measures the rest from the true zero. Returns the deflection that has
/// become zero, or `None` if too little of the rise is recorded. The noises are standard deviations.
pub fn correct(envelope: &mut Envelope, load_noise: f64, deflection_noise: f64) -> Option<f64> {
    let chords = chords_of_lower_rise(envelope);
    // A gauge that sticks and then jumps gives chords with no run at all.
    let shortest_run = chords.iter().map(|chord| chord.run).filter(|&run| run > 0.0).reduce(f64::min)?;
    // This is the noise of both channels, as a deflection.
    let noise = deflection_noise + load_noise * shortest_run / (CHORD_SHARE * envelope.peak_load);

    // Of chords that are equally steep, the lowest needs the shortest extension.
    let longest_run = EQUAL_RUN * shortest_run + EQUAL_RUN_IN_DEVIATIONS * noise;
    let mut chord = *chords.iter().find(|chord| chord.run > 0.0 && chord.run <= longest_run)?;
    // A specimen that is stiffer at once than it ever is again was seated well, and has cracked early.
    let initial = chords[0].with_initial_slope(envelope);
    if initial.run > 0.0 && initial.run + STEEPER_START_IN_DEVIATIONS * noise < STEEPER_START * shortest_run {
        chord = initial;
    }

    let zero = chord.deflection_at_zero_load();
    // A curve that bends over from the start has chords that meet zero load a little before it does.
    let bends_over = zero < 0.0 && -zero < envelope.start().deflection / 2.0;
    let negligible = NEGLIGIBLE_SHIFT * chord.run
        + NEGLIGIBLE_SHIFT_IN_DEVIATIONS * noise * (1.0 + chord.start_share / CHORD_SHARE);
    if bends_over || zero.abs() <= negligible {
        return Some(0.0);
    }
    let start = Point { deflection: chord.start_deflection, load: chord.start_share * envelope.peak_load };
    envelope.restart(start, zero);
    Some(zero)
}

/// Returns the chords from the lowest up. An envelope that starts under too high a load has none.
fn chords_of_lower_rise(envelope: &Envelope) -> Vec<Chord> {
    let lowest_share = (envelope.start().load / envelope.peak_load).max(0.0);
    if lowest_share > f64::from(HIGHEST_START_PERCENT) / 100.0 {
        return Vec::new();
    }
    let mut chords = vec![Chord::starting_at(envelope, lowest_share)];
    for percent in 1..=HIGHEST_START_PERCENT {
        let share = f64::from(percent) / 100.0;
        if share > lowest_share {
            chords.push(Chord::starting_at(envelope, share));
        }
    }
    chords
}
