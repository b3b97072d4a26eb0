//! Taking sensor noise and stray readings out of a record. A clean or sparse record passes unchanged.

use pozzolan_sdk::names::count;

/// In a shorter record, noise cannot be told from shape.
const FEWEST_READINGS: usize = 40;
/// Smoothing aims to leave this much noise, as a share of the channel's range.
const QUIET: f64 = 5e-4;
const WIDEST_REACH: usize = 100;

/// One channel of a record.
pub struct Channel {
    pub values: Vec<f64>,
    /// The standard deviation of the noise that is left in the values.
    pub noise: f64,
    range: f64,
    /// Whether the noise is larger than the steps between readings.
    jitters: bool,
    is_long: bool,
}

impl Channel {
    /// The noise is judged where the specimen is `loaded`, since an idle machine may log one value for long.
    pub fn new(values: Vec<f64>, loaded: &[bool], range: f64) -> Self {
        let triples = || values.windows(3).zip(loaded).filter(|(_, loaded)| **loaded).map(|(three, _)| three);
        let mut bends: Vec<f64> = triples().map(|x| (x[0] - 2.0 * x[1] + x[2]).abs()).collect();
        let turns = triples().filter(|x| (x[1] - x[0]) * (x[2] - x[1]) < 0.0).count();
        let (count, mut noise) = (bends.len(), 0.0);
        if count >= FEWEST_READINGS {
            // The median size of a second difference of normal noise is 0.6745 sqrt(6) standard deviations.
            noise = *bends.select_nth_unstable_by(count / 2, f64::total_cmp).1 / 1.652;
        }
        Self { values, noise, range, jitters: turns * 10 > count, is_long: count >= FEWEST_READINGS }
    }

    /// A stray reading stands alone, far from two neighbours that agree and that follow their own neighbours.
    /// Returns how many there were.
    pub fn replace_strays(&mut self) -> usize {
        let mut strays = 0;
        for i in (2..self.values.len().saturating_sub(2)).filter(|_| self.is_long) {
            let x = &self.values[i - 2..=i + 2];
            let between = (x[1] + x[3]) / 2.0;
            let calm = (x[1] - x[0]).abs().max((x[3] - x[1]).abs()).max((x[4] - x[3]).abs());
            if (x[2] - between).abs() > (4.0 * calm).max(8.0 * self.noise).max(0.02 * self.range) {
                self.values[i] = between;
                strays += 1;
            }
        }
        strays
    }

    fn jumps_at(&self, i: usize) -> bool {
        (self.values[i] - self.values[i - 1]).abs() > 8.0 * self.noise + 0.03 * self.range
    }

    /// A Savitzky-Golay filter of the second degree, which leaves the height of a rounded peak as it is.
    fn smooth(&mut self, room: &[usize], most: usize) {
        // Over `n` readings, this filter leaves 9 / (4 n) of the variance.
        let needed = 1.125 * (self.noise / (QUIET * self.range)).powi(2);
        let reach = (needed as usize).min(most).min(WIDEST_REACH);
        if !self.jitters || reach < 2 {
            return;
        }
        let smoothed = |(i, &room): (usize, &usize)| {
            let reach = reach.min(room);
            let (m, window) = (reach as f64, &self.values[i - reach..=i + reach]);
            let weight = |j: usize| 3.0 * (3.0 * m * m + 3.0 * m - 1.0) - 15.0 * (j as f64 - m).powi(2);
            let sum: f64 = window.iter().enumerate().map(|(j, x)| weight(j) * x).sum();
            sum / ((2.0 * m - 1.0) * (2.0 * m + 1.0) * (2.0 * m + 3.0))
        };
        self.values = room.iter().enumerate().map(smoothed).collect();
        self.noise *= (1.125 / reach as f64).sqrt();
    }
}

/// The loads without lone spikes, and without the one value, such as -9999, that a logger writes for no reading.
pub fn sifted(load: &[f64], notes: &mut Vec<String>) -> Vec<f64> {
    let finite = || load.iter().copied().filter(|load| load.is_finite());
    let larger = |a: f64, b: f64| if b.abs() > a.abs() { b } else { a };
    let extreme = finite().fold(0.0, larger);
    let others = || finite().filter(|&load| load != extreme && load != 0.0);
    let next = others().fold(0.0, larger);
    let enough = if next * extreme < 0.0 { 3 } else { FEWEST_READINGS };
    let has_filler = extreme.abs() > 3.0 * next.abs()
        && others().filter(|x| x / next > 0.5).count() >= 2
        && others().count() >= enough;
    let mut load = load.to_vec();
    if has_filler {
        notes.push(format!("a load of {extreme} is off the scale, and taken as missing"));
        load.iter_mut().filter(|load| **load == extreme).for_each(|load| *load = f64::NAN);
    }

    let values: Vec<f64> = load.iter().copied().filter(|load| load.is_finite()).collect();
    // A lone spike must not make all the rest look unloaded.
    let held = values.windows(2).map(|pair| pair[0].abs().min(pair[1].abs())).fold(0.0, f64::max);
    let loaded: Vec<bool> = values.iter().map(|load| load.abs() >= super::CONTACT * held).collect();
    let mut channel = Channel::new(values, &loaded, held);
    if let strays @ 1.. = channel.replace_strays() {
        notes.push(format!("{} passed over", count(strays, "stray load")));
    }
    load.iter_mut().filter(|load| load.is_finite()).zip(channel.values).for_each(|(load, new)| *load = new);
    load
}

/// Smooths both channels, over at most `reach` readings to each side and never across a jump such as a fracture.
pub fn smooth(load: &mut Channel, deflection: &mut Channel, reach: usize) {
    let count = load.values.len();
    let jumps_at = |i: usize| load.jumps_at(i) || deflection.jumps_at(i);
    let mut room = vec![0; count];
    for i in (1..count.saturating_sub(1)).filter(|&i| !jumps_at(i)) {
        room[i] = room[i - 1] + 1;
    }
    for i in (1..count).rev() {
        room[i - 1] = if jumps_at(i) { 0 } else { room[i - 1].min(room[i] + 1) };
    }
    load.smooth(&room, reach);
    deflection.smooth(&room, reach);
}
