//! Taking sensor noise and stray readings out of a record. A clean or sparse record passes unchanged.

use pozzolan_sdk::names::count;

/// In a shorter record, noise cannot be told from shape.
const FEWEST_READINGS: usize = 40;
/// Smoothing aims to leave this much noise, as a share of the channel's range.
const QUIET: f64 = 5e-4;
const WIDEST_REACH: usize = 100;
/// A load that has fallen by this share has passed its peak.
const FALL: f64 = 0.02;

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

    /// One or two stray readings lie far from neighbours that agree, and that follow their own neighbours. Returns how
    /// many there were. At an end, a jump may be a fracture, so there only `spikes` away from zero are replaced.
    pub fn replace_strays(&mut self, spikes: bool) -> usize {
        let (count, mut strays) = (if self.is_long { self.values.len() } else { 0 }, 0);
        for (i, width) in (0..count).flat_map(|i| [(i, 1), (i, 2)]).filter(|(i, width)| i + width <= count) {
            let (before, after) =
                (&self.values[i.saturating_sub(2)..i], &self.values[i + width..count.min(i + width + 2)]);
            let near = || before.iter().chain(after);
            let between = match (before.last(), after.first()) {
                (Some(a), Some(b)) => (a + b) / 2.0,
                (a, b) => a.or(b).copied().unwrap_or_default(),
            };
            let calm = near().zip(near().skip(1)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            let (limit, is_amid) =
                ((4.0 * calm).max(8.0 * self.noise).max(0.02 * self.range), near().count() == 4);
            let is_stray = |x: &f64| {
                (x - between).abs() > limit
                    && (is_amid || (spikes && x.abs() > between.abs() + 0.1 * self.range))
            };
            if self.values[i..i + width].iter().all(is_stray) {
                self.values[i..i + width].fill(between);
                strays += width;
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

/// Whether it is a number that loggers write for no reading: -999, 9999.9, 1e30 and the like.
fn may_be_filler(value: f64) -> bool {
    let size = value.abs();
    size >= 1e20 || (size >= 999.0 && size.to_string().bytes().all(|digit| b"9.".contains(&digit)))
}

/// The loads without fillers and spikes, and the standard deviation of their noise.
pub fn sifted(load: &[f64], notes: &mut Vec<String>) -> (Vec<f64>, f64) {
    let real = load.iter().copied().filter(|load| load.is_finite() && !may_be_filler(*load));
    let extreme = real.fold(0.0, |a: f64, b| if b.abs() > a.abs() { b } else { a });
    let is_filler =
        |load: f64| load.is_finite() && may_be_filler(load) && !(0.0..=2.0).contains(&(load / extreme));
    if let fillers @ 1.. = load.iter().filter(|load| is_filler(**load)).count() {
        notes.push(format!("{} such as -9999 taken as missing", count(fillers, "filler")));
    }
    let mut load: Vec<f64> = load.iter().map(|&load| if is_filler(load) { f64::NAN } else { load }).collect();

    let values: Vec<f64> = load.iter().copied().filter(|load| load.is_finite()).collect();
    // A spike must not make all the rest look unloaded.
    let held = values.windows(3).map(|x| x[0].abs().min(x[1].abs()).min(x[2].abs())).fold(0.0, f64::max);
    let loaded: Vec<bool> = values.iter().map(|load| load.abs() >= super::CONTACT * held).collect();
    let mut channel = Channel::new(values, &loaded, held);
    if let strays @ 1.. = channel.replace_strays(true) {
        notes.push(format!("{} passed over", count(strays, "stray load")));
    }
    load.iter_mut().filter(|load| load.is_finite()).zip(channel.values).for_each(|(load, new)| *load = new);
    (load, channel.noise)
}

/// Whether the load falls after the first of these readings, by more than its noise.
pub fn falls(load: &[f64], noise: f64) -> bool {
    let shares: Vec<f64> =
        load.iter().map(|later| later / load[0]).filter(|share| share.is_finite()).collect();
    let has_fallen = |share: &f64| *share < 1.0 - FALL - 7.0 * noise / load[0].abs();
    // A file that is cut in mid-number ends on a tenth or a hundredth of the load.
    let is_cut = |share: &f64| [10.0, 100.0, 1000.0].iter().any(|times| (share * times - 1.0).abs() < 0.1);
    shares
        .split_last()
        .is_some_and(|(last, rest)| rest.iter().any(has_fallen) || (has_fallen(last) && !is_cut(last)))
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
