//! One subset's match, by inverse-compositional Gauss-Newton steps on the zero-normalised sum of squared differences
//! (Pan, Li and Tong, 2013).

use super::Options;
use super::padded::{LANES, Lanes, NOISE_LEFT, Padded, add, lanes, total};
use super::spline::Spline;
use super::warp::Warp;

const MOST_STEPS: usize = 25;
/// In pixels. What is left after such a step is several times smaller.
const CONVERGED: f64 = 0.002;

/// Two images of one size.
pub struct Pair<'a> {
    pub reference: &'a Padded,
    /// 1 for the reference's pixels that count, and 0 for the others.
    pub mask: Option<&'a Padded>,
    pub deformed: &'a Padded,
    pub spline: &'a Spline,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Match {
    pub warp: Warp,
    /// The zero-normalised cross-correlation.
    pub correlation: f64,
    /// The standard deviation that the residuals give each displacement, in pixels.
    pub uncertainty: f64,
}

/// Some pixels of a row of the reference. All but `weight` are zero outside the subset.
#[derive(Clone, Copy, Default)]
struct Cell {
    weight: Lanes,
    /// Less the subset's mean.
    grey: Lanes,
    slopes: [Lanes; 2],
}

/// The sums of some values `g` over a subset: of `g`, `g²`, `g` times the reference, and `g` times each column of the
/// Jacobian.
#[derive(Default)]
struct Sums {
    plain: f64,
    squares: f64,
    shared: f64,
    steepest: [f64; 6],
}

/// The memory for a subset, which is used again for the next. Its cells run down one band of lanes after the other.
pub struct Subset<'a> {
    pair: &'a Pair<'a>,
    side: usize,
    cells: Vec<Cell>,
    /// The deformed image under the cells, less the reference's mean.
    found: Vec<Lanes>,
}

impl<'a> Subset<'a> {
    pub fn new(pair: &'a Pair) -> Self {
        let side = 2 * pair.options.half + 1;
        let count = side * side.div_ceil(LANES);
        Self { pair, side, cells: vec![Cell::default(); count], found: vec![[0.0; LANES]; count] }
    }

    /// The match nearest to a guess, if it can be trusted.
    pub fn solve(&mut self, centre: [i32; 2], guess: Warp) -> Option<Match> {
        pozzolan_numerics::vectors::widest(
            #[inline(always)]
            || self.descend(centre, guess),
        )
    }

    #[inline(always)]
    fn descend(&mut self, centre: [i32; 2], mut warp: Warp) -> Option<Match> {
        let (half, (count, mean)) = (self.pair.options.half as f64, self.cut(centre)?);
        let hessian = Some(self.hessian()).filter(|hessian| is_centred(hessian, half))?;
        let inverse = inverted(hessian)?;
        let (ones, own) = (self.sums(|cell, _| cell.weight), self.sums(|cell, _| cell.grey));
        for done in 0..MOST_STEPS {
            self.sample(centre, &warp, mean)?;
            let other = self.sums(|_, found| *found);
            let (level, spread) = (other.plain / count, other.squares - other.plain * other.plain / count);
            let (correlation, gain) =
                (other.shared / (own.squares * spread).sqrt(), (own.squares / spread).sqrt());
            if !correlation.is_finite()
                || (done > 3 && correlation < self.pair.options.least_correlation - 0.35)
            {
                return None;
            }
            let slope = |i: usize| gain * (other.steepest[i] - level * ones.steepest[i]) - own.steepest[i];
            let [u, ux, uy, v, vx, vy] = inverse.map(|row| (0..6).map(|i| row[i] * slope(i)).sum::<f64>());
            let step = Warp([[u, ux, uy], [v, vx, vy]]);
            warp = Some(warp.without(&step)).filter(Warp::is_plausible)?;
            if step.size(half) < CONVERGED {
                let residual = 2.0 * (1.0 - correlation).max(0.0) * own.squares / count;
                let uncertainty = (residual * inverse[0][0].max(inverse[3][3])).sqrt() / NOISE_LEFT;
                let texture = [hessian[0][0], hessian[0][3], hessian[3][3]].map(|sum| sum / count);
                let is_sound =
                    correlation >= self.pair.options.least_correlation && self.is_pinned(texture, residual);
                return is_sound.then_some(Match { warp, correlation: correlation.min(1.0), uncertainty });
            }
        }
        None
    }

    /// Each lane's offset from the centre, in a band.
    #[inline(always)]
    fn offsets(&self, band: usize) -> Lanes {
        lanes(|i| (band * LANES + i) as f32 - self.pair.options.half as f32)
    }

