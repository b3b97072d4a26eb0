//! `chart.surface`: a prediction over two inputs.

use crate::figure::Color;

use crate::chart::prelude::*;

const MOST_NODES: usize = 250_000;
/// A cell is veiled where more than this share of its rows lies outside the data.
const OUTSIDE: f64 = 0.95;
const VEIL: f64 = 0.6;

/// Draws a response surface as a coloured map, with a contour at each tick of its key.
///
/// It is pale where nearly all the mixes behind it lie outside the model's data. With `x`, `y` and `z`, it draws any
/// table that has a row for each combination of the first two.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Surface {
    /// The column on the horizontal axis.
    x: Option<ColumnName>,
    /// The column on the vertical axis.
    y: Option<ColumnName>,
    /// The column that gives the colour.
    z: Option<ColumnName>,
}

/// Values on a lattice, row after row.
struct Grid {
    x: Vec<f64>,
    y: Vec<f64>,
    /// The row of the table at each node.
    rows: Vec<Option<usize>>,
}

impl Grid {
    fn of(places: &[Xy]) -> Result<Self> {
        let [x, y] = [|at: &Xy| at.0, |at: &Xy| at.1].map(|side| {
            let mut levels: Vec<f64> = places.iter().map(side).collect();
            levels.sort_by(f64::total_cmp);
            levels.dedup();
            levels
        });
        let nodes = x.len().saturating_mul(y.len());
        if nodes > MOST_NODES.min(4 * places.len()) {
            let error = Error::new(format!(
                "the {} rows do not fill a grid of at most {MOST_NODES} points",
                places.len()
            ));
            return Err(error.help("fit a model, and connect the `surfaces` of `explain.dependence`"));
        }
        let mut rows = vec![None; nodes];
        for (row, at) in places.iter().enumerate() {
            let node = y.partition_point(|&y| y < at.1) * x.len() + x.partition_point(|&x| x < at.0);
            if rows[node].replace(row).is_some() {
                return Err(Error::new(format!("two rows lie at ({}, {})", at.0, at.1))
                    .help("tell them apart with `by`, or take their mean"));
            }
        }
        Ok(Self { x, y, rows })
    }

    /// The same with at most so many levels on a side, evenly chosen.
    fn thinned(&self, most: usize) -> Self {
        let [i, j] = [&self.x, &self.y]
            .map(|levels| crate::figure::crowd::even_ranks(&Vec::from_iter(0..levels.len()), most));
        let rows = j.iter().flat_map(|j| i.iter().map(move |i| self.rows[j * self.x.len() + i])).collect();
        Self { x: i.iter().map(|&i| self.x[i]).collect(), y: j.iter().map(|&j| self.y[j]).collect(), rows }
    }

    /// Each node's cell reaches half way to its neighbours. It is cut into about `most` pieces along each axis, whose
    /// values are interpolated as the contours are. `color` gets a piece's row and value.
    fn tiles(&self, values: &[f64], most: usize, color: impl Fn(usize, f64) -> Color) -> Mark {
        let ends = |levels: &[f64], i: usize| match levels {
            [only] => [Span::of([*only]).low(), Span::of([*only]).high()],
            _ => [i.saturating_sub(1), (i + 1).min(levels.len() - 1)]
                .map(|other| levels[i].midpoint(levels[other])),
        };
        // A piece's ends, its node, the neighbour on its side, and that neighbour's share.
        let [across, up] = [&self.x, &self.y].map(|levels| {
            let (whole, mut pieces) = (levels[levels.len() - 1] - levels[0], Vec::new());
            for i in 0..levels.len() {
                let [low, high] = ends(levels, i);
                let cuts = (most as f64 * (high - low) / whole).clamp(1.0, most as f64) as usize;
                for k in 0..cuts {
                    let piece = [k, k + 1].map(|k| low + (high - low) * k as f64 / cuts as f64);
                    let middle = piece[0].midpoint(piece[1]);
                    let other =
                        if middle < levels[i] { i.saturating_sub(1) } else { (i + 1).min(levels.len() - 1) };
                    let share =
                        if other == i { 0.0 } else { (middle - levels[i]) / (levels[other] - levels[i]) };
                    pieces.push((piece, [(i, 1.0 - share), (other, share)]));
                }
            }
            pieces
        });
        let mut tiles = Vec::new();
        for ((y, rows), (x, columns)) in up.iter().flat_map(|y| across.iter().map(move |x| (y, x))) {
            let Some(own) = self.rows[rows[0].0 * self.x.len() + columns[0].0] else { continue };
            let corners = rows
                .iter()
                .flat_map(|(j, a)| columns.iter().map(move |(i, b)| (j * self.x.len() + i, a * b)));
            let value = corners.map(|(node, share)| share * values[self.rows[node].unwrap_or(own)]).sum();
            tiles.push(((x[0], y[0]), (x[1], y[1]), color(own, value)));
        }
        Mark::Tiles(tiles)
    }

