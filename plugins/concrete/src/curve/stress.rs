//! `curve.stress`: the stress that a load puts on a specimen.

use std::f64::consts::PI;

use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::amount::{Amount, Source, Wanted};

/// Adds the stress in MPa, from the load and the specimen's dimensions.
///
/// It works row by row, so on whole curves and on a table of peak loads alike. Each dimension is a column, or a
/// constant with its unit, such as `150 mm`. The load and the dimensions may be in any unit, but must have one.
///
/// The section is `width` by `depth`, or a circle of `diameter`. For a table of cubes and cylinders, give both:
/// each row then uses the one that it has. With P the load, A the section's area and W its modulus
/// (`width * depth^2 / 6`, or `pi * diameter^3 / 32`), the stresses are the elastic ones that `test` lists.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stress {
    /// How the specimen is loaded.
    test: Test,
    /// The column that holds the load. By default `load`, or else `peak_load`.
    load: Option<ColumnName>,
    /// One side of the section. In bending it is the one that lies flat.
    width: Option<Amount>,
    /// The other side of the section. In bending and splitting it is the one along the load.
    depth: Option<Amount>,
    /// The diameter of a cylinder.
    diameter: Option<Amount>,
    /// The section's area, in place of its sides, for `compression` and `nominal`.
    area: Option<Amount>,
    /// For `splitting`: the length of the line of contact.
    length: Option<Amount>,
    /// For bending: the distance between the supports.
    span: Option<Amount>,
    /// For `four_point`: the distance from a support to the nearer load. By default a third of the span.
    shear_span: Option<Amount>,
    /// Whether the stress keeps the sign of the load. By default it is a magnitude.
    #[serde(default)]
    signed: bool,
    /// The name of the new column.
    #[serde(default = "stress")]
    name: ColumnName,
}

fn stress() -> ColumnName {
    "stress".into()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Test {
    /// P / A.
    Compression,
    /// 2 P / (pi length d), with d the diameter or the depth.
    Splitting,
    /// P span / (4 W).
    ThreePoint,
    /// P shear_span / (2 W), with P the total of both loads.
    FourPoint,
    /// P / A for a beam. It is no bending stress, and serves to compare with papers that report it.
    Nominal,
}

/// In the order of [`Stress::dimensions`].
const DIMENSIONS: [&str; 7] = ["width", "depth", "diameter", "area", "length", "span", "shear_span"];

impl Test {
    /// The sets of dimensions that are each enough.
    fn needs(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Compression | Self::Nominal => &[&["width", "depth"], &["diameter"], &["area"]],
            Self::Splitting => &[&["diameter", "length"], &["depth", "length"]],
            Self::ThreePoint => &[&["width", "depth", "span"], &["diameter", "span"]],
            Self::FourPoint => &[
                &["width", "depth", "span"],
                &["width", "depth", "shear_span"],
                &["diameter", "span"],
                &["diameter", "shear_span"],
            ],
        }
    }

    /// MPa from N and mm. A dimension that is not given is NaN, and so is the stress of an impossible specimen.
    fn stress(self, load: f64, dimensions: [f64; 7]) -> f64 {
        let [width, depth, diameter, area, length, span, shear_span] = dimensions;
        if dimensions.iter().any(|&dimension| dimension <= 0.0) || shear_span > span / 2.0 {
            return f64::NAN;
        }
        let modulus = only([width * depth.powi(2) / 6.0, PI * diameter.powi(3) / 32.0]);
        match self {
            Self::Compression | Self::Nominal => {
                load / only([width * depth, PI * diameter.powi(2) / 4.0, area])
            }
            Self::Splitting => 2.0 * load / (PI * length * only([diameter, depth])),
            Self::ThreePoint => load * span / 4.0 / modulus,
            Self::FourPoint => {
                load * if shear_span.is_nan() { span / 3.0 } else { shear_span } / 2.0 / modulus
            }
        }
    }
}

/// The one that is a number, unless there are none or several.
fn only<const N: usize>(candidates: [f64; N]) -> f64 {
    let mut numbers = candidates.into_iter().filter(|x| !x.is_nan());
    numbers.next().filter(|_| numbers.next().is_none()).unwrap_or(f64::NAN)
}

fn unit_of(dimension: &str) -> Wanted {
    Wanted::Declared(if dimension == "area" { "mm2" } else { "mm" })
}

