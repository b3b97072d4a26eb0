//! `mix.convert`: an estimate of one kind of strength from another.

use pozzolan_mixes::materials::has_word;
use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::specimen::{Form, Specimen};
use crate::amount::{Amount, Source, Wanted};

/// The cylinder and cube strengths of Eurocode 2's classes, in MPa.
const CYLINDERS: [f64; 14] = [12., 16., 20., 25., 30., 35., 40., 45., 50., 55., 60., 70., 80., 90.];
const CUBES: [f64; 14] = [15., 20., 25., 30., 37., 45., 50., 55., 60., 67., 75., 85., 95., 105.];
/// The modulus of rupture over the root of the cylinder strength, in MPa.
const RUPTURE: f64 = 0.62;
/// By how much Eurocode 2's mean strength exceeds the characteristic one, in MPa.
const MARGIN: f64 = 8.0;
const LENGTH: Wanted = Wanted::Declared("mm");
/// The columns that give a specimen's size in any table.
const SIZE_COLUMNS: [&str; 3] = ["specimen_size", "cube_size", "cylinder_diameter"];
/// Those that give it beside a column of shapes, unless they are too small for a specimen.
const SIZE_COLUMNS_BESIDE_SHAPE: [&str; 5] = ["size", "diameter", "side", "edge", "width"];
/// In mm. A smaller size is that of an aggregate, a fibre or a crack.
const SMALLEST_SPECIMEN: f64 = 38.0;

/// Estimates one kind of strength from another, by the relations of the design codes.
///
/// The new column is `estimated_cylinder_strength`, or likewise for `to`, in MPa. It is an estimate for
/// normal-weight concrete, and no measurement. Each conversion goes through the cylinder strength, fc:
///
/// - Cubes: interpolated between Eurocode 2's classes, C12/15 to C90/105. Beyond them the nearest class's ratio is
///   used, with a warning.
/// - Flexural: `0.62 sqrt(fc)`, from ACI 318.
/// - Tensile (axial): `0.30 fck^(2/3)` up to C50/60 and `2.12 ln(1 + fcm / 10)` above, with `fcm = fck + 8`, from
///   Eurocode 2. A measured or predicted strength is the mean, fcm.
///
/// Cubes and cylinders are never taken for each other: `from` has no default, and a table whose `shape` column
/// contradicts it is refused.
///
/// The relations are for 150 mm cubes and 150 by 300 mm cylinders, and a specimen of unknown size is taken as one of those.
/// A size is read from the shape, as in `cube 100` or `cylinder 4x8 in`, or from `size`. A 100 mm cube's strength is
/// multiplied by 0.97 (DIN 1045-2), and a 100 by 200 mm cylinder's is taken as it is (ACI 318). Any other size needs a
/// factor under `size_factors`.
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
    /// A cube's edge or a cylinder's diameter. By default a column of lengths called `specimen_size`, `cube_size` or
    /// `cylinder_diameter`, or beside a column of shapes `size`, `diameter`, `side`, `edge` or `width`.
    size: Option<Amount>,
    /// What the strength of a specimen is multiplied by for the standard size of its shape: `{ cube 50 mm: 0.9 }`.
    #[serde(default)]
    size_factors: IndexMap<String, f64>,
    /// Whose relations to use.
    #[serde(default)]
    relation: Relation,
    /// For the tensile strength: whether fc is a mean, fcm, and not the characteristic fck. By default it is, unless the
    /// column's name has the word `fck` or `characteristic`.
    mean: Option<bool>,
}

