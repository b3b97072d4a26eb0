//! `dic.cracks`: where cracks lie, and how far they have opened at each stage.

use pozzolan_contracts::Photo;
use pozzolan_fields::{Frame, Region};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::{ends, mean, median};

use crate::jumps::{self, Crack, Jump};
use crate::summary::{self, FIELD};

/// The least opening that counts by default, which is above the noise of a usual field.
const LEAST_MILLIMETRES: f64 = 0.02;
const LEAST_PIXELS: f64 = 0.2;

/// Finds cracks as jumps in the displacements, and follows each through the stages.
///
/// Along each line of points, a jump is the growth of the distance between valid neighbours beyond the line's usual
/// strain, so it is measured across lost points too. Jumps that stand clear of the noise on at least four neighbouring
/// lines make a crack, and pieces that nearly meet are joined. It keeps its number from stage to stage of one specimen: the frames that agree in
/// `specimen`, and in any other label that is a word. Cracks that are less than about three
/// points or one subset apart count as one, and none is found within two points of the field's edge.
///
/// The opening is taken along the lines, so for a crack that leans by an angle it is the true width times its cosine,
/// plus any slip. `opening` is the greatest along it, after a median over three lines.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Cracks {
    #[serde(flatten)]
    region: Region,
    /// The direction in which the cracks open.
    along: Along,
    /// The least opening that counts. A bare number is in the unit of `x`.
    /// The default is 0.02 mm, or 0.2 pixels.
    #[schemars(range(min = 0))]
    least_opening: Option<Quantity>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Along {
    /// As the upright cracks of a beam do.
    #[default]
    X,
    /// As the level cracks of an upright tie do.
    Y,
}

/// The cracks of one specimen, by their numbers less one, each as it was last seen.
#[derive(Default)]
struct Known(Vec<Vec<Jump>>);

impl Known {
    /// A crack takes the number of the one that it shares most of its path with. The longest chooses first.
    fn numbers(&mut self, found: &[Crack], spacing: f64) -> Vec<usize> {
        let found: Vec<Vec<Jump>> = found.iter().map(|own| own.concat()).collect();
        let shared = |own: &[Jump], old: &[Jump]| {
            old.iter().filter(|a| own.iter().any(|b| (a.x - b.x).hypot(a.y - b.y) < 2.0 * spacing)).count()
        };
        let pairs = (0..found.len()).flat_map(|own| (0..self.0.len()).map(move |old| (own, old)));
        let mut pairs: Vec<_> = pairs
            .map(|(own, old)| (shared(&found[own], &self.0[old]), own, old))
            .filter(|own| own.0 > 1)
            .collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.0));
        let mut numbers = vec![None; found.len()];
        for (_, own, old) in pairs {
            if numbers[own].is_none() && !numbers.contains(&Some(old)) {
                numbers[own] = Some(old);
            }
        }
        let number = |(number, path): (Option<usize>, &Vec<Jump>)| {
            let number = number.unwrap_or(self.0.len());
            self.0.resize(self.0.len().max(number + 1), Vec::new());
            self.0[number].clone_from(path);
            number + 1
        };
        numbers.into_iter().zip(&found).map(number).collect()
    }
}

fn columns(field: &Layout) -> [Vec<Column>; 2] {
    let own = |counts: &[&str], lengths: &[&str]| {
        counts
            .iter()
            .map(|name| Column::number(*name, None))
            .chain(lengths.iter().map(|name| summary::length(name, field)))
            .collect()
    };
    [
        own(&["crack"], &["x", "y", "end_x", "end_y", "length", "opening", "mean_opening"]),
        own(&["crack", "branch"], &["x", "y", "opening"]),
    ]
}

fn widest(path: &[Jump]) -> f64 {
    ends(path.windows(3.min(path.len())).map(|near| median(near.iter().map(|own| own.opening))))[1]
}

fn specimen(frame: &Frame) -> Vec<Option<String>> {
    let names_one = |own: &Column| match names::fold(&own.name).as_str() {
        "specimen" | "beam" | "sample" | "test" => true,
        "stage" | "file" | "time" | "date" | "frame" | "step" | "image" => false,
        // Such as `007`, which counts frames.
        _ => frame
            .labels
            .texts(&own.name)
            .is_ok_and(|cells| cells.iter().flatten().any(|cell| cell.parse::<f64>().is_err())),
    };
    let kept = frame.labels.layout().columns.into_iter().filter(names_one);
    kept.flat_map(|own| frame.labels.texts(&own.name).unwrap_or_default()).collect()
}

