//! This file defines colours, and the ramps that turn a value into a colour.

use std::fmt;

/// A colour is written as `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Color(pub u32);

impl Color {
    pub const WHITE: Self = Self(0xffffff);

    /// Gives its red, green and blue.
    pub fn channels(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    /// Gives the colour that lies `share` of the way from this one to another.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let from = self.channels().map(f64::from);
        let to = other.channels().map(f64::from);
        let mixed = |i: usize| (from[i] + (to[i] - from[i]) * share).round() as u8;
        Self(u32::from_be_bytes([0, mixed(0), mixed(1), mixed(2)]))
    }

    /// Tells whether text on this colour should be white.
    pub fn is_dark(self) -> bool {
        /// This is about the middle of the range from black, at 0, to white, at 255.
        const LIGHTEST_DARK: f64 = 130.0;
        let [red, green, blue] = self.channels().map(f64::from);
        let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
        luma < LIGHTEST_DARK
    }
}

impl fmt::Display for Color {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}

/// A ramp is a run of colours for the values from low to high.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    /// This is the plasma map without its palest end, which fades on white. It grows steadily lighter, so it
    /// survives colour blindness and grey print, and it never comes near the grey of missing values.
    Rising,
    /// This goes from blue through white to red, for values on both sides of zero.
    Diverging,
    /// This goes from dark blue through grey to pale yellow. It shows the sign in colour, and grows steadily
    /// lighter, so that grey print shows it too.
    Signed,
    /// This goes from nearly white to dark blue, for shares and other sizes that start at zero.
    Shade,
}

impl Ramp {
    /// A ramp has so many different colours. The number was chosen by trial: with more, fewer marks can share
    /// an SVG element, and with fewer, the ramp no longer looks continuous.
    pub(super) const LEVELS: usize = 49;

    /// Gives the evenly spaced colours between which the others are mixed.
    fn stops(self) -> &'static [u32] {
        match self {
            Self::Rising => {
                &[0x0d0887, 0x46039f, 0x7201a8, 0x9c179e, 0xbd3786, 0xd8576b, 0xed7953, 0xfb9f3a, 0xfdca26]
            }
            Self::Diverging => &[0x2166ac, 0x67a9cf, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xef8a62, 0xb2182b],
            Self::Signed => &[0x08306b, 0x2f6db5, 0x969696, 0xf0b040, 0xfff0a0],
            Self::Shade => &[0xf7fbff, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b],
        }
    }

    /// Gives the colour that lies `share` of the way from low to high.
    pub fn at(self, share: f64) -> Color {
        let steps = (Self::LEVELS - 1) as f64;
        let nearest_level = (share.clamp(0.0, 1.0) * steps).round() / steps;
        let stops = self.stops();
        let position = nearest_level * (stops.len() - 1) as f64;
        let below = (position as usize).min(stops.len() - 2);
        Color(stops[below]).towards(Color(stops[below + 1]), position - below as f64)
    }
}
