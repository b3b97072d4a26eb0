//! `mix.batch`: what to weigh out for a given volume.

use pozzolan_mixes::materials::{Family, Role, has_word, is_sum_of_some};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::dose::{self, Base, Dose, Reading};
use super::{GREATEST_GRAVITY, WATER_DENSITY};
use crate::amount::{Amount, Wanted};

const DENSITY: Wanted = Wanted::Assumed("kg/m3");
const STEEL_DENSITY: f64 = 7850.0;
const LITRES_IN_M3: f64 = 1000.0;

/// Gives each mix a batch sheet: what to weigh out for a volume of concrete.
///
/// | An ingredient in | Gets |
/// |---|---|
/// | A mass per volume, such as kg/m3 or lb/yd3 | Its mass |
/// | A volume per volume, such as L/m3, gal/yd3 or fl oz/yd3 | Its `volume`, and its mass if its density is known |
/// | `% bwoc` | That share of the cement's mass |
/// | `% bwob`, or `%` or `wt%` for an admixture | That share of the binder's mass: the cement and its additions |
/// | `oz/cwt` or `mL/100 kg` | That `volume` for the binder's mass, and its mass if its density is known |
/// | `vol%`, or `%` for a fibre | That share of the concrete's `volume`, and its mass if its density is known |
///
/// An admixture's `oz` are US fluid ounces. The densities of water and steel fibres are known. Other columns, such as a
/// curing temperature or a total like `binder`, stand as they are.
///
/// The `note` says how each dose was taken, why an ingredient has no mass, and what the total lacks. A missing or negative
/// amount leaves its mix without a total. There is no allowance for waste or for the aggregates' moisture.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// The columns that go on the sheet.
    ingredients: OneOrMany<ColumnName>,
    /// The volume to cast.
    #[schemars(extend("unit" = "L"))]
    litres: f64,
    /// For a dose, the ingredients whose mass it is a share of, or else `volume`: `{ silica_fume: [cement, slag] }`.
    #[serde(default)]
    dosed_on: IndexMap<String, OneOrMany<ColumnName>>,
    /// For an ingredient that is given by volume, its density: `{ superplasticizer: 1.08 kg/L }`.
    #[serde(default)]
    densities: IndexMap<String, Amount>,
}

struct Ingredient {
    column: Column,
    reading: Reading,
    /// In kg/m3.
    density: Option<Amount>,
}

#[derive(Default)]
struct Line {
    row: usize,
    name: String,
    /// In kg.
    mass: Option<f64>,
    /// In litres.
    volume: Option<f64>,
    amount: Option<f64>,
    unit_or_choice: Option<String>,
    note: Option<String>,
    gap: Option<Gap>,
}

/// Why an ingredient has no mass.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    /// The mix is sound, and the total is that of the rest.
    NotWeighed,
    /// The mix cannot be made, so it has no total.
    Impossible,
}

impl Line {
    fn without_mass(self, gap: Gap, reason: String) -> Self {
        let note = self.note.map_or(reason.clone(), |note| format!("{note}; {reason}"));
        Self { mass: None, gap: Some(gap), note: Some(note), ..self }
    }
}

fn sheet(lines: &[Line]) -> Table {
    // To a milligram, which no balance in a concrete lab beats.
    let rounded = |of: fn(&Line) -> Option<f64>| {
        Vec::from_iter(
            lines.iter().map(|line| of(line).map_or(f64::NAN, |value| (value * 1e6).round() / 1e6)),
        )
    };
    Table::new(lines.len())
        .with("row", Vec::from_iter(lines.iter().map(|line| line.row as i64 + 1)))
        .with("ingredient", Vec::from_iter(lines.iter().map(|line| line.name.clone())))
        .with(Column::number("weigh", Unit::parse("kg")), rounded(|line| line.mass))
        .with("design", rounded(|line| line.amount))
        .with("unit or choice", Vec::from_iter(lines.iter().map(|line| line.unit_or_choice.clone())))
        .with(Column::number("volume", Unit::parse("L")), rounded(|line| line.volume))
        .with("note", Vec::from_iter(lines.iter().map(|line| line.note.clone())))
}