    /// Takes the subset from the reference. Returns its number of pixels and their mean, if at least half are there.
    #[inline(always)]
    fn cut(&mut self, [x, y]: [i32; 2]) -> Option<(f64, f32)> {
        let (Pair { reference, mask, .. }, half) = (self.pair, self.pair.options.half as i32);
        if !reference.holds([x, y], half) {
            return None;
        }
        let (mut count, mut sum) = ([0.0; LANES], [0.0; LANES]);
        for (band, cells) in self.cells.chunks_mut(self.side).enumerate() {
            let inside = lanes(|i| f32::from(band * LANES + i < self.side));
            for (row, cell) in cells.iter_mut().enumerate() {
                let at = reference.index(x - half + (band * LANES) as i32, y - half + row as i32);
                let allowed = mask.map_or([1.0; LANES], |mask| mask.lanes(at));
                let (weight, grey) = (lanes(|i| inside[i] * allowed[i]), reference.lanes(at));
                let slopes =
                    [slope(reference, at, 1, weight), slope(reference, at, reference.stride, weight)];
                *cell = Cell { weight, grey, slopes };
                add(&mut count, |i| weight[i]);
                add(&mut sum, |i| weight[i] * grey[i]);
            }
        }
        let (count, mean) = (total(count), (total(sum) / total(count)) as f32);
        for cell in &mut self.cells {
            cell.grey = lanes(|i| cell.weight[i] * (cell.grey[i] - mean));
        }
        (2.0 * count >= (self.side * self.side) as f64).then_some((count, mean))
    }

    #[inline(always)]
    fn hessian(&self) -> [[f64; 6]; 6] {
        // For each product of two slopes, its sums with 1, x, y, x², xy and y².
        let mut moments = [[0.0; 6]; 3];
        for (band, cells) in self.cells.chunks(self.side).enumerate() {
            let (x, mut y) = (self.offsets(band), -(self.pair.options.half as f32));
            let mut sums = [[[0.0; LANES]; 3]; 3];
            for Cell { slopes: [a, b], .. } in cells {
                let products = [lanes(|i| a[i] * a[i]), lanes(|i| a[i] * b[i]), lanes(|i| b[i] * b[i])];
                for (sums, product) in sums.iter_mut().zip(&products) {
                    add(&mut sums[0], |i| product[i]);
                    add(&mut sums[1], |i| product[i] * y);
                    add(&mut sums[2], |i| product[i] * (y * y));
                }
                y += 1.0;
            }
            for (moments, [plain, by_y, by_yy]) in moments.iter_mut().zip(sums) {
                let by_x = lanes(|i| plain[i] * x[i]);
                let terms = [plain, by_x, by_y, lanes(|i| by_x[i] * x[i]), lanes(|i| by_y[i] * x[i]), by_yy];
                moments.iter_mut().zip(terms).for_each(|(moment, term)| *moment += total(term));
            }
        }
        const PRODUCT: [[usize; 3]; 3] = [[0, 1, 2], [1, 3, 4], [2, 4, 5]];
        std::array::from_fn(|a| std::array::from_fn(|b| moments[a / 3 + b / 3][PRODUCT[a % 3][b % 3]]))
    }

