//! The backbone of a load-deflection record: without its loops, and measured from its true zero.

/// Tables give loads to about four digits, so a point this near to a level, as a share of it, is on it.
const ROUNDING: f64 = 4e-4;
/// The share of the peak load that a chord spans, in the search for the steepest part of the rise.
const CHORD: f64 = 0.2;
/// The highest load, in hundredths of the peak, at which such a chord starts.
const LAST_CHORD: u32 = 40;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub deflection: f64,
    pub load: f64,
}

impl Point {
    /// The deflection at which the line to `next` has that load, without going past either end.
    fn towards(self, next: Point, load: f64) -> f64 {
        let share = ((load - self.load) / (next.load - self.load)).clamp(0.0, 1.0);
        self.deflection + share * (next.deflection - self.deflection)
    }
}

/// Points whose deflection never decreases. There is at least one.
pub struct Envelope {
    points: Vec<Point>,
    /// The greatest load, without noise.
    pub top: f64,
}

impl Envelope {
    /// Keeps the points that advance, those at which load is lost without the specimen springing back, and the
    /// one at `peak`. The `noise` is that of the deflection.
    pub fn new(record: &[Point], peak: usize, noise: f64) -> Self {
        let top = record[peak].load;
        let rise = |share: f64| first_at(record, share * top);
        let compliance = ((rise(0.6) - rise(0.2)) / (0.4 * top)).max(0.0);
        let jitter = (3.0 * noise).min(0.05 * top * compliance);
        // `sure` counts the points before the deflection began to run back, however little.
        let (mut points, mut front, mut sure) = (Vec::<Point>::new(), record[0], 0);
        for (i, &point) in record.iter().enumerate() {
            let retreat = front.deflection - point.deflection;
            if retreat < 0.0 {
                front = point;
            }
            if i == peak || retreat <= jitter + 0.1 * compliance * (front.load - point.load).max(0.0) {
                points.push(Point { deflection: front.deflection, load: point.load });
                sure = if i == peak || retreat <= jitter { points.len() } else { sure };
            } else if points.last().is_some_and(|last| last.load > front.load / 2.0) {
                // Friction makes an unloading start steeply. A fracture loses most of the load that way.
                points.truncate(sure);
            }
        }
        if points.is_empty() {
            points.push(record[peak]);
        }
        Self { points, top }
    }

    /// The deflection at which the load first reaches a share of the top, unless the record starts above that.
    pub fn rising(&self, share: f64) -> Option<f64> {
        let load = share * self.top;
        (self.points[0].load <= load).then(|| first_at(&self.points, load))
    }

    /// The deflection at which the load leaves a share of the top for good, if it does.
    pub fn falling(&self, share: f64) -> Option<f64> {
        let load = share * self.top;
        let last = self.points.iter().rposition(|point| point.load >= load)?;
        let point = self.points[last];
        match self.points.get(last + 1) {
            Some(&next) => Some(point.towards(next, load)),
            None => (point.load <= load * (1.0 + ROUNDING)).then_some(point.deflection),
        }
    }

    pub fn start(&self) -> Point {
        self.points[0]
    }

    /// The area under the curve, up to a deflection.
    pub fn area(&self, until: f64) -> f64 {
        let trapezium = |pair: &[Point]| {
            let (width, whole) =
                (pair[1].deflection.min(until) - pair[0].deflection, pair[1].deflection - pair[0].deflection);
            let rise = (pair[1].load - pair[0].load) * width / whole;
            if width > 0.0 { width * (pair[0].load + rise / 2.0) } else { 0.0 }
        };
        self.points.windows(2).map(trapezium).sum()
    }

    /// Moves the zero to where the steepest chord of the lower rise meets zero load, and returns that deflection.
    /// The toe below the chord is replaced by its extension. A record that starts too high is left as it is.
    pub fn seat(&mut self, load_noise: f64, deflection_noise: f64) -> Option<f64> {
        let start = self.start();
        let lowest = (start.load / self.top).max(0.0);
        let higher = (1..=LAST_CHORD).map(|i| f64::from(i) / 100.0).filter(|&share| share > lowest);
        let chord = |share: f64| {
            let foot = first_at(&self.points, share * self.top);
            (share, foot, first_at(&self.points, (share + CHORD) * self.top) - foot)
        };
        if lowest > f64::from(LAST_CHORD) / 100.0 {
            return None;
        }
        let chords: Vec<_> = std::iter::once(lowest).chain(higher).map(chord).collect();
        // A gauge that sticks and then jumps gives chords with no run at all.
        let steepest = chords.iter().map(|chord| chord.2).filter(|&run| run > 0.0).reduce(f64::min)?;
        let doubt = deflection_noise + load_noise * steepest / (CHORD * self.top);
        // Of chords that are as steep to within the noise, the lowest needs the shortest extension.
        let &(share, foot, run) =
            chords.iter().find(|c| c.2 > 0.0 && c.2 <= 1.002 * steepest + 5.0 * doubt)?;
        // A specimen that is stiffer at once than it ever is again was seated, and has cracked early.
        let first = chords[0].1;
        let early = 4.0 * (first_at(&self.points, (lowest + CHORD / 4.0) * self.top) - first);
        let is_seated = early > 0.0 && early + 12.0 * doubt < 0.9 * steepest;
        let (share, foot, run) = if is_seated { (lowest, first, early) } else { (share, foot, run) };
        let zero = foot - run * share / CHORD;

        // A curve that bends over from the start has chords that meet zero load a little before it does.
        let bends_over = zero < 0.0 && -zero < start.deflection / 2.0;
        if bends_over || zero.abs() <= 0.02 * run + 3.0 * doubt * (1.0 + share / CHORD) {
            self.close();
            return Some(0.0);
        }
        let foot = Point { deflection: foot, load: share * self.top };
        let above = self.points.iter().position(|point| point.load >= foot.load).unwrap_or_default();
        self.points.splice(..above, [foot]);
        self.points.iter_mut().for_each(|point| point.deflection -= zero);
        self.close();
        Some(zero)
    }

    /// Joins a curve that starts under load to the origin.
    pub fn close(&mut self) {
        if self.start().deflection > 0.0 {
            self.points.insert(0, Point { deflection: 0.0, load: 0.0 });
        }
    }
}

/// The deflection at which the load is first reached.
fn first_at(points: &[Point], load: f64) -> f64 {
    let reaching = |least: f64| match points.iter().position(|point| point.load >= least) {
        Some(0) => points[0].deflection,
        Some(i) => points[i - 1].towards(points[i], load),
        None => f64::NAN,
    };
    // Where the curve turns flat just short of the load, the corner is meant, and not a point far along the flat.
    let (exact, nearly) = (reaching(load), reaching(load * (1.0 - ROUNDING)));
    if exact - nearly <= 2.5 * ROUNDING * (nearly - points[0].deflection) { exact } else { nearly }
}
