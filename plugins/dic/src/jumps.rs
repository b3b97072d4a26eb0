//! Finds cracks in one frame: jumps of the displacement along level lines, which are linked from line to line.

use pozzolan_fields::Cloud;
use pozzolan_sdk::statistics::median;

/// A crack must cross this many lines.
const FEWEST_LINES: usize = 4;
/// It may be missed on so many in a row.
const MOST_MISSED: usize = 3;
/// Between two lines, it may move sideways by this many spacings, and by one more for each that it is missed on.
const SWAY: f64 = 2.2;
/// Some part of a jump must have this many gaps on each side.
const FLANK: usize = 2;
/// One piece of a crack goes on in another that starts within so many spacings of its end.
const BRIDGE: f64 = 8.0;
/// It is a branch of a longer one that passes within so many of one end, or of any that passes within fewer of both.
const FORK: f64 = 3.0;
const ALONGSIDE: f64 = 2.5;
/// The openings on a crack's lines must add up to this many times the least.
const SUBSTANCE: f64 = 12.0;
/// A jump counts if it is this many standard deviations of the noise.
const SURE: f64 = 5.0;

/// Where a crack crosses a line.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub x: f64,
    pub y: f64,
    pub opening: f64,
}

/// Its stem, and then any branches, each from the bottom.
pub type Crack = Vec<Vec<Jump>>;

/// The stretch between two valid points of a line, with how much longer it has grown than the line's usual strain
/// explains. The change of a distance is blind to rotation.
struct Gap {
    at: Jump,
    length: f64,
}

fn gaps(line: &[usize], [x, y, u, v]: [&[f64]; 4], spacing: f64) -> Vec<Gap> {
    let mut valid: Vec<usize> = line.iter().copied().filter(|&i| (u[i] + v[i]).is_finite()).collect();
    valid.dedup_by(|next, last| x[*next] - x[*last] < 0.3 * spacing);
    let gap = |pair: &[usize]| {
        let (change, middle) =
            (|own: &[f64]| own[pair[1]] - own[pair[0]], |own: &[f64]| own[pair[0]].midpoint(own[pair[1]]));
        let length = change(x).hypot(change(y));
        let opening = (change(x) + change(u)).hypot(change(y) + change(v)) - length;
        Gap { at: Jump { x: middle(x), y: middle(y), opening }, length }
    };
    let mut all: Vec<Gap> = valid.windows(2).map(gap).collect();
    // Where cracks lie close together, most gaps touch one. The lower strains are those of the concrete between them.
    let strains = || all.iter().map(|gap| gap.at.opening / gap.length);
    let (middle, mut lower) = (median(strains()), strains().collect::<Vec<_>>());
    let spread = 1.5 * median(lower.iter().filter(|own| **own < middle).map(|own| middle - own));
    lower.retain(|own| *own <= middle + 2.0 * spread.max(0.0));
    let usual = median(lower);
    all.iter_mut().for_each(|gap| gap.at.opening -= usual * gap.length);
    all
}

/// Subsets smear a jump over a few gaps. So each peak, the highest first, takes those beside it until they fade, or rise
/// again out of a deep valley that is further than `blur` from it.
fn peaks(gaps: &[Gap], noise: f64, least: f64, blur: f64) -> Vec<Jump> {
    let (opening, mut found, mut is_free) =
        (|i: usize| gaps[i].at.opening, Vec::new(), vec![true; gaps.len()]);
    let mut order = Vec::from_iter((0..gaps.len()).filter(|&i| opening(i) > 2.0 * noise));
    order.sort_by(|&a, &b| opening(b).total_cmp(&opening(a)));
    for peak in order {
        if !is_free[peak] {
            continue;
        }
        let end = |side: &mut dyn Iterator<Item = usize>| {
            let (mut last, mut lowest) = (peak, opening(peak));
            for i in side.take_while(|&i| is_free[i]) {
                let (is_near, is_faint) = (
                    (gaps[i].at.x - gaps[peak].at.x).abs() < blur,
                    opening(i) < noise.max(0.05 * opening(peak)),
                );
                if !is_near && (is_faint || opening(i) > 2.0 * lowest + noise) {
                    break;
                }
                if !is_faint {
                    last = i;
                }
                lowest = lowest.min(opening(i));
            }
            last
        };
        let own = end(&mut (0..peak).rev())..=end(&mut (peak + 1..gaps.len()));
        is_free[own.clone()].fill(false);
        let sum = |term: fn(&Jump) -> f64| {
            gaps[own.clone()].iter().map(|gap| gap.at.opening.max(0.0) * term(&gap.at)).sum::<f64>()
        };
        let whole = own.clone().map(opening).sum::<f64>();
        // A stray point lengthens one gap and shortens the next, and those at a field's edge stray most.
        let wider = &gaps[own.start().saturating_sub(FLANK)..gaps.len().min(own.end() + FLANK + 1)];
        let lasts = own.clone().any(|gap| (FLANK..gaps.len().saturating_sub(FLANK)).contains(&gap))
            && wider.iter().map(|gap| gap.at.opening).sum::<f64>() > 0.5 * whole;
        if lasts && whole >= least.max(SURE * noise) {
            found.push(Jump {
                x: sum(|at| at.x) / sum(|_| 1.0),
                y: sum(|at| at.y) / sum(|_| 1.0),
                opening: whole,
            });
        }
    }
    found
}

