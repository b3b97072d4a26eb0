//! Colours, and the ramp that turns a value into one.

use std::fmt;

/// `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Color(pub u32);

/// The plasma map without its palest end, which fades on white. It grows steadily lighter, so it survives
/// colour blindness and grey print, and it never comes near the grey of missing values.
const RAMP: [u32; 9] =
    [0x0d0887, 0x46039f, 0x7201a8, 0x9c179e, 0xbd3786, 0xd8576b, 0xed7953, 0xfb9f3a, 0xfdca26];

impl Color {
    /// Few enough that marks of one colour can share an element, and enough to look continuous.
    pub(crate) const LEVELS: usize = 48;

    /// The colour that lies `share` of the way from low to high.
    pub fn ramp(share: f64) -> Self {
        let steps = (Self::LEVELS - 1) as f64;
        let along = (share.clamp(0.0, 1.0) * steps).round() / steps * (RAMP.len() - 1) as f64;
        let stop = (along as usize).min(RAMP.len() - 2);
        let channel = |shift: u32| {
            let [from, to] = [RAMP[stop], RAMP[stop + 1]].map(|color| f64::from(color >> shift & 0xff));
            ((from + (to - from) * (along - stop as f64)).round() as u32) << shift
        };
        Self(channel(16) | channel(8) | channel(0))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