impl Operator for Batch {
    const NAME: &str = "mix.batch";
    const INPUTS: &[Port] = &[Port::table("data", "The mixes, such as a choice or the next to test.")];
    const OUTPUTS: &[Port] = &[Port::table(
        "sheet",
        "For each `row` of the mixes and each `ingredient`: what to `weigh`, or its `volume`, and a `note`.",
    )];
    const EXAMPLE: &str =
        "uses: mix.batch\nin: { data: front }\nwith: { litres: 25, ingredients: [cement, slag, water] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if !(self.litres > 0.0 && self.litres <= 1e9) {
            plan.problem(
                at!("litres"),
                Error::new("the volume must be above 0 litres, and up to a million m3"),
            );
        }
        if let Some(layout) = plan.layout("data") {
            plan.check(at!("ingredients"), self.resolve(&layout));
        }
        Some(vec![sheet(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mixes: Table = task.input("data")?;
        let ingredients = self.resolve(&mixes.layout())?;
        let mut lines = Vec::new();
        for row in 0..mixes.rows() {
            lines.extend(self.lines(row, &mixes.take(&[row])?, &ingredients, task.host)?);
        }
        let mut gaps: IndexMap<&str, Vec<&Line>> = IndexMap::new();
        for line in lines.iter().filter(|line| line.gap.is_some()) {
            gaps.entry(&line.name).or_default().push(line);
        }
        for (name, lines) in gaps {
            let rows = names::count(lines.len(), "row");
            let reason = lines[0].note.as_deref().unwrap_or_default();
            task.host.warn(format!(
                "`{name}` has no mass in {rows} (the first is row {}): {reason}",
                lines[0].row + 1
            ));
        }
        Ok(vec![sheet(&lines).into()])
    }
}

impl Batch {
    fn resolve(&self, layout: &Layout) -> Result<Vec<Ingredient>> {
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
        Error::all(errors.drain(..))?;

        let mut bases = IndexMap::new();
        for (name, parts) in &self.dosed_on {
            match listed.column(name).and_then(|column| Ok((&column.name, base(parts, &listed)?))) {
                Ok((name, base)) => _ = bases.insert(name, base),
                Err(error) => errors.push(error.at(at!("dosed_on", name))),
            }
        }
        let mut densities = IndexMap::new();
        for (name, density) in &self.densities {
            match listed.column(name).and_then(|column| check_density(density, layout).map(|()| column)) {
                Ok(column) => _ = densities.insert(&column.name, density.clone()),
                Err(error) => errors.push(error.at(at!("densities", name))),
            }
        }
        let mut ingredients = Vec::new();
        for column in &listed.columns {
            let density = densities.swap_remove(&column.name);
            match dose::read(column, &listed, bases.swap_remove(&column.name)) {
                Ok(reading) => ingredients.push(Ingredient { column: column.clone(), reading, density }),
                Err(error) => errors.push(error),
            }
        }
        Error::all(errors)?;
        if !ingredients.iter().any(|ingredient| matches!(ingredient.reading, Reading::Dose(_))) {
            return Err(Error::new("the design has no amounts in a mass per volume")
                .help("give its ingredients a unit such as kg/m3"));
        }
        Ok(ingredients)
    }

    /// Those of the one mix in `mix`, with its total last.
    fn lines(&self, row: usize, mix: &Table, ingredients: &[Ingredient], host: Host) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for ingredient in ingredients {
            let column = &ingredient.column;
            let mut line = Line { row, name: column.name.clone(), ..Line::default() };
            if column.kind == ColumnKind::Number {
                line.amount = Some(mix.numbers(&column.name)?[0]);
                line.unit_or_choice = column.shown_unit().map(ToString::to_string);
            } else {
                line.unit_or_choice = mix.texts(&column.name)?.remove(0);
            }
            lines.push(match &ingredient.reading {
                Reading::Stands => line,
                Reading::Unknown(_) if line.amount == Some(0.0) => line,
                Reading::Unknown(reason) => line.without_mass(Gap::NotWeighed, reason.clone()),
                Reading::Dose(_) if is_sum_of_others(column, mix, ingredients)? => {
                    Line { note: Some("the sum of other ingredients".into()), ..line }
                }
                Reading::Dose(dose) => self.measured(line, dose, ingredient.density(mix, host)?, mix)?,
            });
        }

        let with_gap =
            |gap| Vec::from_iter(lines.iter().filter(|line| line.gap == Some(gap)).map(|line| &line.name));
        let mut total = Line { row, name: format!("total for {} L", self.litres), ..Line::default() };
        if with_gap(Gap::Impossible).is_empty() {
            let left_out = with_gap(Gap::NotWeighed);
            total.mass = Some(lines.iter().filter_map(|line| line.mass).sum());
            total.note = (!left_out.is_empty()).then(|| format!("without {}", names::joined(left_out)));
        } else {
            total.note = Some(format!("no total: see {}", names::joined(with_gap(Gap::Impossible))));
        }
        lines.push(total);
        Ok(lines)
    }

    /// The line with its mass and its volume, as far as they can be known.
    fn measured(&self, mut line: Line, dose: &Dose, density: Option<f64>, mix: &Table) -> Result<Line> {
        let amount = line.amount.unwrap_or(f64::NAN);
        if amount.is_nan() {
            return Ok(line.without_mass(Gap::Impossible, "the amount is missing".into()));
        }
        if amount < 0.0 {
            return Ok(line.without_mass(Gap::Impossible, "the amount is negative".into()));
        }
        line.note.clone_from(&dose.convention);
        let mut for_each_m3 = amount * dose.scale;
        if let Base::MassOf(parts) = &dose.base {
            let masses = parts.iter().map(|part| mass_in_m3(part, mix)).collect::<Result<Vec<_>>>()?;
            if masses.iter().any(|mass| mass.is_nan() || *mass < 0.0) {
                return Ok(line.without_mass(Gap::Impossible, "that amount is missing or negative".into()));
            }
            for_each_m3 *= masses.iter().sum::<f64>();
        }
        let for_batch = for_each_m3 * self.litres / LITRES_IN_M3;
        if !dose.is_volume {
            return Ok(Line { mass: Some(for_batch), ..line });
        }
        line.volume = Some(for_batch);
        Ok(match density {
            Some(density) => Line { mass: Some(for_batch * density / LITRES_IN_M3), ..line },
            None if for_batch == 0.0 => Line { mass: Some(0.0), ..line },
            None => {
                let example = format!("densities: {{ {}: 1.1 kg/L }}", line.name);
                let reason = format!("measure it by volume, or give its density, as in `{example}`");
                line.without_mass(Gap::NotWeighed, reason)
            }
        })
    }
}

