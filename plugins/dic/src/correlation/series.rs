//! Follows the points of a reference image through one frame or many.

use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::{Host, Result, bail};

use super::Options;
use super::growth::Grid;
use super::padded::Padded;
use super::spline::Spline;
use super::subset::{Match, Pair};

/// The last frame becomes the reference when the next loses more than this share of its points.
const MOST_LOST: f64 = 0.02;
/// After so many frames, points that are lost are taken to stay so.
const MOST_PASSED: usize = 5;

/// In pixels, since the first reference.
#[derive(Clone, Copy)]
pub struct Displacement {
    pub by: [f64; 2],
    pub correlation: f64,
    pub uncertainty: f64,
}

pub struct Series {
    options: Options,
    /// Where the points lie in the first reference.
    pub points: Grid,
    reference: Padded,
    mask: Option<Padded>,
    /// How far each point had moved by the present reference.
    base: Vec<Option<Displacement>>,
    /// The last frame with its matches, unless it is the reference.
    last: Option<(Padded, Vec<Option<Match>>)>,
    /// The frames since then that lost many points, as when somebody walks past. They make no reference.
    passed: usize,
    /// How often the reference was replaced.
    pub updates: usize,
}

impl Series {
    /// The points lie on the multiples of the step at which a whole subset fits. `mask` is 1 where they may, and else 0.
    pub fn new(reference: &Grey, mask: Option<&Grey>, options: Options) -> Result<Self> {
        let Options { half, step, .. } = options;
        let [x, y] = [reference.width, reference.height].map(|size| {
            Vec::from_iter((half.next_multiple_of(step)..size.saturating_sub(half)).step_by(step))
        });
        let centre =
            |x: usize, y: usize| mask.is_none_or(|mask| mask.row(y)[x] > 0.0).then_some([x as i32, y as i32]);
        let centres: Vec<_> = y.iter().flat_map(|&y| x.iter().map(move |&x| centre(x, y))).collect();
        if centres.iter().all(Option::is_none) {
            bail!("no subset of {} pixels fits in the image and its region", 2 * half + 1);
        }
        let still = Displacement { by: [0.0; 2], correlation: 1.0, uncertainty: 0.0 };
        Ok(Self {
            options,
            base: centres.iter().map(|centre| centre.map(|_| still)).collect(),
            points: Grid { columns: x.len(), centres },
            reference: Padded::smoothed(reference),
            mask: mask.map(Padded::new),
            last: None,
            passed: 0,
            updates: 0,
        })
    }

    /// The displacement of each point in the next frame. One that fails leaves the series as it was.
    pub fn follow(&mut self, frame: Grey, host: Host) -> Result<Vec<Option<Displacement>>> {
        let (own, Padded { width, height, .. }) = ((frame.width, frame.height), &self.reference);
        if own != (*width, *height) {
            bail!("the image has {} by {} pixels, and the reference {width} by {height}", own.0, own.1);
        }
        if frame.is_blank() {
            bail!("the image is blank");
        }
        let deformed = Padded::smoothed(&frame);
        drop(frame);
        let spline = Spline::new(deformed.clone());
        let pair = Pair {
            reference: &self.reference,
            mask: self.mask.as_ref(),
            deformed: &deformed,
            spline: &spline,
            options: self.options,
        };
        let before = self.last.as_ref().map_or(&[][..], |last| &last.1);
        let mut matches = self.grid(&self.base).correlate(&pair, before, host)?;
        let count = |matches: &[Option<Match>]| matches.iter().flatten().count() as f64;
        let mut update = None;
        if let Some((last, _)) =
            self.last.as_ref().filter(|_| count(&matches) < (1.0 - MOST_LOST) * count(before))
        {
            let base = self.moved(before);
            let again =
                self.grid(&base).correlate(&Pair { reference: last, mask: None, ..pair }, &[], host)?;
            // Points that have left the image, or that a crack has split, are lost with any reference.
            if count(&again) - count(&matches) > 0.5 * MOST_LOST * count(before) {
                (matches, update) = (again, Some(base));
            }
        }
        if count(&matches) == 0.0 {
            bail!("no point of the reference could be found in the image");
        }
        let is_hidden = self.passed < MOST_PASSED && count(&matches) < 0.8 * count(before);
        if let Some((base, (last, _))) = update.and_then(|base| Some((base, self.last.take()?))) {
            (self.base, self.reference, self.mask, self.updates) = (base, last, None, self.updates + 1);
        }
        let moved = self.moved(&matches);
        self.passed = if is_hidden { self.passed + 1 } else { 0 };
        if !is_hidden {
            self.last = Some((deformed, matches));
        }
        Ok(moved)
    }

    /// Has the next frame compared with the reference alone.
    pub fn forget(&mut self) {
        self.last = None;
    }

    /// The pixels nearest to where the points have moved.
    fn grid(&self, base: &[Option<Displacement>]) -> Grid {
        let moved = |(centre, base): (&Option<[i32; 2]>, &Option<Displacement>)| {
            centre
                .zip(*base)
                .map(|(centre, base)| [0, 1].map(|axis| centre[axis] + base.by[axis].round() as i32))
        };
        Grid {
            columns: self.points.columns,
            centres: self.points.centres.iter().zip(base).map(moved).collect(),
        }
    }

    fn moved(&self, matches: &[Option<Match>]) -> Vec<Option<Displacement>> {
        let moved = |(base, found): (Displacement, Match)| {
            let further = found.warp.at(base.by.map(|by| by - by.round()));
            let by = [base.by[0] + further[0], base.by[1] + further[1]];
            Displacement {
                by,
                correlation: found.correlation,
                uncertainty: base.uncertainty.hypot(found.uncertainty),
            }
        };
        self.base.iter().zip(matches).map(|(base, found)| base.zip(*found).map(moved)).collect()
    }
}
