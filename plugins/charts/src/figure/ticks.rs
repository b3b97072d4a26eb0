//! This file chooses the round values at which an axis or a colour bar gets its ticks.
//!
//! It tries ever coarser steps, and takes the first whose labels all have room.

use super::number;
use super::scale::Span;

/// More ticks than this clutter even a long axis. The number was chosen by trial.
const MOST_TICKS: usize = 9;
/// A tick that rounding has put this share of a step beyond the span still counts as within it.
const ROUNDING_SLACK: f64 = 1e-9;
/// Floats cover fewer decades than this, so a longer step leaves at most one tick.
const MOST_DECADES: i32 = 700;

#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    pub value: f64,
    pub label: String,
}

/// Such a function gives the length of axis that a tick with a label needs.
type LabelRoom<'a> = &'a dyn Fn(&str) -> f64;

impl Span {
    /// Gives the closest ticks, at steps of 1, 2 or 5 times a power of ten, that fit on an axis of that
    /// length. Two ticks are kept even if they do not fit.
    pub fn ticks(self, length: f64, room: LabelRoom) -> Vec<Tick> {
        self.ticks_from(i32::MIN, length, room)
    }

    /// Does the same as [`ticks`](Self::ticks), at whole numbers only.
    pub(super) fn whole_ticks(self, length: f64, room: LabelRoom) -> Vec<Tick> {
        self.ticks_from(0, length, room)
    }

    /// No step is less than ten to the power of `least_exponent`.
    fn ticks_from(self, least_exponent: i32, length: f64, room: LabelRoom) -> Vec<Tick> {
        let order = self.width().log10().floor() as i32;
        let mut coarsest = Vec::new();
        for exponent in least_exponent.max(order - 1)..=order + 1 {
            for factor in [1, 2, 5] {
                let ticks = self.multiples(factor, exponent);
                let [first, second, ..] = &ticks[..] else {
                    return if coarsest.is_empty() { ticks } else { coarsest };
                };
                let spacing = self.distance(first, second, length);
                if ticks.len() <= MOST_TICKS && ticks.iter().all(|tick| room(&tick.label) <= spacing) {
                    return ticks;
                }
                coarsest = ticks;
            }
        }
        coarsest
    }

    fn distance(self, from: &Tick, to: &Tick, length: f64) -> f64 {
        (self.share(to.value) - self.share(from.value)) * length
    }

    /// Gives a tick at each multiple of `factor` × 10^`exponent`. All labels show the same power of ten.
    fn multiples(self, factor: i64, exponent: i32) -> Vec<Tick> {
        // Parsing rounds correctly and reaches the subnormal powers, which `powi` does not.
        let step: f64 = format!("{factor}e{exponent}").parse().unwrap_or(1.0);
        let first = (self.low() / step - ROUNDING_SLACK).ceil() as i64;
        let last = (self.high() / step + ROUNDING_SLACK).floor() as i64;
        let largest = (first.abs().max(last.abs()) * factor).max(1);
        let power = number::shown_power(largest.ilog10() as i32 + exponent);
        (first..=last)
            .map(|i| Tick { value: i as f64 * step, label: number::decimal(i * factor, exponent, power) })
            .collect()
    }

    /// Does the same as [`ticks`](Self::ticks), for a span of logarithms to base ten.
    pub(super) fn logarithmic_ticks(self, length: f64, room: LabelRoom) -> Vec<Tick> {
        let within_decades = [self.decade_ticks(&[1, 2, 5], 1), self.decade_ticks(&[1, 3], 1)];
        let whole_decades = (1..MOST_DECADES).map(|stride| self.decade_ticks(&[1], stride));
        let mut candidates = within_decades.into_iter().chain(whole_decades);
        match candidates.find(|ticks| self.labels_fit(ticks, length, room)) {
            Some(ticks) if ticks.len() > 1 => ticks,
            _ => self.even_ticks_on_logarithms(length, room),
        }
    }

    /// Gives ticks at these multiples of every `stride`-th power of ten.
    fn decade_ticks(self, factors: &[i64], stride: i32) -> Vec<Tick> {
        let orders = self.low().floor() as i32..=self.high().ceil() as i32;
        let mut ticks = Vec::new();
        for order in orders.filter(|order| order % stride == 0) {
            for &factor in factors {
                let value = f64::from(order) + (factor as f64).log10();
                if (self.low()..=self.high()).contains(&value) {
                    let label = number::decimal(factor, order, number::shown_power(order));
                    ticks.push(Tick { value, label });
                }
            }
        }
        ticks
    }

    fn labels_fit(self, ticks: &[Tick], length: f64, room: LabelRoom) -> bool {
        ticks.array_windows().all(|[left, right]| {
            self.distance(left, right, length) >= room(&left.label).max(room(&right.label))
        })
    }

    /// Gives evenly stepped values, for a span too narrow to hold two ticks of a decade. They are chosen for
    /// half the length, since the logarithm pushes the upper ones together.
    fn even_ticks_on_logarithms(self, length: f64, room: LabelRoom) -> Vec<Tick> {
        let values = Self::of([10f64.powf(self.low()), 10f64.powf(self.high())]);
        let positive = values.ticks(length / 2.0, room).into_iter().filter(|tick| tick.value > 0.0);
        positive.map(|tick| Tick { value: tick.value.log10(), ..tick }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ends: [f64; 2], length: f64) -> Vec<String> {
        Span::of(ends).ticks(length, &|_| 25.0).into_iter().map(|tick| tick.label).collect()
    }

    fn logarithmic_labels(ends: [f64; 2]) -> Vec<String> {
        let ticks = Span::of(ends.map(f64::log10)).logarithmic_ticks(150.0, &|_| 20.0);
        ticks.into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_are_round_and_thin_out_on_a_short_axis() {
        assert_eq!(labels([-3.0, 84.0], 150.0), ["0", "20", "40", "60", "80"]);
        assert_eq!(labels([-3.0, 84.0], 60.0), ["0", "50"]);
        assert_eq!(labels([-0.1, 0.3], 150.0), ["−0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels([0.0, 1.1e-9], 70.0), ["0", "0.5×10⁻⁹", "1.0×10⁻⁹"]);
    }

    #[test]
    fn logarithmic_ticks_thin_out_to_decades() {
        assert_eq!(logarithmic_labels([0.9, 30.0]), ["1", "2", "5", "10", "20"]);
        assert_eq!(logarithmic_labels([0.5, 2e4]), ["1", "10", "100", "1000", "10000"]);
        assert_eq!(logarithmic_labels([19.0, 31.0]), ["20", "25", "30"]);
    }

    #[test]
    fn any_values_get_distinct_ticks() {
        let tiny = [0.0, 5e-324, 1e-300, 1.000_000_000_002e-300];
        let others = [1.0, 1.0 + 2e-12, 1e300, -1e300, f64::MAX, f64::NAN];
        let values = [&tiny[..], &others].concat();
        for &first in &values {
            for &second in &values {
                let labels = labels([first, second], 150.0);
                assert!((2..=MOST_TICKS).contains(&labels.len()), "{first} to {second}");
                assert!(labels.array_windows().all(|[left, right]| left != right), "{first} to {second}");
            }
        }
    }
}