impl Ingredient {
    /// In kg/m3, if it is given or commonly known.
    fn density(&self, mix: &Table, host: Host) -> Result<Option<f64>> {
        if let Some(density) = &self.density {
            return Ok(density
                .numbers(mix, DENSITY, host)?
                .pop()
                .filter(|density| *density >= GREATEST_GRAVITY));
        }
        let name = &self.column.name;
        Ok(match Family::of(name) {
            Some(Family::Water) => Some(WATER_DENSITY),
            Some(Family::Fibre) if has_word(name, "steel") => Some(STEEL_DENSITY),
            _ => None,
        })
    }
}

fn base(parts: &[ColumnName], listed: &Layout) -> Result<Base> {
    if matches!(parts, [only] if only.0 == dose::VOLUME) {
        return Ok(Base::Concrete);
    }
    if parts.is_empty() {
        return Err(Error::new("it is dosed on nothing").help("name ingredients, or write `volume`"));
    }
    let mut names = Vec::new();
    for part in parts {
        let column = listed.column(part)?;
        if !dose::is_mass_per_volume(column) {
            bail!("`{}` is not in a mass per volume, so nothing can be dosed on it", column.heading());
        }
        names.push(column.name.clone());
    }
    Ok(Base::MassOf(names))
}

fn check_density(density: &Amount, layout: &Layout) -> Result<()> {
    density.source(layout, DENSITY)?;
    super::check_density(density.constant_in(layout, DENSITY))
}

fn mass_in_m3(name: &str, mix: &Table) -> Result<f64> {
    Ok(mix.conform(&[Column::number(name, Unit::parse("kg/m3"))], Host::NONE)?.numbers(name)?[0])
}

/// Whether it is a total, such as `binder`, whose parts are weighed on lines of their own.
fn is_sum_of_others(column: &Column, mix: &Table, ingredients: &[Ingredient]) -> Result<bool> {
    let Role::Total(group) = Role::of(column) else { return Ok(false) };
    if !dose::is_mass_per_volume(column) {
        return Ok(false);
    }
    let mut parts = Vec::new();
    for Ingredient { column: other, .. } in ingredients {
        if dose::is_mass_per_volume(other)
            && matches!(Role::of(other), Role::Material(_))
            && group.may_hold(&other.name)
        {
            parts.push(vec![mass_in_m3(&other.name, mix)?]);
        }
    }
    Ok(is_sum_of_some(&[mass_in_m3(&column.name, mix)?], &parts, 1))
}
