//! Colours, and the ramps that turn a value into one.

use std::fmt;

/// `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Color(pub u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    /// The plasma map without its palest end, which fades on white. It grows steadily lighter, so it survives
    /// colour blindness and grey print, and it never comes near the grey of missing values.
    Rising,
    /// From blue through white to red, for values on both sides of zero.
    Diverging,
}

impl Ramp {
    /// Few enough that marks of one colour can share an element, and enough to look continuous.
    pub(crate) const LEVELS: usize = 49;

    /// The colour that lies `share` of the way from low to high.
    pub fn at(self, share: f64) -> Color {
        let stops: &[u32] = match self {
            Self::Rising => {
                &[0x0d0887, 0x46039f, 0x7201a8, 0x9c179e, 0xbd3786, 0xd8576b, 0xed7953, 0xfb9f3a, 0xfdca26]
            }
            Self::Diverging => &[0x2166ac, 0x67a9cf, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xef8a62, 0xb2182b],
        };
        let steps = (Self::LEVELS - 1) as f64;
        let along = (share.clamp(0.0, 1.0) * steps).round() / steps * (stops.len() - 1) as f64;
        let stop = (along as usize).min(stops.len() - 2);
        Color(stops[stop]).towards(Color(stops[stop + 1]), along - stop as f64)
    }
}

impl Color {
    pub const WHITE: Self = Self(0xffffff);

    fn channel(self, shift: u32) -> f64 {
        f64::from(self.0 >> shift & 0xff)
    }

    /// The colour that lies `share` of the way to another.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let mixed = |shift| self.channel(shift) + (other.channel(shift) - self.channel(shift)) * share;
        Self([16, 8, 0].map(|shift| (mixed(shift).round() as u32) << shift).iter().sum())
    }

    /// Whether text on it should be white.
    pub fn is_dark(self) -> bool {
        0.299 * self.channel(16) + 0.587 * self.channel(8) + 0.114 * self.channel(0) < 130.0
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