fn strength() -> ColumnName {
    "strength".into()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Known {
    /// Compressive, of cubes.
    Cube,
    /// Compressive, of cylinders.
    Cylinder,
    /// Compressive, of whichever `shape` names in each row.
    Shape,
    /// The modulus of rupture.
    Flexural,
}

impl Known {
    fn of(specimen: Specimen) -> Self {
        if specimen.form == Form::Cube { Self::Cube } else { Self::Cylinder }
    }

    fn form(self) -> Option<Form> {
        match self {
            Self::Cube => Some(Form::Cube),
            Self::Cylinder => Some(Form::Cylinder),
            Self::Shape | Self::Flexural => None,
        }
    }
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
        for (name, factor) in &self.size_factors {
            if Specimen::parse(name).is_none_or(|specimen| specimen.width.is_none()) {
                let error = Error::new(format!("`{name}` is no specimen with a size"));
                plan.problem(
                    at!("size_factors", name).key(),
                    error.help("write `cube 50 mm` or `cylinder 75x150 mm`"),
                );
            } else if *factor <= 0.0 {
                plan.problem(at!("size_factors", name), Error::new("a factor must be above 0"));
            }
        }
        let layout = plan.layout("data");
        if let Some(size) = &self.size {
            size.plan(layout.as_ref(), LENGTH, at!("size"), plan);
            let width = size.constant_in(&layout.clone().unwrap_or_default(), LENGTH);
            if let Some(form) = self.from.form().filter(|_| width.is_finite()) {
                plan.check(at!("size"), self.factor(&Specimen { form, width: Some(width), height: None }));
            }
        }
        let layout = layout?;
        plan.check(at!("strength"), self.source(&layout));
        if self.shape.is_some() || self.from == Known::Shape {
            plan.check(at!("shape"), layout.column(self.shape_name()));
        }
        Some(vec![layout.clone().with(self.column()).annotated(Derived::KEY, &self.sources(&layout)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let layout = data.layout();
        let specimens = self.specimens(&data)?;
        let kinds: Vec<Known> =
            specimens.iter().map(|specimen| specimen.map_or(self.from, Known::of)).collect();
        let mut strengths = self.source(&layout)?.numbers(&data, host)?;
        self.bring_to_standard_size(&mut strengths, &specimens, host)?;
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
            Sought::Tensile => tensile(self.characteristic(fc)),
        }
    }

    /// The fck that goes with a cylinder strength.
    fn characteristic(&self, fc: f64) -> f64 {
        let is_mean = self.mean.unwrap_or_else(|| !has_word(&self.strength, "fck characteristic"));
        if is_mean { fc - MARGIN } else { fc }
    }

    /// Whether the estimate rests on Eurocode 2 for a strength outside its classes.
    fn extrapolates(&self, strength: f64, from: Known) -> bool {
        let by_eurocode = from == Known::Cube || matches!(self.to, Sought::Cube | Sought::Tensile);
        let fc = cylinder(strength, from);
        let class = if self.to == Sought::Tensile { self.characteristic(fc) } else { fc };
        let outside = !(CYLINDERS[0]..=CYLINDERS[13]).contains(&class);
        let is_converted = !self.keeps(from) && !self.estimate(strength, from).is_nan();
        self.relation == Relation::Codes && by_eurocode && outside && is_converted
    }

    fn shape_name(&self) -> &str {
        self.shape.as_deref().unwrap_or("shape")
    }

    /// That of each row, unless the strength is flexural or the row names no shape.
    fn specimens(&self, data: &Table) -> Result<Vec<Option<Specimen>>> {
        if self.from == Known::Flexural {
            return Ok(vec![None; data.rows()]);
        }
        let name = self.shape_name();
        let shapes = data.texts(name).unwrap_or_else(|_| vec![None; data.rows()]);
        let unnamed = self.from.form().map(|form| Specimen { form, width: None, height: None });
        let mut specimens = Vec::new();
        for (row, (shape, width)) in shapes.iter().zip(self.widths(data)?).enumerate() {
            let text = shape.as_deref().unwrap_or_default();
            let refusal = |why: &str| Error::new(format!("row {}: `{name}` is `{text}`, {why}", row + 1));
            let specimen = match Specimen::parse(text) {
                Some(named) if unnamed.is_some_and(|unnamed| unnamed.form != named.form) => {
                    return Err(refusal("which `from` contradicts").help("write `from: shape`"));
                }
                None if shape.is_some() && unnamed.is_none() => {
                    return Err(refusal("not `cube` or `cylinder`"));
                }
                named => named.or(unnamed),
            };
            specimens.push(specimen.map(|specimen| Specimen { width: specimen.width.or(width), ..specimen }));
        }
        Ok(specimens)
    }

    /// Each row's edge or diameter in mm, where a setting or a column gives it.
    fn widths(&self, data: &Table) -> Result<Vec<Option<f64>>> {
        if let Some(size) = &self.size {
            let widths = size.numbers(data, LENGTH, Host::NONE)?;
            return Ok(widths.into_iter().map(|width| width.is_finite().then_some(width)).collect());
        }
        let has_shapes = data.column(self.shape_name()).is_ok();
        let mut widths = vec![None; data.rows()];
        for name in SIZE_COLUMNS.iter().chain(SIZE_COLUMNS_BESIDE_SHAPE.iter().filter(|_| has_shapes)) {
            let lengths = Amount::from(*name).numbers(data, LENGTH, Host::NONE).unwrap_or_default();
            for (width, length) in widths.iter_mut().zip(lengths) {
                *width = width.or((length >= SMALLEST_SPECIMEN).then_some(length));
            }
        }
        Ok(widths)
    }

    fn factor(&self, specimen: &Specimen) -> Result<f64> {
        let is_meant = |name: &str| Specimen::parse(name).is_some_and(|meant| meant.is_like(specimen));
        let given = self.size_factors.iter().find(|(name, _)| is_meant(name)).map(|(_, factor)| *factor);
        given.or_else(|| specimen.factor()).ok_or_else(|| {
            let name = specimen.name();
            Error::new(format!("the codes have no factor from a {name} to a specimen of the standard size")).help(
                format!("write `size_factors: {{ {name}: 1 }}` to take its strength as it is, or your own factor for the 1"),
            )
        })
    }

    fn bring_to_standard_size(
        &self,
        strengths: &mut [f64],
        specimens: &[Option<Specimen>],
        host: Host,
    ) -> Result<()> {
        let mut changed = IndexMap::new();
        for (row, (strength, specimen)) in strengths.iter_mut().zip(specimens).enumerate() {
            let Some(specimen) = specimen.filter(|_| !strength.is_nan()) else { continue };
            let factor = self.factor(&specimen).map_err(|error| error.context(format!("row {}", row + 1)))?;
            *strength *= factor;
            if factor != 1.0 {
                changed
                    .entry(factor.to_bits())
                    .or_insert_with(|| format!("{factor} for a {}", specimen.name()));
            }
        }
        if !changed.is_empty() {
            host.note(format!(
                "for the standard size, strengths were multiplied by {}",
                names::joined(changed.values())
            ));
        }
        Ok(())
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
        layout
            .read_annotation::<Derived>()
            .unwrap_or_default()
            .unwrap_or_default()
            .with([(&*name, &read[..])].into_iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(from: Known, to: Sought) -> Convert {
        Convert {
            strength: strength(),
            from,
            to,
            shape: None,
            size: None,
            size_factors: IndexMap::new(),
            relation: Relation::Codes,
            mean: None,
        }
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
            (to_tensile(), 38.0, 2.9, 0.05),
            (to_tensile(), 58.0, 4.1, 0.05),
            (to_tensile(), 88.0, 4.8, 0.05),
            (Convert { mean: Some(false), ..to_tensile() }, 30.0, 2.9, 0.05),
            (Convert { strength: "fck".into(), ..to_tensile() }, 20.0, 2.2, 0.05),
        ] {
            assert!((convert.estimate(known, convert.from) - expected).abs() < tolerance, "{known}");
        }
    }

    #[test]
    fn cubes_and_cylinders_are_not_taken_for_each_other() {
        let table = Table::new(3).with("Shape", vec![Some("Cube"), Some("cylinder 150"), None]);
        let specimens = convert(Known::Shape, Sought::Cylinder).specimens(&table).unwrap();
        let forms: Vec<_> = specimens.iter().map(|specimen| specimen.map(|specimen| specimen.form)).collect();
        assert_eq!(forms, [Some(Form::Cube), Some(Form::Cylinder), None]);
        let error = convert(Known::Cube, Sought::Cylinder).specimens(&table).unwrap_err();
        assert!(error.to_string().starts_with("row 2: `shape` is `cylinder 150`"));
    }
}
