//! `mix.convert`: an estimate of one kind of strength from another.

use pozzolan_annotations::Derived;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::amount::{Source, Wanted};

/// The cylinder and cube strengths of Eurocode 2's classes, in MPa.
const CYLINDERS: [f64; 14] = [12., 16., 20., 25., 30., 35., 40., 45., 50., 55., 60., 70., 80., 90.];
const CUBES: [f64; 14] = [15., 20., 25., 30., 37., 45., 50., 55., 60., 67., 75., 85., 95., 105.];
/// The modulus of rupture over the root of the cylinder strength, in MPa.
const RUPTURE: f64 = 0.62;
/// By how much Eurocode 2's mean strength exceeds the characteristic one, in MPa.
const MARGIN: f64 = 8.0;

/// Estimates one kind of strength from another, by the relations of the design codes.
///
/// The new column is `estimated_cylinder_strength`, or likewise for `to`, in MPa. It is an estimate for
/// normal-weight concrete, and no measurement. Each conversion goes through the cylinder strength, fc:
///
/// - Cubes: interpolated between Eurocode 2's classes, C12/15 to C90/105. Beyond them the nearest class's ratio is
///   used, with a warning.
/// - Flexural: `0.62 sqrt(fc)`, from ACI 318.
/// - Tensile (axial): `0.30 fck^(2/3)` up to C50/60 and `2.12 ln(1 + fcm / 10)` above, with `fcm = fck + 8`, from
///   Eurocode 2.
///
/// Cubes and cylinders are never taken for each other: `from` has no default, and a table whose `shape` column
/// contradicts it is refused.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Convert {
    /// The column that holds the known strength.
    #[serde(default = "strength")]
    strength: ColumnName,
    /// The kind of strength that it is.
    from: Known,
    /// The kind to estimate.
    to: Sought,
    /// The column that says `cube` or `cylinder` for each row. By default `shape`, if there is one.
    shape: Option<ColumnName>,
    /// Whose relations to use.
    #[serde(default)]
    relation: Relation,
    /// For the tensile strength: whether fc is a mean, fcm. By default it is taken as the characteristic fck.
    #[serde(default)]
    mean: bool,
}

