//! From values to positions, and the round values at which to put ticks.

use crate::figure::number;

/// Values beyond this would overflow when an axis is made wider than them.
const LARGEST: f64 = 1e300;

/// Whether a value has a place on an axis. A missing one has none.
pub fn drawable(value: f64) -> bool {
    value.abs() <= LARGEST
}

/// A range of values that is never empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    low: f64,
    high: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Span {
    /// The range of the drawable values. Where they are all equal, it is a range around them.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.into_iter().filter(|&v| drawable(v)).fold((f64::MAX, f64::MIN), widen);
        let size = low.abs().max(high.abs());
        if low > high || size < 1.0 / LARGEST {
            Self { low: -1.0, high: 1.0 }
        } else if high - low <= size * 1e-12 {
            Self { low: low - size / 10.0, high: high + size / 10.0 }
        } else {
            Self { low, high }
        }
    }

    pub fn low(self) -> f64 {
        self.low
    }

    pub fn high(self) -> f64 {
        self.high
    }

    /// A little wider, so that no mark touches the frame.
    pub fn padded(self) -> Self {
        let pad = (self.high - self.low) * 0.05;
        Self { low: self.low - pad, high: self.high + pad }
    }

    /// 0 at the low end and 1 at the high one.
    pub fn share(self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// The closest ticks at steps of 1, 2 or 5 times a power of ten that fit on `length`, where each label
    /// needs `room`. Two ticks are kept even if they do not fit.
    pub fn ticks(self, length: f64, whole: bool, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        const MOST: usize = 9;
        let order = (self.high - self.low).log10().floor() as i32;
        let steps = (order - 1..=order + 1).flat_map(|exponent| [1, 2, 5].map(|factor| (factor, exponent)));
        let mut chosen = Vec::new();
        for (factor, exponent) in steps.filter(|&(_, exponent)| !whole || exponent >= 0) {
            let ticks = self.multiples(factor, exponent);
            let [first, second, ..] = &ticks[..] else {
                return if chosen.is_empty() { ticks } else { chosen };
            };
            let spacing = (self.share(second.value) - self.share(first.value)) * length;
            if ticks.len() <= MOST && ticks.iter().all(|tick| room(&tick.label) <= spacing) {
                return ticks;
            }
            chosen = ticks;
        }
        chosen
    }

    /// Like [`ticks`](Self::ticks), for a span of logarithms to base ten.
    pub(crate) fn logarithmic_ticks(self, length: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let at = |factors: &[i64], stride: i32| {
            let orders =
                (self.low.floor() as i32..=self.high.ceil() as i32).filter(|order| order % stride == 0);
            let tick = |order: i32, factor: i64| Tick {
                value: f64::from(order) + (factor as f64).log10(),
                label: number::decimal(factor, order, number::power(order)),
            };
            let all = orders.flat_map(|order| factors.iter().map(move |&factor| tick(order, factor)));
            all.filter(|tick| (self.low..=self.high).contains(&tick.value)).collect::<Vec<_>>()
        };
        let fits = |ticks: &Vec<Tick>| {
            let spacing = |pair: &[Tick]| (self.share(pair[1].value) - self.share(pair[0].value)) * length;
            ticks.windows(2).all(|pair| spacing(pair) >= room(&pair[0].label).max(room(&pair[1].label)))
        };
        let finest =
            [at(&[1, 2, 5], 1), at(&[1, 3], 1)].into_iter().chain((1..700).map(|stride| at(&[1], stride)));
        finest.into_iter().find(fits).filter(|ticks| ticks.len() > 1).unwrap_or_else(|| {
            let plain = Self::of([self.low, self.high].map(|end| 10f64.powf(end)));
            let ticks = plain.ticks(length / 2.0, false, &room).into_iter().filter(|tick| tick.value > 0.0);
            ticks.map(|tick| Tick { value: tick.value.log10(), ..tick }).collect()
        })
    }

    fn multiples(self, factor: i64, exponent: i32) -> Vec<Tick> {
        // Parsing rounds correctly and reaches the subnormal powers, which `powi` does not.
        let step: f64 = format!("{factor}e{exponent}").parse().unwrap_or(1.0);
        let (first, last) =
            ((self.low / step - 1e-9).ceil() as i64, (self.high / step + 1e-9).floor() as i64);
        let largest = (first.abs().max(last.abs()) * factor).max(1);
        let power = number::power(largest.ilog10() as i32 + exponent);
        let tick =
            |i: i64| Tick { value: i as f64 * step, label: number::decimal(i * factor, exponent, power) };
        (first..=last).map(tick).collect()
    }
}

/// A span laid between two positions on the page.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub span: Span,
    /// Whether the span is that of the logarithms to base ten.
    pub(crate) logarithmic: bool,
    pub(crate) from: f64,
    pub(crate) to: f64,
}

impl Scale {
    pub fn at(&self, value: f64) -> f64 {
        self.along(self.span.share(if self.logarithmic { value.log10() } else { value }))
    }

    /// The position that lies that share of the way along.
    pub fn along(&self, share: f64) -> f64 {
        self.from + share * (self.to - self.from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: [f64; 2], length: f64) -> Vec<String> {
        Span::of(values).ticks(length, false, |_| 25.0).into_iter().map(|tick| tick.label).collect()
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
        let labels = |ends: [f64; 2]| {
            let ticks = Span::of(ends.map(f64::log10)).logarithmic_ticks(150.0, |_| 20.0);
            ticks.into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(
            [[0.9, 30.0], [0.5, 2e4], [19.0, 31.0]].map(labels),
            ["1 2 5 10 20", "1 10 100 1000 10000", "20 25 30"]
        );
    }

    #[test]
    fn any_values_get_distinct_ticks() {
        let values = [
            0.0,
            5e-324,
            1e-300,
            1.000_000_000_002e-300,
            1.0,
            1.0 + 2e-12,
            1e300,
            -1e300,
            f64::MAX,
            f64::NAN,
        ];
        for pair in values.iter().flat_map(|&a| values.map(|b| [a, b])) {
            let labels = labels(pair, 150.0);
            assert!((2..=9).contains(&labels.len()) && labels.windows(2).all(|w| w[0] != w[1]), "{pair:?}");
        }
    }
}