/// The cracks that open along x by at least `least`, and the points' spacing. `blur` is
/// the size of a subset, if that is known.
pub fn cracks(points @ [x, y, ..]: [&[f64]; 4], least: f64, blur: f64) -> (Vec<Crack>, f64) {
    let cloud = Cloud::new(x, y);
    let lines: Vec<Vec<Gap>> = cloud.rows().iter().map(|line| gaps(line, points, cloud.spacing)).collect();
    // Cracks only lengthen a gap, so the shortened ones show the noise.
    let noise = (1.4826 * median(lines.iter().flatten().map(|gap| -gap.at.opening).filter(|own| *own > 0.0)))
        .max(0.0);
    // Each with the last line that it crossed.
    let mut all: Vec<(usize, Vec<Jump>)> = Vec::new();
    for (line, gaps) in lines.iter().enumerate() {
        let mut jumps = peaks(gaps, noise, least, blur);
        jumps.sort_by(|a, b| b.opening.total_cmp(&a.opening));
        for jump in jumps {
            let sway = |(last, path): &(usize, Vec<Jump>)| {
                let (missed, gap) =
                    ((line - last).checked_sub(1)?, (path.last()?.x - jump.x).abs() / cloud.spacing);
                (missed <= MOST_MISSED && gap <= SWAY.max(0.5 * blur / cloud.spacing) + missed as f64)
                    .then_some(gap + missed as f64)
            };
            let nearest = all
                .iter_mut()
                .filter_map(|crack| Some((sway(crack)?, crack)))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            match nearest {
                Some((_, (last, path))) => (*last, ()) = (line, path.push(jump)),
                None => all.push((line, vec![jump])),
            }
        }
    }
    let fewest = FEWEST_LINES.max((blur / cloud.spacing) as usize + 1).min(lines.len());
    let pieces = all.into_iter().map(|own| own.1).filter(|path| path.len() >= fewest.div_ceil(2)).collect();
    let mut found = joined(pieces, cloud.spacing);
    found.retain(|own| {
        own[0].len() >= fewest
            && own.iter().flatten().map(|jump| jump.opening).sum::<f64>() >= SUBSTANCE * least
    });
    found.sort_by(|a, b| a[0][0].x.total_cmp(&b[0][0].x));
    (found, cloud.spacing)
}

/// Joins pieces end to end, and then gives each branch to its stem.
fn joined(mut pieces: Vec<Vec<Jump>>, spacing: f64) -> Vec<Crack> {
    let gap = |a: &Jump, b: &Jump| (a.x - b.x).hypot(a.y - b.y) / spacing;
    pieces.sort_by_key(|own| std::cmp::Reverse(own.len()));
    let mut all: Vec<Crack> = Vec::new();
    for piece in pieces {
        let (first, last) = (piece[0], piece[piece.len() - 1]);
        let follows =
            |lower: &Jump, upper: &Jump| upper.y >= lower.y - spacing && gap(lower, upper) <= BRIDGE;
        let touches = |stem: &[Jump]| {
            let [a, b] =
                [first, last].map(|end| stem.iter().map(|own| gap(own, &end)).fold(f64::MAX, f64::min));
            // One line on which two cracks blur into each other must not make them one.
            a.max(b) <= ALONGSIDE || (a.min(b) <= FORK && 4 * piece.len() < 3 * stem.len())
        };
        if let Some(crack) = all.iter_mut().find(|own| follows(&own[0][own[0].len() - 1], &first)) {
            crack[0].extend(piece);
        } else if let Some(crack) = all.iter_mut().find(|own| follows(&last, &own[0][0])) {
            crack[0].splice(0..0, piece);
        } else if let Some(crack) = all.iter_mut().find(|own| own.iter().any(|stem| touches(stem))) {
            crack.push(piece);
        } else {
            all.push(vec![piece]);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn two_wedges_are_found_among_scattered_noisy_and_turned_points() {
        let mut random = random::seeded(4);
        let mut point = |i: u32| {
            let [x, y] =
                [i % 80, i / 80].map(|place| 5.0 * f64::from(place) + random.random_range(-1.2..1.2));
            let wedge = |at: f64, mouth: f64| {
                mouth * (1.0 - y / 150.0).max(0.0) * ((x - at) / 8.0 + 0.5).clamp(0.0, 1.0)
            };
            let [u, v] = [0; 2].map(|_| 0.002 * random::normal(&mut random));
            [x, y, u + 3e-4 * x - 0.02 * y + wedge(100.0, 0.4) + wedge(250.0 + 0.5 * y, 0.2), v + 0.02 * x]
        };
        let points: Vec<[f64; 4]> = (0..3200).map(&mut point).collect();
        let [x, y, u, v] = [0, 1, 2, 3].map(|i| points.iter().map(|own| own[i]).collect::<Vec<_>>());
        let (found, _) = cracks([&x, &y, &u, &v], 0.02, 0.0);
        assert_eq!(found.len(), 2, "{found:?}");
        for (path, (at, lean, mouth)) in
            found.iter().map(|own| &own[0]).zip([(100.0, 0.0, 0.4), (250.0, 0.5, 0.2)])
        {
            assert!(
                path.len() > 18 && path.iter().all(|own| (own.x - at - lean * own.y).abs() < 6.0),
                "{path:?}"
            );
            assert!(
                median(path.iter().map(|own| (own.opening - mouth * (1.0 - own.y / 150.0)).abs())) < 0.01,
                "{path:?}"
            );
        }
    }
}