fn strength() -> ColumnName {
    "strength".into()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Known {
    /// Compressive, of 150 mm cubes.
    Cube,
    /// Compressive, of 150 by 300 mm cylinders.
    Cylinder,
    /// Compressive, of whichever `shape` names in each row.
    Shape,
    /// The modulus of rupture.
    Flexural,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sought {
    Cube,
    Cylinder,
    Flexural,
    Tensile,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Relation {
    /// ACI 318 and Eurocode 2.
    #[default]
    Codes,
    /// Tensile = 0.7 sqrt(flexural), from a study of plastic-waste mortar. It is not in Eurocode 2.
    MortarStudy,
}

/// Linear between the classes, and proportional beyond them.
fn between_classes(strength: f64, from: &[f64; 14], to: &[f64; 14]) -> f64 {
    match from.iter().position(|&class| class >= strength) {
        Some(0) => strength * to[0] / from[0],
        Some(i) => to[i - 1] + (strength - from[i - 1]) * (to[i] - to[i - 1]) / (from[i] - from[i - 1]),
        None => strength * to[13] / from[13],
    }
}

fn cylinder(strength: f64, from: Known) -> f64 {
    match from {
        Known::Cube => between_classes(strength, &CUBES, &CYLINDERS),
        Known::Cylinder => strength,
        Known::Flexural => (strength / RUPTURE).powi(2),
        Known::Shape => f64::NAN,
    }
}

fn tensile(fck: f64) -> f64 {
    match fck {
        ..0.0 => f64::NAN,
        ..=50.0 => 0.30 * fck.powf(2.0 / 3.0),
        _ => 2.12 * (1.0 + (fck + MARGIN) / 10.0).ln(),
    }
}

impl Operator for Convert {
    const NAME: &str = "mix.convert";
    const INPUTS: &[Port] = &[Port::table("data", "The known strengths.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table with the estimate.")];
    const EXAMPLE: &str = "uses: mix.convert\nin: { data: tests }\nwith: { from: cylinder, to: flexural }";
    const CITATIONS: &[&str] = &[
        "ACI Committee 318, Building Code Requirements for Structural Concrete (ACI 318)",
        "EN 1992-1-1:2004, Eurocode 2: Design of concrete structures, Table 3.1",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.keeps(self.from) {
            plan.problem(at!("to"), Error::new("`from` and `to` are the same kind of strength"));
        }
        if self.relation == Relation::MortarStudy
            && (self.from, self.to) != (Known::Flexural, Sought::Tensile)
        {
            plan.problem(at!("relation"), Error::new("this relation goes only from `flexural` to `tensile`"));
        }
        let layout = plan.layout("data")?;
        plan.check(at!("strength"), self.source(&layout));
        if self.shape.is_some() || self.from == Known::Shape {
            plan.check(at!("shape"), layout.column(self.shape_name()));
        }
        Some(vec![layout.clone().with(self.column()).annotated(Derived::KEY, &self.sources(&layout)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let (layout, kinds) = (data.layout(), self.kinds(&data)?);
        let strengths = self.source(&layout)?.numbers(&data, host)?;
        let rows = || strengths.iter().copied().zip(kinds.iter().copied());
        let estimates: Vec<f64> = rows().map(|(strength, from)| self.estimate(strength, from)).collect();

        let name = self.column().name;
        host.note(format!("`{name}` is an estimate from `{}`, not a measurement", self.strength));
        let lost = strengths.iter().zip(&estimates).filter(|(known, new)| !known.is_nan() && new.is_nan());
        if let lost @ 1.. = lost.count() {
            let lost = names::count(lost, "row");
            host.warn(format!(
                "`{name}` is left empty in {lost}, where the strength is too low or has no shape"
            ));
        }
        if let beyond @ 1.. = rows().filter(|&(strength, from)| self.extrapolates(strength, from)).count() {
            let beyond = names::count(beyond, "row");
            host.warn(format!("`{name}` is extrapolated in {beyond}, outside the classes C12/15 to C90/105"));
        }
        Ok(vec![data.with(self.column(), estimates).annotated(Derived::KEY, &self.sources(&layout)).into()])
    }
}

impl Convert {
    fn keeps(&self, from: Known) -> bool {
        use {Known as K, Sought as S};
        matches!(
            (from, self.to),
            (K::Cube, S::Cube) | (K::Cylinder, S::Cylinder) | (K::Flexural, S::Flexural)
        )
    }

    fn estimate(&self, strength: f64, from: Known) -> f64 {
        let fc = cylinder(strength, from);
        match self.to {
            _ if strength < 0.0 => f64::NAN,
            _ if self.keeps(from) => strength,
            _ if self.relation == Relation::MortarStudy => 0.7 * strength.sqrt(),
            Sought::Cube => between_classes(fc, &CYLINDERS, &CUBES),
            Sought::Cylinder => fc,
            Sought::Flexural => RUPTURE * fc.sqrt(),
            Sought::Tensile => tensile(if self.mean { fc - MARGIN } else { fc }),
        }
    }

    /// Whether the estimate rests on Eurocode 2 for a strength outside its classes.
    fn extrapolates(&self, strength: f64, from: Known) -> bool {
        let by_eurocode = from == Known::Cube || matches!(self.to, Sought::Cube | Sought::Tensile);
        let outside = !(CYLINDERS[0]..=CYLINDERS[13]).contains(&cylinder(strength, from));
        let is_converted = !self.keeps(from) && !self.estimate(strength, from).is_nan();
        self.relation == Relation::Codes && by_eurocode && outside && is_converted
    }

    fn shape_name(&self) -> &str {
        self.shape.as_deref().unwrap_or("shape")
    }

    /// The kind of each row's strength. It stays `Shape` in a row that names none.
    fn kinds(&self, data: &Table) -> Result<Vec<Known>> {
        let name = self.shape_name();
        if self.from == Known::Flexural || data.layout().get(name).is_none() {
            return Ok(vec![self.from; data.rows()]);
        }
        let kind = |(row, text): (usize, &Option<String>)| {
            let Some(text) = text else { return Ok(self.from) };
            let words = [("cub", Known::Cube), ("cyl", Known::Cylinder)];
            let named = words.into_iter().find(|(word, _)| names::fold(text).contains(word));
            let refusal = |why: &str| Error::new(format!("row {}: `{name}` is `{text}`, {why}", row + 1));
            match (named.map(|(_, kind)| kind), self.from) {
                (Some(kind), from) if from == kind || from == Known::Shape => Ok(kind),
                (Some(_), _) => Err(refusal("which `from` contradicts").help("write `from: shape`")),
                (None, Known::Shape) => Err(refusal("not `cube` or `cylinder`")),
                (None, from) => Ok(from),
            }
        };
        data.texts(name)?.iter().enumerate().map(kind).collect()
    }

    fn source(&self, layout: &Layout) -> Result<Source> {
        Source::column(layout.number(&self.strength)?, Wanted::Declared("MPa"))
    }

    fn column(&self) -> Column {
        let kind = match self.to {
            Sought::Cube => "cube",
            Sought::Cylinder => "cylinder",
            Sought::Flexural => "flexural",
            Sought::Tensile => "tensile",
        };
        Column::number(format!("estimated_{kind}_strength"), Unit::parse("MPa"))
    }

    /// Lets a dataset further on see that the estimate gives the known strength away.
    fn sources(&self, layout: &Layout) -> Derived {
        let (name, read) =
            (self.column().name, Vec::from_iter(layout.get(&self.strength).map(|c| c.name.clone())));
        layout.annotation::<Derived>(Derived::KEY).unwrap_or_default().with([(&*name, &read[..])].into_iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(from: Known, to: Sought) -> Convert {
        Convert { strength: strength(), from, to, shape: None, relation: Relation::Codes, mean: false }
    }

    #[test]
    fn estimates_match_the_codes() {
        let (to_tensile, study) = (|| convert(Known::Cylinder, Sought::Tensile), Relation::MortarStudy);
        for (convert, known, expected, tolerance) in [
            (convert(Known::Cube, Sought::Cylinder), 37.0, 30.0, 1e-12),
            (convert(Known::Cube, Sought::Cylinder), 41.0, 32.5, 1e-12),
            (convert(Known::Cube, Sought::Cylinder), 10.0, 8.0, 1e-12),
            (convert(Known::Cylinder, Sought::Cube), 90.0, 105.0, 1e-12),
            (convert(Known::Cylinder, Sought::Flexural), 25.0, 3.1, 1e-12),
            (convert(Known::Flexural, Sought::Cylinder), 3.1, 25.0, 1e-12),
            (Convert { relation: study, ..convert(Known::Flexural, Sought::Tensile) }, 4.0, 1.4, 1e-12),
            // The code's own table gives one decimal.
            (to_tensile(), 30.0, 2.9, 0.05),
            (to_tensile(), 50.0, 4.1, 0.05),
            (to_tensile(), 80.0, 4.8, 0.05),
            (Convert { mean: true, ..to_tensile() }, 38.0, 2.9, 0.05),
        ] {
            assert!((convert.estimate(known, convert.from) - expected).abs() < tolerance, "{known}");
        }
    }

    #[test]
    fn cubes_and_cylinders_are_not_taken_for_each_other() {
        let table = Table::new(3).with("Shape", vec![Some("Cube"), Some("cylinder 150"), None]);
        let kinds = convert(Known::Shape, Sought::Cylinder).kinds(&table).unwrap();
        assert!(kinds == [Known::Cube, Known::Cylinder, Known::Shape]);
        let error = convert(Known::Cube, Sought::Cylinder).kinds(&table).err().unwrap();
        assert!(error.to_string().starts_with("row 2: `shape` is `cylinder 150`"));
    }
}