impl Operator for Stress {
    const NAME: &str = "curve.stress";
    const INPUTS: &[Port] = &[Port::table("data", "Curves, or a row for each specimen.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table with the stress.")];
    const EXAMPLE: &str = "\
uses: curve.stress
in: { data: peaks }
with: { test: compression, load: peak_load, width: width, depth: 150 mm }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        self.check_choice(plan);
        let layout = plan.layout("data");
        for (name, amount) in self.given() {
            amount.plan(layout.as_ref(), unit_of(name), at!(name), plan);
        }
        let layout = layout?;
        plan.check(if self.load.is_some() { at!("load") } else { Place::port("data") }, self.load(&layout));
        Some(vec![layout.clone().with(self.column()).annotated(Derived::KEY, &self.sources(&layout)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let layout = data.layout();
        let load = self.load(&layout)?.numbers(&data, host)?;
        let read = |(name, amount): (&str, &Option<Amount>)| {
            amount.as_ref().map(|amount| amount.numbers(&data, unit_of(name), host)).transpose()
        };
        let columns = DIMENSIONS.into_iter().zip(self.dimensions()).map(read).collect::<Result<Vec<_>>>()?;
        let stress = |(row, load): (usize, &f64)| {
            let dimensions =
                std::array::from_fn(|i| columns[i].as_ref().map_or(f64::NAN, |column| column[row]));
            self.test.stress(1000.0 * if self.signed { *load } else { load.abs() }, dimensions)
        };
        let stresses: Vec<f64> = load.iter().enumerate().map(stress).collect();

        let mut undefined =
            (0..data.rows()).filter(|&row| load[row].is_finite() && !stresses[row].is_finite());
        if let Some(first) = undefined.next() {
            host.warn(format!(
                "`{}` is left empty in {} (the first is row {}): a dimension is missing or impossible, or the \
                 section is given twice",
                self.name,
                names::count(undefined.count() + 1, "row"),
                first + 1
            ));
        }
        if layout.names().any(|name| name == &*self.name) {
            host.note(format!("the table's own `{}` was replaced; set `name` to keep it", self.name));
        }
        Ok(vec![data.with(self.column(), stresses).annotated(Derived::KEY, &self.sources(&layout)).into()])
    }
}

impl Stress {
    fn dimensions(&self) -> [&Option<Amount>; 7] {
        [&self.width, &self.depth, &self.diameter, &self.area, &self.length, &self.span, &self.shear_span]
    }

    fn given(&self) -> impl Iterator<Item = (&'static str, &Amount)> {
        DIMENSIONS
            .into_iter()
            .zip(self.dimensions())
            .filter_map(|(name, amount)| Some((name, amount.as_ref()?)))
    }

    /// The dimensions must be enough for the test, and each must have a part in it.
    fn check_choice(&self, plan: &mut Plan) {
        let (needs, given) = (self.test.needs(), self.given().map(|(name, _)| name).collect::<Vec<_>>());
        let met: Vec<_> = needs.iter().filter(|set| set.iter().all(|name| given.contains(name))).collect();
        let sets: Vec<String> = needs.iter().map(|set| names::list(*set)).collect();
        let help = format!("give {}", sets.join("; or "));
        if met.is_empty() {
            return plan.problem(at!("test"), Error::new("this test needs more dimensions").help(help));
        }
        for name in given.iter().filter(|name| !met.iter().any(|set| set.contains(name))) {
            plan.problem(at!(name).key(), Error::new(format!("`{name}` would not be used")).help(&help));
        }
    }

    fn load_name(&self, layout: &Layout) -> &str {
        let default = ["load", "peak_load"].into_iter().find(|name| layout.get(name).is_some());
        self.load.as_deref().or(default).unwrap_or("load")
    }

    fn load(&self, layout: &Layout) -> Result<Source> {
        Source::column(layout.number(self.load_name(layout))?, Wanted::Declared("kN"))
    }

    fn column(&self) -> Column {
        Column::number(&*self.name, Unit::parse("MPa"))
    }

    /// Lets a dataset further on see that the load gives the stress away.
    fn sources(&self, layout: &Layout) -> Derived {
        let load = layout.get(self.load_name(layout)).map(|column| column.name.clone());
        let read: Vec<String> =
            self.given().filter_map(|(_, amount)| amount.column(layout)).chain(load).collect();
        layout
            .read_annotation::<Derived>()
            .unwrap_or_default()
            .unwrap_or_default()
            .with([(&*self.name, &read[..])].into_iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stresses_match_their_closed_forms() {
        let no = f64::NAN;
        for (test, load, dimensions, expected) in [
            (Test::Compression, 900e3, [150.0, 150.0, no, no, no, no, no], 40.0),
            (Test::Compression, 225e3 * PI, [no, no, 150.0, no, no, no, no], 40.0),
            (Test::Compression, 64e3, [no, no, no, 1600.0, no, no, no], 40.0),
            (Test::Nominal, 42e3, [100.0, 150.0, no, no, no, no, no], 2.8),
            (Test::Splitting, 90e3 * PI, [no, no, 150.0, no, 300.0, no, no], 4.0),
            (Test::Splitting, 20e3 * PI, [no, 100.0, no, no, 100.0, no, no], 4.0),
            (Test::ThreePoint, 3200.0, [40.0, 40.0, no, no, no, 100.0, no], 7.5),
            (Test::FourPoint, 30e3, [150.0, 150.0, no, no, no, 450.0, no], 4.0),
            (Test::FourPoint, 50e3, [100.0, 150.0, no, no, no, 900.0, 450.0], 30.0),
        ] {
            assert!((test.stress(load, dimensions) - expected).abs() < 1e-12, "{dimensions:?}");
        }
        for (test, impossible) in [
            (Test::Compression, [-150.0, -150.0, no, no, no, no, no]),
            (Test::Compression, [150.0, 150.0, 150.0, no, no, no, no]),
            (Test::FourPoint, [100.0, 150.0, no, no, no, 900.0, 600.0]),
        ] {
            assert!(test.stress(1.0, impossible).is_nan());
        }
    }
}
