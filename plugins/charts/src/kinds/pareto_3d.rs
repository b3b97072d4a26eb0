//! `chart.pareto_3d`: a front of three objectives in space.

use crate::figure::theme::{FRAME, GRID, LABEL, PAD, SMALL};
use crate::figure::{Anchor, Canvas, Color, Dot, Point, Rect, crowd};

use crate::chart::prelude::*;
use crate::front::Objectives;

const MOST_POINTS: usize = 3000;
/// How far the floor's edges rise for each point that they run sideways.
const RISE: f64 = 0.42;

/// Draws designs in a box of three columns, each with its shadow on the floor.
///
/// By default the first objective is the height and the colour, and the next two span the floor.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pareto3d {
    /// The column along the floor's left edge.
    x: Option<ColumnName>,
    /// The column along its right edge.
    y: Option<ColumnName>,
    /// The column that gives the height.
    z: Option<ColumnName>,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
    /// The quarter turns by which the box is seen from another side.
    #[serde(default)]
    #[schemars(range(max = 3))]
    turns: usize,
}

struct Space {
    spans: [Span; 3],
    labels: [String; 3],
    points: Vec<([f64; 3], Color)>,
    turns: usize,
}

impl Pareto3d {
    fn columns(&self, layout: &Layout) -> Result<[String; 3]> {
        let given = [&self.z, &self.x, &self.y].map(|name| {
            Some(layout.get(name.as_ref()?).map_or(name.as_ref()?.to_string(), |own| own.name.clone()))
        });
        let mut free =
            Objectives::of(layout).names.into_iter().filter(|name| !given.contains(&Some(name.clone())));
        match given.clone().map(|name| name.or_else(|| free.next())) {
            [Some(z), Some(x), Some(y)] => Ok([x, y, z]),
            _ => Err(Error::new("the table does not have three objectives").help("set `x`, `y` and `z`")),
        }
    }
}

impl Chart for Pareto3d {
    const NAME: &str = "chart.pareto_3d";
    const INPUTS: &[Port] =
        &[Port::table("data", "The designs of `design.search`, or any table if `x`, `y` and `z` are set.")];
    const EXAMPLE: &str = "uses: chart.pareto_3d\nin: { data: front }";