    /// Fails if the subset has left the image.
    #[inline(always)]
    fn sample(&mut self, centre: [i32; 2], warp: &Warp, mean: f32) -> Option<()> {
        let (Pair { deformed, spline, .. }, half) = (self.pair, self.pair.options.half as f64);
        let place = |x: f64, y: f64| {
            let [u, v] = warp.at([x, y]);
            [f64::from(centre[0]) + x + u, f64::from(centre[1]) + y + v]
        };
        for [x, y] in [place(-half, -half), place(half, -half), place(-half, half), place(half, half)] {
            if !(x > -0.5 && y > -0.5 && x < deformed.width as f64 - 0.5 && y < deformed.height as f64 - 0.5)
            {
                return None;
            }
        }
        let step = [1.0 + warp.0[0][1], warp.0[1][1]];
        for (band, (cells, found)) in
            self.cells.chunks(self.side).zip(self.found.chunks_mut(self.side)).enumerate()
        {
            let (x, mut y) = ((band * LANES) as f64 - half, -half);
            for (cell, found) in cells.iter().zip(found) {
                let greys = spline.along(place(x, y), step);
                *found = lanes(|i| cell.weight[i] * (greys[i] - mean));
                y += 1.0;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn sums(&self, values: impl Fn(&Cell, &Lanes) -> Lanes) -> Sums {
        let mut all = Sums::default();
        for (band, (cells, found)) in
            self.cells.chunks(self.side).zip(self.found.chunks(self.side)).enumerate()
        {
            let (x, mut y) = (self.offsets(band), -(self.pair.options.half as f32));
            let [mut plain, mut squares, mut shared] = [[0.0; LANES]; 3];
            let mut steepest = [[[0.0; LANES]; 2]; 2];
            for (cell, found) in cells.iter().zip(found) {
                let g = values(cell, found);
                add(&mut plain, |i| g[i]);
                add(&mut squares, |i| g[i] * g[i]);
                add(&mut shared, |i| g[i] * cell.grey[i]);
                for (sums, slope) in steepest.iter_mut().zip(&cell.slopes) {
                    add(&mut sums[0], |i| g[i] * slope[i]);
                    add(&mut sums[1], |i| g[i] * slope[i] * y);
                }
                y += 1.0;
            }
            (all.plain, all.squares, all.shared) =
                (all.plain + total(plain), all.squares + total(squares), all.shared + total(shared));
            for (all, [plain, by_y]) in all.steepest.chunks_mut(3).zip(steepest) {
                all.iter_mut()
                    .zip([plain, lanes(|i| plain[i] * x[i]), by_y])
                    .for_each(|(sum, term)| *sum += total(term));
            }
        }
        all
    }

    /// Whether both images have the same texture in the direction in which the reference has least. Along an edge
    /// on a plain ground they do not, although they correlate well. `texture` has the mean products of the slopes.
    fn is_pinned(&self, [xx, xy, yy]: [f64; 3], residual: f64) -> bool {
        if xx.midpoint(yy) - (0.5 * (xx - yy)).hypot(xy) > residual {
            return true;
        }
        let (sin, cos) = (0.5 * (-2.0 * xy).atan2(yy - xx)).sin_cos();
        let pixel = |x: usize, y: usize| {
            let (cell, lane) = (x / LANES * self.side + y, x % LANES);
            [self.cells[cell].grey[lane], self.found[cell][lane], self.cells[cell].weight[lane]]
                .map(f64::from)
        };
        let mut sums = [0.0; 3];
        for (x, y) in (1..self.side - 1).flat_map(|x| (1..self.side - 1).map(move |y| (x, y))) {
            let around @ [left, right, above, below] =
                [pixel(x - 1, y), pixel(x + 1, y), pixel(x, y - 1), pixel(x, y + 1)];
            if around.iter().all(|own| own[2] > 0.0) {
                let [f, g] = [0, 1].map(|i| cos * (right[i] - left[i]) + sin * (below[i] - above[i]));
                sums = [sums[0] + f * g, sums[1] + f * f, sums[2] + g * g];
            }
        }
        sums[0] > 0.5 * (sums[1] * sums[2]).sqrt()
    }
}

/// Whether the texture lies around the centre. In a hole, or beside the specimen, the centre's displacement would be
/// extrapolated from a strip at the subset's edge.
fn is_centred(hessian: &[[f64; 6]; 6], half: f64) -> bool {
    let [all, by_x, by_y] = [0, 1, 2].map(|i| hessian[0][i] + hessian[3][3 + i]);
    by_x.hypot(by_y) < 0.6 * half * all
}

/// The slope between pixels that lie `step` apart, by the difference of the fourth order.
#[inline(always)]
fn slope(image: &Padded, at: usize, step: usize, weight: Lanes) -> Lanes {
    let (a, b, c, d) = (
        image.lanes(at - 2 * step),
        image.lanes(at - step),
        image.lanes(at + step),
        image.lanes(at + 2 * step),
    );
    lanes(|i| weight[i] * ((c[i] - b[i]) * (8.0 / 12.0) - (d[i] - a[i]) * (1.0 / 12.0)))
}

/// By Gauss-Jordan elimination. There is none unless the matrix is positive definite.
fn inverted(mut matrix: [[f64; 6]; 6]) -> Option<[[f64; 6]; 6]> {
    for i in 0..6 {
        let pivot = Some(std::mem::replace(&mut matrix[i][i], 1.0)).filter(|pivot| *pivot > 1e-9)?;
        matrix[i] = matrix[i].map(|entry| entry / pivot);
        for j in (0..6).filter(|&j| j != i) {
            let share = std::mem::take(&mut matrix[j][i]);
            matrix[j] = std::array::from_fn(|k| matrix[j][k] - share * matrix[i][k]);
        }
    }
    Some(matrix)
}
