//! The operator `mix.batch` says what to weigh out for a given volume of each mix.
//!
//! This file checks the settings against the mixes' columns. [`super::dose`] tells how each column gives its
//! ingredient, and [`super::batch_sheet`] does the arithmetic.

use pozzolan_sdk::action::{Action, Subject, Supply};
use pozzolan_sdk::names;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;

use super::batch_sheet::{self, DENSITY_UNIT, Ingredient, Line, Sheet};
use super::density;
use super::dose::{Dosage, DoseBase};
use super::moisture::MoistureSettings;
use crate::amount::Amount;

/// Gives each mix a batch sheet: what to weigh out for a volume of concrete.
///
/// | An ingredient in | Gets |
/// |---|---|
/// | A mass per volume, such as kg/m3 or lb/yd3 | Its mass |
/// | A volume per volume, such as L/m3, gal/yd3 or fl oz/yd3 | Its `volume` |
/// | `% bwoc` | That share of the cement's mass |
/// | `% bwob`, or `%` or `wt%` for an admixture | That share of the binder's mass |
/// | `oz/cwt` or `mL/100 kg` | That `volume` for the binder's mass |
/// | `vol%`, or `%` for a fibre | That share of the concrete's `volume` |
///
/// An ingredient that gets a `volume` also gets its mass, if its density is known. The binder is the cement
/// and its additions.
///
/// An admixture's `oz` are US fluid ounces. The densities of water and steel fibres are known. Other columns,
/// such as a curing temperature or a total like `binder`, stand as they are.
///
/// The `note` says how each dose was taken, why an ingredient has no mass, and what the total lacks. A
/// missing or negative amount leaves its mix without a total. Masses have four digits.
///
/// With `moisture` and `absorption`, an aggregate is weighed as it is, and the water is corrected for what
/// that brings or takes up. The water in an admixture is taken off too, where its `solids` are given. The
/// design's water is taken to be the free water.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Batch {
    /// The columns that go on the sheet.
    ingredients: OneOrMany<ColumnName>,
    /// The volume to cast.
    #[schemars(extend("unit" = "L", "exclusiveMinimum" = 0, "maximum" = 1_000_000_000))]
    litres: f64,
    /// For a dose, the ingredients whose mass it is a share of, or else `volume`:
    /// `{ silica_fume: [cement, slag] }`.
    #[serde(default)]
    dosed_on: IndexMap<String, OneOrMany<ColumnName>>,
    /// For an ingredient that is given by volume, its density: `{ superplasticizer: 1.08 kg/L }`.
    #[serde(default)]
    densities: IndexMap<String, Amount>,
    /// The share that is mixed in addition, for what stays in the mixer and for fresh tests, such as `10 %`.
    #[serde(default)]
    #[schemars(range(min = 0, max = 1), extend("unit" = "1"))]
    waste: f64,
    #[serde(flatten)]
    moisture: MoistureSettings,
}

impl Operator for Batch {
    const NAME: &str = "mix.batch";
    const INPUTS: &[Port] =
        &[Port::table("data", "The mixes, such as a choice or the next to test.").traced()];
    const OUTPUTS: &[Port] = &[Port::table(
        "sheet",
        "For each `row` of the mixes and each `ingredient`: what to `weigh`, or its `volume`, and a `note`.",
    )];
    const EXAMPLE: &str =
        "uses: mix.batch\nin: { data: front }\nwith: { litres: 25, ingredients: [cement, slag, water] }";
    const EXAMPLE_RESULT: &str = "row,ingredient,weigh [kg],design,unit or choice";