impl Cracks {
    fn least_opening(&self, field: &Layout) -> Result<f64> {
        if let Some(least) = summary::size("least_opening", self.least_opening.as_ref(), field)? {
            return Ok(least);
        }
        let usual = Quantity { number: LEAST_MILLIMETRES, unit: Unit::parse("mm") };
        let unit = pozzolan_fields::length(field);
        Ok(unit.map_or(LEAST_MILLIMETRES, |unit| usual.in_unit(&unit).unwrap_or(LEAST_PIXELS)))
    }
}

impl Operator for Cracks {
    const NAME: &str = "dic.cracks";
    const INPUTS: &[Port] = &[FIELD];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "cracks",
            "For each frame and `crack`: its lower or left end at `x` and `y`, its other at `end_x` and `end_y`, the \
             `length` between them, its `opening` and its `mean_opening`.",
        ),
        Port::table(
            "paths",
            "For each frame, `crack` and `branch`, of which 0 is the stem: the `opening` at each `x` and `y` along it.",
        ),
    ];
    const EXAMPLE: &str = "uses: dic.cracks\nin: { field: fields }\nwith: { least_opening: 0.05 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &["u", "v"])?;
        self.region.plan(&field, plan);
        plan.check(at!("least_opening"), self.least_opening(&field));
        Some(columns(&field).map(|own| summary::layout(&field, own).into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (mut specimens, mut most) = (IndexMap::<_, Known>::new(), None::<(f64, String)>);
        let outputs = summary::of_frames(task, |whole| {
            let (frame, field) = (
                self.region.of(whole, "u").map_err(|error| error.context(whole.name()))?,
                whole.points.layout(),
            );
            let (u, v, unit) = (frame.values("u"), frame.values("v"), summary::length("x", &field));
            let least = self.least_opening(&field)?;
            let blur = field.annotation::<Photo>(Photo::KEY).map_or(0.0, |own| own.scale * own.subset as f64);
            let is_turned = self.along == Along::Y;
            let (found, spacing) = jumps::cracks(
                if is_turned { [&frame.y, &frame.x, &v, &u] } else { [&frame.x, &frame.y, &u, &v] },
                least,
                blur,
            );
            let mut numbered: Vec<_> = specimens
                .entry(specimen(&frame))
                .or_default()
                .numbers(&found, spacing)
                .into_iter()
                .zip(&found)
                .collect();
            numbered.sort_by_key(|own| own.0);
            let (mut cracks, mut paths, place) =
                (Vec::new(), Vec::new(), |at: &Jump| if is_turned { [at.y, at.x] } else { [at.x, at.y] });
            for (number, crack) in numbered {
                let path = &crack[0];
                let ([x, y], [end_x, end_y], opening) = (
                    place(&path[0]),
                    place(&path[path.len() - 1]),
                    ends(crack.iter().map(|own| widest(own)))[1],
                );
                let (length, average) =
                    ((end_x - x).hypot(end_y - y), mean(path.iter().map(|own| own.opening)));
                cracks.push([number as f64, x, y, end_x, end_y, length, opening, average]);
                for (branch, path) in crack.iter().enumerate() {
                    paths.extend(path.iter().map(|own| {
                        [number as f64, branch as f64, place(own)[0], place(own)[1], own.opening]
                    }));
                }
                if most.as_ref().is_none_or(|most| opening > most.0) {
                    let count = names::count(found.len(), "crack");
                    most = Some((
                        opening,
                        format!(
                            "The widest crack opens {}, in {}, which has {count}.",
                            unit.amount(opening),
                            frame.name()
                        ),
                    ));
                }
            }
            let [of_cracks, of_paths] = columns(&field);
            Ok([frame.table(&of_cracks, &cracks)?, frame.table(&of_paths, &paths)?])
        })?;
        task.host.method("Cracks were found as jumps of the displacements in {field}.");
        task.host.finding(most.map_or("No crack was found.".into(), |most| most.1));
        Ok(outputs)
    }
}