    /// The pieces of the contour at a level, by marching squares.
    fn contour(&self, values: &[f64], level: f64) -> Vec<[Xy; 2]> {
        let node = |i: usize, j: usize| {
            (self.x[i], self.y[j], self.rows[j * self.x.len() + i].map_or(f64::NAN, |row| values[row]))
        };
        let mut pieces = Vec::new();
        for (i, j) in (1..self.x.len()).flat_map(|i| (1..self.y.len()).map(move |j| (i, j))) {
            let corners = [node(i - 1, j - 1), node(i, j - 1), node(i, j), node(i - 1, j)];
            let crossing = |k: usize| {
                let (a, b) = (corners[k], corners[(k + 1) % 4]);
                let share = (level - a.2) / (b.2 - a.2);
                ((a.2 < level) != (b.2 < level) && share.is_finite())
                    .then_some((a.0 + share * (b.0 - a.0), a.1 + share * (b.1 - a.1)))
            };
            pieces.extend((0..4).filter_map(crossing).collect::<Vec<_>>().as_chunks::<2>().0);
        }
        pieces
    }
}

impl Surface {
    fn columns(&self) -> [&str; 3] {
        [(&self.x, "value"), (&self.y, "other_value"), (&self.z, "prediction")]
            .map(|(given, usual)| given.as_deref().unwrap_or(usual))
    }
}

impl Chart for Surface {
    const NAME: &str = "chart.surface";
    const INPUTS: &[Port] = &[Port::table("data", "The `surfaces` of `explain.dependence`, or any grid.")];
    const EXAMPLE: &str = "uses: chart.surface\nin: { data: explain_dependence.surfaces }";

    fn check(&self, check: &mut Check) {
        match (&self.x, &self.y, &self.z) {
            (Some(x), Some(y), Some(z)) => [("x", x), ("y", y), ("z", z)]
                .into_iter()
                .for_each(|(setting, name)| check.numbers(setting, [name])),
            _ => check.comes_from(
                "the `surfaces` of `explain.dependence`, or set `x`, `y` and `z`",
                &self.columns(),
            ),
        }
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        if data.table.rows() == 0 && self.x.is_none() {
            return Err(
                Error::new("there is no surface to draw").help("give `explain.dependence` some `pairs`")
            );
        }
        let (names @ [x, y, z], is_named) =
            (self.columns(), self.x.is_none() && data.has("feature") && data.has("other"));
        let (data, mut parts) = (data.known(&names)?, Vec::new());
        for part in data.panels(&["output"], &[])? {
            let pairs = part.split(if is_named { &["feature", "other"][..] } else { &[] })?;
            parts.extend(pairs.into_iter().map(|own| (part.heading.clone(), own)));
        }
        let (mut panels, mut legend, most, mut is_thinned) =
            (Vec::new(), Legend::default(), (10_000 / parts.len()).isqrt(), false);
        for (heading, part) in &parts {
            let label = |column: &str, name: Option<String>| {
                name.filter(|_| is_named)
                    .map_or_else(|| part.label(column), |name| part.label_as(&name, column))
            };
            let [across, up] = [(x, "feature"), (y, "other")].map(|(column, name)| {
                label(column, part.subject(name)).map(|label| Axis::numbers(label).tight())
            });
            let (whole, values) = (Grid::of(&part.pairs(x, y)?)?, part.numbers(z)?);
            let (grid, span) = (whole.thinned(most), Span::of(values.iter().copied()));
            is_thinned |= grid.rows.len() < whole.rows.len();
            let bar = ColorBar::numbers(
                label(z, part.output().map(|output| format!("predicted {output}")))?,
                span,
                Ramp::Rising,
            );
            let outside = part.numbers("outside").unwrap_or_default();
            let veil =
                |row: usize| if outside.get(row).is_some_and(|share| *share > OUTSIDE) { VEIL } else { 0.0 };
            if (0..values.len()).any(|row| veil(row) > 0.0) {
                legend.add("pale: outside the data", Swatch::Patch(Ramp::Rising.at(0.5), 1.0 - VEIL));
            }
            let mut panel = Panel::new(heading, across?, up?);
            panel.add(grid.tiles(&values, most.min(50), |row, value| {
                bar.color(value).towards(Color::WHITE, veil(row))
            }));
            let pieces: Vec<_> = span
                .ticks(140.0, false, |_| 18.0)
                .iter()
                .flat_map(|tick| grid.contour(&values, tick.value))
                .collect();
            // A surface that is only noise has a contour in every cell.
            if pieces.len() < grid.rows.len().max(400) {
                panel.add(Mark::drawn(move |canvas, frame| {
                    let runs: Vec<_> =
                        pieces.iter().map(|piece| piece.map(|(x, y)| frame.at(x, y)).to_vec()).collect();
                    canvas.lines(&runs, Stroke::solid(INK, 0.45));
                }));
            }
            panel.bar = Some(bar);
            panels.push(panel);
        }
        let plotted = data.plotted(["feature", x, "other", y, "other_unit", z, "outside"])?;
        let drawing = Drawing::new("Response surface, with contours.", panels, plotted);
        let thinned =
            is_thinned.then(|| format!("At most {most} evenly chosen values are drawn along each axis."));
        Ok(Drawing { columns: 2, proportion: Proportion::Ratio(0.95), ..drawing }
            .keyed(legend)
            .noted(thinned))
    }
}