    fn check(&self, check: &mut Check) {
        [("x", &self.x), ("y", &self.y), ("z", &self.z)]
            .into_iter()
            .for_each(|(setting, name)| check.numbers(setting, name));
        check.columns("color", &self.color);
        check.holds(self.columns(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let columns = self.columns(&data.table.layout())?;
        let data = data.known(&columns.each_ref().map(String::as_str))?;
        let color = self.color.as_deref().unwrap_or(&columns[2]);
        let (paint, parts) =
            (Paint::by(&data, Some(color), |name| data.label(name))?, data.panels(&[], &[color.into()])?);
        let (mut panels, most) = (Vec::new(), MOST_POINTS / parts.len());
        let [x, y, z] = columns
            .each_ref()
            .map(|name| Ok::<_, Error>((Span::of(data.numbers(name)?).padded(), data.label(name)?)));
        let (x, y, z) = (x?, y?, z?);
        for part in &parts {
            let places = part.pairs(&columns[0], &columns[1])?.into_iter().zip(part.numbers(&columns[2])?);
            let points = places.map(|((x, y), z)| [x, y, z]).zip(paint.colors(part)?).collect::<Vec<_>>();
            let labels = [x.1.clone(), y.1.clone(), z.1.clone()];
            let space = Space {
                spans: [x.0, y.0, z.0],
                labels,
                points: crowd::even_ranks(&points, most),
                turns: self.turns,
            };
            let mut panel = Panel::new(&part.heading, Axis::hidden(), Axis::hidden());
            panel.add(Mark::drawn(move |canvas, frame| space.draw(canvas, frame.area)));
            panel.bar = paint.bar.clone().filter(|_| self.color.is_some());
            panels.push(panel);
        }
        let thinned = parts.iter().any(|part| part.table.rows() > most).then(|| {
            format!("Of {} points, {most} evenly chosen ones are drawn in a panel.", data.table.rows())
        });
        let drawing = Drawing::new(
            "The designs in three dimensions, with their shadows in grey.",
            panels,
            data.plotted(columns.iter().map(String::as_str).chain([color]))?,
        );
        let width = drawing.width.max(if self.color.is_some() { crate::page::MEDIUM } else { 0.0 });
        Ok(Drawing { columns: 2, width, proportion: Proportion::Ratio(0.95), ..drawing }
            .keyed(paint.legend)
            .noted(thinned))
    }
}

impl Space {
    /// A value's share of the way from the back corner.
    fn share(&self, axis: usize, value: f64) -> f64 {
        let is_flipped =
            [[true, false, false, true], [true, true, false, false], [false; 4]][axis][self.turns % 4];
        let share = self.spans[axis].share(value);
        if is_flipped { 1.0 - share } else { share }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let ticks =
            |axis: usize, length: f64| {
                self.spans[axis]
                    .ticks(length, false, |label| if axis == 2 { 16.0 } else { SMALL.width(label) + 10.0 })
            };
        let widest = |axis: usize| {
            ticks(axis, area.width / 2.0).iter().map(|tick| SMALL.width(&tick.label)).fold(0.0, f64::max)
        };
        let (left, right) =
            ((widest(2) + 3.0 * PAD + LABEL.leading()).max(widest(0) + 12.0), widest(1) + 10.0);
        let below = 28.0 + widest(0).max(widest(1)) * RISE;
        let half = ((area.width - left - right) / 2.0).min((area.height - below) / (2.0 * RISE + 0.6));
        let height = area.height - below - 2.0 * RISE * half;
        let back = Point { x: area.left + (area.width + left - right) / 2.0, y: area.top + height + 2.0 };
        // The first axis runs from the back corner to the right, and the second to the left.
        let place = |[x, y, z]: [f64; 3]| back.moved((x - y) * half, (x + y) * half * RISE - z * height);
        for axis in 0..3 {
            let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
            let corner = |share: f64, far: &[usize]| {
                place(std::array::from_fn(|i| if i == axis { share } else { f64::from(far.contains(&i)) }))
            };
            let (edge, outward, anchor) = match axis {
                0 => (1, (-1.0, RISE), Anchor::End),
                1 => (0, (1.0, RISE), Anchor::Start),
                _ => (1, (-1.0, 0.0), Anchor::End),
            };
            let beyond = |share: f64, by: f64| corner(share, &[edge]).moved(outward.0 * by, outward.1 * by);
            for tick in ticks(axis, if axis == 2 { height } else { half }) {
                let share = self.share(axis, tick.value);
                canvas.lines(
                    &[vec![corner(share, &[a]), corner(share, &[]), corner(share, &[b])]],
                    Stroke { color: Color(0xdcdcdc), ..GRID },
                );
                canvas.line(beyond(share, 0.0), beyond(share, PAD), FRAME);
                canvas.label(
                    &SMALL.line(&tick.label),
                    beyond(share, 1.6 * PAD).moved(0.0, outward.1 * 8.0),
                    anchor,
                );
            }
            [&[a][..], &[], &[b]].into_iter().for_each(|far| {
                canvas.line(corner(0.0, far), corner(1.0, far), if far == [edge] { FRAME } else { FAINT })
            });
            let (length, slope) =
                if axis == 2 { (height, -90.0) } else { (half * 1.1, -outward.0 * RISE.atan().to_degrees()) };
            let at = match axis {
                2 => beyond(0.5, widest(2) + 2.6 * PAD + LABEL.leading() / 2.0),
                _ => beyond(0.5, 9.0).moved(0.0, 15.0 + widest(axis) * RISE),
            };
            canvas.turned_text(&LABEL.wrap(&self.labels[axis], length, 1), at, slope, Anchor::Middle);
        }
        let mut points: Vec<_> = self
            .points
            .iter()
            .map(|(at, color)| (std::array::from_fn::<_, 3, _>(|i| self.share(i, at[i])), *color))
            .collect();
        points.sort_by(|a, b| (a.0[0] + a.0[1]).total_cmp(&(b.0[0] + b.0[1])));
        let radius = (1.0 + 14.0 / (points.len() as f64).sqrt()).min(2.6);
        let shadows: Vec<Dot> =
            points.iter().map(|([x, y, _], _)| Dot { at: place([*x, *y, 0.0]), color: MISSING }).collect();
        canvas.markers(&shadows, Shape::Circle, 0.7 * radius, 0.6);
        canvas.markers(
            &points.iter().map(|&(at, color)| Dot { at: place(at), color }).collect::<Vec<_>>(),
            Shape::Circle,
            radius,
            1.0,
        );
    }
}
