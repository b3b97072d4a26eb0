//! A crack's centre lines, as the cheapest paths from one end to each other, where the edge is dear (Sato and others,
//! 2000). Unlike thinning, this grows no spurs from a ragged edge, and it steps over small gaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use pozzolan_imaging::cracks::Piece;

const NONE: u32 = u32::MAX;

/// From a free end inwards. Each point is a pixel, with its distance from the crack's edge.
pub struct Branch {
    pub points: Vec<([f64; 2], f64)>,
    /// Whether its last point is a free end too, and no junction.
    pub is_stem: bool,
}

/// The crack's pixels, followed by those near enough to bridge its gaps.
struct Graph {
    pixels: Vec<[i32; 2]>,
    own: usize,
    corner: [i32; 2],
    size: [i32; 2],
    /// For each pixel of the box, its position plus one. Most of it is never touched, and so takes no memory.
    numbers: Vec<u32>,
}

impl Graph {
    fn new(piece: &Piece, gap: u32) -> Self {
        let margin = gap.div_ceil(2).max(1) as i32;
        let (corner, size) = (
            piece.bounds.first.map(|own| own as i32 - margin),
            piece.bounds.size().map(|own| own as i32 + 2 * margin),
        );
        let numbers = vec![0; size[0] as usize * size[1] as usize];
        let mut graph = Self { pixels: Vec::new(), own: piece.area, corner, size, numbers };
        piece.pixels().for_each(|pixel| graph.add(pixel.map(|own| own as i32)));
        let mut ring = 0..graph.pixels.len();
        for _ in 0..margin {
            for i in ring.clone() {
                square(graph.pixels[i], 1).for_each(|pixel| graph.add(pixel));
            }
            ring = ring.end..graph.pixels.len();
        }
        graph
    }

    fn cell(&self, pixel: [i32; 2]) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| pixel[axis] - self.corner[axis]);
        ((0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&y))
            .then(|| y as usize * self.size[0] as usize + x as usize)
    }

    fn add(&mut self, pixel: [i32; 2]) {
        if let Some(cell) = self.cell(pixel).filter(|&cell| self.numbers[cell] == 0) {
            self.pixels.push(pixel);
            self.numbers[cell] = self.pixels.len() as u32;
        }
    }

    fn around(&self, i: usize, reach: i32) -> impl Iterator<Item = usize> {
        square(self.pixels[i], reach)
            .filter_map(|pixel| (self.numbers[self.cell(pixel)?] as usize).checked_sub(1))
    }

    /// Dijkstra's search: each pixel's cost from the nearest source, and the pixel before it.
    fn paths(
        &self,
        sources: impl Iterator<Item = usize>,
        price: impl Fn(usize) -> f32,
    ) -> (Vec<f32>, Vec<u32>) {
        let (mut costs, mut before) = (vec![f32::INFINITY; self.pixels.len()], vec![NONE; self.pixels.len()]);
        let mut open: BinaryHeap<_> = sources.inspect(|&i| costs[i] = 0.0).map(|i| Reverse((0, i))).collect();
        while let Some(Reverse((cost, i))) = open.pop() {
            for next in self.around(i, 1).filter(|_| cost == costs[i].to_bits()).collect::<Vec<_>>() {
                let is_diagonal = (0..2).all(|axis| self.pixels[i][axis] != self.pixels[next][axis]);
                let further = costs[i] + price(next) * if is_diagonal { SQRT_2 } else { 1.0 };
                if further < costs[next] {
                    (costs[next], before[next]) = (further, i as u32);
                    open.push(Reverse((further.to_bits(), next)));
                }
            }
        }
        (costs, before)
    }
}

fn square([x, y]: [i32; 2], reach: i32) -> impl Iterator<Item = [i32; 2]> {
    (y - reach..=y + reach).flat_map(move |y| (x - reach..=x + reach).map(move |x| [x, y]))
}

/// The longest first.
pub fn branches(piece: &Piece, gap: u32) -> Vec<Branch> {
    let graph = Graph::new(piece, gap);
    let (depths, _) = graph.paths(graph.own..graph.pixels.len(), |_| 1.0);
    let by_reach = |from: usize| {
        let (reaches, mut order) = (graph.paths([from].into_iter(), |_| 1.0).0, Vec::from_iter(0..graph.own));
        order.sort_by(|&a, &b| reaches[b].total_cmp(&reaches[a]));
        order
    };
    let root = by_reach(0)[0];
    let (_, before) = graph.paths([root].into_iter(), |i| (depths[i] + 0.5).powi(-2));
    let (mut is_covered, mut is_centre, mut all) =
        (vec![false; depths.len()], vec![false; depths.len()], Vec::new());
    for end in by_reach(root) {
        if is_covered[end] {
            continue;
        }
        let mut path = vec![end];
        while let Some(&last) = path.last().filter(|&&last| !is_centre[last] && before[last] != NONE) {
            path.push(before[last] as usize);
        }
        // Once it is inside another branch, it runs beside that one's centre, and must not count twice.
        let free = path.iter().take_while(|&&i| !is_covered[i]).count();
        let deepest = path[..free].iter().map(|&i| depths[i]).fold(0.0, f32::max);
        let inside = path.get(free).map_or(0, |&i| (1.5 * depths[i] + 3.0) as usize);
        for (step, &i) in path.iter().enumerate() {
            is_centre[i] = true;
            if step < free && step % (1 + depths[i] as usize / 3) == 0 {
                graph.around(i, (1.3 * depths[i]) as i32 + 3).for_each(|near| is_covered[near] = true);
            }
        }
        if all.is_empty() || free as f32 > 6.0 + 3.0 * deepest {
            let points = path
                .iter()
                .take(free + inside)
                .map(|&i| (graph.pixels[i].map(f64::from), f64::from(depths[i])));
            all.push(Branch { points: points.collect(), is_stem: all.is_empty() });
        }
    }
    all
}
