//! `mix.batch`: the masses to weigh out for a given volume.

use pozzolan_sdk::prelude::*;

/// Gives each mix a batch sheet: what to weigh out for a volume of concrete.
///
/// Ingredients in a mass per volume get their mass, and a total. Others, such as a curing temperature, stand as they
/// are. It makes no allowance for waste or for the aggregates' moisture.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// The columns that go on the sheet.
    ingredients: OneOrMany<ColumnName>,
    /// The volume to cast.
    litres: f64,
}

#[derive(Default)]
struct Line {
    row: usize,
    name: String,
    mass: Option<f64>,
    amount: Option<f64>,
    unit_or_choice: Option<String>,
}

fn sheet(lines: &[Line]) -> Table {
    // To a milligram, which no balance in a concrete lab beats.
    let rounded = |of: fn(&Line) -> Option<f64>| {
        Vec::from_iter(lines.iter().map(|line| of(line).map_or(f64::NAN, |own| (own * 1e6).round() / 1e6)))
    };
    Table::new(lines.len())
        .with("row", Vec::from_iter(lines.iter().map(|line| line.row as i64 + 1)))
        .with("ingredient", Vec::from_iter(lines.iter().map(|line| line.name.clone())))
        .with(Column::number("weigh", Unit::parse("kg")), rounded(|line| line.mass))
        .with("design", rounded(|line| line.amount))
        .with("unit or choice", Vec::from_iter(lines.iter().map(|line| line.unit_or_choice.clone())))
}

/// The column in kg/m3, if it is a mass per volume.
fn as_mass(column: &Column) -> Option<Column> {
    let unit = Unit::named("kg/m3");
    column.unit.as_ref()?.converts_to(&unit).then(|| Column::number(&column.name, Some(unit)))
}

impl Operator for Batch {
    const NAME: &str = "mix.batch";
    const INPUTS: &[Port] = &[Port::table("data", "The mixes, such as a choice or the next to test.")];
    const OUTPUTS: &[Port] =
        &[Port::table("sheet", "For each `row` of the mixes and each `ingredient`: what to `weigh`.")];
    const EXAMPLE: &str =
        "uses: mix.batch\nin: { data: front }\nwith: { litres: 25, ingredients: [cement, slag, water] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if !(self.litres > 0.0 && self.litres <= 1e9) {
            plan.problem(
                at!("litres"),
                Error::new("the volume must be above 0 litres, and up to a million m3"),
            );
        }
        let layout = plan.layout("data")?;
        let named = self.ingredients.placed(at!("ingredients"));
        let columns: Vec<_> = named.map(|(place, name)| plan.check(place, layout.column(name))).collect();
        for (i, column) in columns.iter().enumerate().filter(|(i, own)| columns[..*i].contains(own)) {
            column.iter().for_each(|own| {
                plan.problem(at!("ingredients", i), Error::new(format!("`{}` is listed twice", own.name)))
            });
        }
        if columns.iter().all(|column| column.is_some_and(|own| as_mass(own).is_none())) {
            let error = Error::new("the design has no amounts in a mass per volume");
            plan.problem(at!("ingredients"), error.help("give its ingredients a unit such as kg/m3"));
        }
        Some(vec![sheet(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (mixes, mut lines) = (task.input::<Table>("data")?.select(self.ingredients.iter())?, Vec::new());
        for row in 0..mixes.rows() {
            let (mix, mut total) = (mixes.take(&[row])?, 0.0);
            for (column, _) in mix.columns() {
                let mut line = Line { row, name: column.name.clone(), ..Line::default() };
                if column.kind == ColumnKind::Number {
                    line.amount = Some(mix.numbers(&column.name)?[0]);
                    line.unit_or_choice = column.unit.as_ref().map(ToString::to_string);
                } else {
                    line.unit_or_choice = mix.texts(&column.name)?.remove(0);
                }
                if let Some(mass) = as_mass(&column) {
                    let mass =
                        mix.conform(&[mass], Host::NONE)?.numbers(&column.name)?[0] * self.litres / 1000.0;
                    (line.mass, total) = (Some(mass), total + mass);
                }
                lines.push(line);
            }
            lines.push(Line {
                row,
                name: format!("total for {} L", self.litres),
                mass: Some(total),
                ..Line::default()
            });
        }
        Ok(vec![sheet(&lines).into()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masses_are_scaled_to_the_volume_and_a_missing_one_leaves_no_total() {
        let mixes = Table::new(2)
            .with(Column::number("cement", Unit::parse("kg/m3")), vec![300.0, f64::NAN])
            .with(Column::number("sand", Unit::parse("t/m3")), vec![0.8, 0.7])
            .with("curing", vec!["moist", "steam"]);
        let batch = Batch {
            ingredients: OneOrMany(["cement", "sand", "curing"].map(Into::into).into()),
            litres: 25.0,
        };
        let sheet = batch.run(&Task::new(Host::NONE, 0).with("data", mixes)).unwrap().remove(0);
        let sheet: Table = pozzolan_sdk::FromValue::from_value(sheet).unwrap();
        let weighed: Vec<String> =
            sheet.texts("weigh").unwrap().into_iter().map(Option::unwrap_or_default).collect();
        assert_eq!(weighed, ["7.5", "20", "", "27.5", "", "17.5", "", ""]);
        assert_eq!(sheet.texts("unit or choice").unwrap()[6].as_deref(), Some("steam"));
    }
}