    fn actions() -> Vec<Action> {
        let batch_sheet = Action::new("batch", "Batch sheet", Subject::Design)
            .input("data", Supply::Row)
            .naming_columns_in("ingredients")
            .asking("litres", "Volume in litres", 25)
            .hiding("row");
        vec![batch_sheet]
    }

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            plan.check(at!("ingredients"), self.find_ingredients(&layout));
        }
        Some(vec![batch_sheet::tabulate(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (mixes, origins) = Origins::take_from(task.input("data")?);
        let sheet = Sheet {
            ingredients: self.find_ingredients(&mixes.layout())?,
            litres: self.litres,
            waste: self.waste,
        };
        let mut lines = Vec::new();
        for row in 0..mixes.rows() {
            lines.extend(sheet.lines(row, &mixes.take(&[row])?, task.host)?);
        }
        warn_of_missing_masses(&lines, &origins, task.host);
        Ok(vec![batch_sheet::tabulate(&lines).into()])
    }
}

impl Batch {
    /// Finds the ingredients' columns, and how each is dosed. The error has the mistakes of all the settings.
    fn find_ingredients(&self, layout: &Layout) -> Result<Vec<Ingredient>> {
        let listed = self.listed_columns(layout)?;
        let mut wetnesses = self.moisture.wetnesses(&listed)?;
        let mut errors = Vec::new();
        let mut bases = self.given_bases(&listed, &mut errors);
        let mut densities = self.given_densities(&listed, layout, &mut errors);
        let mut ingredients = Vec::new();
        for column in &listed.columns {
            let density = densities.swap_remove(&column.name);
            match Dosage::of(column, &listed, bases.swap_remove(&column.name), &self.dosed_on) {
                Ok(dosage) => ingredients.push(Ingredient {
                    column: column.clone(),
                    dosage,
                    density,
                    wetness: wetnesses.swap_remove(&column.name),
                }),
                Err(error) => errors.push(error),
            }
        }
        Error::all(errors)?;
        if !ingredients.iter().any(|ingredient| matches!(ingredient.dosage, Dosage::Known(_))) {
            return Err(Error::new("the design has no amounts in a mass per volume")
                .help("give its ingredients a unit such as kg/m3"));
        }
        Ok(ingredients)
    }

    /// Returns the columns that `ingredients` names, in its order.
    fn listed_columns(&self, layout: &Layout) -> Result<Layout> {
        let mut errors = Vec::new();
        let mut listed = Layout { label: Some("ingredients".into()), ..Layout::default() };
        for (place, name) in self.ingredients.placed(at!("ingredients")) {
            match layout.column(name) {
                Ok(column) if listed.columns.contains(column) => {
                    errors.push(Error::new(format!("`{}` is listed twice", column.name)).at(place));
                }
                Ok(column) => listed.columns.push(column.clone()),
                Err(error) => errors.push(error.at(place)),
            }
        }
        Error::all(errors)?;
        Ok(listed)
    }

    /// Returns `dosed_on`, keyed by the names that the `listed` columns have.
    fn given_bases(&self, listed: &Layout, errors: &mut Vec<Error>) -> IndexMap<String, DoseBase> {
        let mut bases = IndexMap::new();
        for (name, parts) in &self.dosed_on {
            match (listed.column(name), DoseBase::parse(parts, listed)) {
                (Ok(column), Ok(base)) => {
                    bases.insert(column.name.clone(), base);
                }
                (Err(error), _) | (_, Err(error)) => errors.push(error.at(at!("dosed_on", name))),
            }
        }
        bases
    }

    /// Returns `densities`, keyed by the names that the `listed` columns have. A density may come from any
    /// column of the mixes' `layout`.
    fn given_densities(
        &self,
        listed: &Layout,
        layout: &Layout,
        errors: &mut Vec<Error>,
    ) -> IndexMap<String, Amount> {
        let mut densities = IndexMap::new();
        for (name, density) in &self.densities {
            match (listed.column(name), check_density(density, layout)) {
                (Ok(column), Ok(())) => {
                    densities.insert(column.name.clone(), density.clone());
                }
                (Err(error), _) | (_, Err(error)) => errors.push(error.at(at!("densities", name))),
            }
        }
        densities
    }
}

fn check_density(given: &Amount, layout: &Layout) -> Result<()> {
    given.source(layout, DENSITY_UNIT)?;
    density::check(given.constant_in(layout, DENSITY_UNIT))
}

/// Warns once of each ingredient that has no mass in some mix.
fn warn_of_missing_masses(lines: &[Line], origins: &Origins, host: Host) {
    let mut lines_by_ingredient: IndexMap<&str, Vec<&Line>> = IndexMap::new();
    for line in lines.iter().filter(|line| line.no_mass.is_some()) {
        lines_by_ingredient.entry(&line.name).or_default().push(line);
    }
    for (name, lines) in lines_by_ingredient {
        let rows = names::count(lines.len(), "row");
        let first = origins.describe(&[lines[0].row]);
        let reason = lines[0].note.as_deref().unwrap_or_default();
        host.warn(format!("`{name}` has no mass in {rows} (the first is {first}): {reason}"));
    }
}
