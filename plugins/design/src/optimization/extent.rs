//! Objectives have unlike units and sizes. Their extents, from the best value to the worst among some
//! designs, give the scales on which they can be weighed against each other.

/// The reference point of a hypervolume lies this share of the extent beyond the worst value. Without a
/// margin, the designs at the ends of a front would add nothing to it.
const REFERENCE_MARGIN: f64 = 0.1;
/// A normalised value is kept within this size, so that sums of such values stay finite.
const LARGEST_NORMALISED: f64 = 1e100;

/// This is the extent of one objective, which is minimised.
#[derive(Clone, Copy)]
pub struct Extent {
    pub best: f64,
    pub worst: f64,
}

impl Extent {
    /// This serves where no design is known yet. It leaves values as they are.
    pub const UNIT: Self = Self { best: 0.0, worst: 1.0 };

    /// Returns the extent of each objective, given the objectives of each design, if there is any design.
    pub fn of_each_objective<'a>(designs: impl IntoIterator<Item = &'a [f64]>) -> Option<Vec<Self>> {
        let mut designs = designs.into_iter();
        let first = designs.next()?;
        let mut extents: Vec<Self> = first.iter().map(|&value| Self { best: value, worst: value }).collect();
        for objectives in designs {
            for (extent, &value) in extents.iter_mut().zip(objectives) {
                extent.best = extent.best.min(value);
                extent.worst = extent.worst.max(value);
            }
        }
        Some(extents)
    }

    /// Returns the width of the extent, which is never zero. Where all designs are equal, the size of their
    /// value serves.
    pub fn width(self) -> f64 {
        let width = self.worst - self.best;
        if width.is_normal() {
            width
        } else if self.best.is_normal() {
            self.best.abs()
        } else {
            1.0
        }
    }

    /// Returns how far beyond the worst value the reference point of a hypervolume lies.
    pub fn reference_margin(self) -> f64 {
        REFERENCE_MARGIN * self.width()
    }
}

/// Scales each objective of a design from 0 at its best to 1 at its worst.
pub fn normalised(objectives: &[f64], extents: &[Extent]) -> impl Iterator<Item = f64> {
    objectives.iter().zip(extents).map(|(value, extent)| {
        ((value - extent.best) / extent.width()).clamp(-LARGEST_NORMALISED, LARGEST_NORMALISED)
    })
}
