//! `mix.inventory`: the cost, carbon and volume of a mix, as exact sums over its materials.

use pozzolan_mixes::materials::REASON;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::offers::{self, Call};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::GREATEST_GRAVITY;
use super::basis::{Basis, Factor};

/// Makes a model that sums the cost, the carbon and the volume of a mix from a table of materials.
///
/// The table has a row for each material, with its name, its `density`, and factors such as `co2 [kg/kg]` or
/// `cost [USD/t]`. The model's inputs are the materials. It has an output for each factor,
/// `sum(mass * factor)`, and `volume`, `sum(mass / density)`. Nothing is fitted, so the sums are exact.
///
/// The volume is that of the materials alone: a mix with 2 % of air has a `volume` of 0.98 m3/m3. Every
/// material needs every factor, so write 0 where one does not apply. A mix with a negative or missing amount
/// gets no sums, and the column `reason` says why.
///
/// A search or `model.predict` stops where a mix has a material that the table lacks. Totals such as `binder`, ratios,
/// shares and properties such as a density need no row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inventory {
    /// The column that names the materials. By default `material`, `name`, or else the first column of text.
    name: Option<ColumnName>,
    /// The column of particle densities.
    density: ColumnName,
    /// The columns to sum. By default, every other one that has a unit per mass, or numbers without a unit.
    factors: Option<OneOrMany<ColumnName>>,
    /// The materials that the mix is made of. By default, all in the table.
    materials: Option<OneOrMany<ColumnName>>,
    /// Columns of the mixes that count for nothing, although they are or look like materials.
    ignore: OneOrMany<ColumnName>,
    /// The unit in which a mix gives its materials: a mass over a volume, or a plain mass for a batch.
    unit: String,
}

impl Default for Inventory {
    fn default() -> Self {
        Self {
            name: None,
            density: "density".into(),
            factors: None,
            materials: None,
            ignore: OneOrMany::default(),
            unit: "kg/m3".into(),
        }
    }
}

/// What the columns of the table of materials are for.
struct Roles {
    name: Column,
    factors: Vec<Factor>,
    density: Factor,
}

impl Roles {
    fn sums(&self) -> impl Iterator<Item = &Factor> {
        self.factors.iter().chain([&self.density])
    }

    /// What is `ignored` follows the materials as inputs with no unit. With no materials, the inputs are unknown.
    fn signature<S: AsRef<str>>(&self, materials: &[S], ignored: &[ColumnName], basis: &Basis) -> Signature {
        let mut inputs: Vec<Column> =
            materials.iter().map(|name| Column::number(name.as_ref(), Some(basis.amount()))).collect();
        if !materials.is_empty() {
            inputs.extend(ignored.iter().map(|name| Column::number(name.as_ref(), None)));
        }
        let outputs = self.sums().map(|factor| factor.output.clone()).collect();
        Signature { extras: vec![Column::text(REASON)], ..Signature::new(inputs, outputs) }
    }

    /// Tells the user what is assumed, converted and left out.
    fn disclose(&self, layout: &Layout, basis: &Basis, host: Host) {
        for Factor { column, conversion, output } in self.sums() {
            if column.unit.is_none() {
                let assumed =
                    if column == &self.density.column { "kg/m3" } else { "a factor per unit of mass" };
                host.note(format!("`{}` has no unit, and is taken as {assumed}", column.name));
            } else if conversion.is_some() {
                let (from, to) = (column.heading(), output.heading());
                host.note(format!("`{from}` was converted to give `{to}` from {}", basis.amount()));
            }
        }
        let unused = |column: &&Column| **column != self.name && self.sums().all(|f| f.column != **column);
        let unused: Vec<String> = layout.columns.iter().filter(unused).map(Column::heading).collect();
        if !unused.is_empty() {
            host.note(format!("these columns are not summed: {}", names::list(unused)));
        }
    }
}

impl Operator for Inventory {
    const NAME: &str = "mix.inventory";
    const INPUTS: &[Port] =
        &[Port::table("materials", "A row for each material, with its density and factors.")];
    const OUTPUTS: &[Port] = &[Port::model("model", "From the amounts of the materials to the sums.")];
    const EXAMPLE: &str = "uses: mix.inventory\nin: { materials: materials }\nwith: { factors: [cost, co2] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let basis = plan.check(at!("unit"), Basis::parse(&self.unit));
        let materials = self.materials.as_deref().unwrap_or_default();
        if self.materials.is_some() && materials.is_empty() {
            plan.problem(at!("materials"), Error::new("no material is chosen"));
        }
        for (setting, listed) in [
            ("materials", materials),
            ("factors", self.factors.as_deref().unwrap_or_default()),
            ("ignore", &self.ignore),
        ] {
            for (i, _) in repeats(listed) {
                plan.problem(at!(setting, i), Error::new(format!("`{}` is listed twice", listed[i])));
            }
        }
        plan.check(at!("ignore"), self.check_ignored(materials));
        let (basis, layout) = (basis?, plan.layout("materials")?);
        let roles = plan.check(Place::port("materials"), self.roles(&layout, &basis))?;
        // Unless they are chosen, the materials are the table's rows, and the empty list says they are
        // unknown.
        Some(vec![roles.signature(materials, &self.ignore, &basis).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (signature, sums) = self.sums(&task.input("materials")?, task.host)?;
        let outputs = names::joined(signature.outputs.iter().map(|output| format!("`{}`", output.name)));
        task.host.method(format!(
            "{{node}} sums {outputs} over the constituents, with the factors in {{materials}}."
        ));
        Ok(vec![Model::new(Self::NAME, signature, &sums)?.into()])
    }
}

/// Each name that repeats an earlier one, with the position of that.
fn repeats<S: AsRef<str>>(listed: &[S]) -> Vec<(usize, usize)> {
    let mut seen = IndexMap::new();
    let first = |(i, name): (usize, &S)| (i, *seen.entry(names::fold(name.as_ref())).or_insert(i));
    listed.iter().enumerate().map(first).filter(|(i, first)| i != first).collect()
}

impl Inventory {
    /// A factor's column may hold text here: the run can then name the row at fault.
    fn roles(&self, layout: &Layout, basis: &Basis) -> Result<Roles> {
        let name = match &self.name {
            Some(name) => layout.column(name).map_err(|error| error.at(at!("name"))),
            None => (layout.get("material").or(layout.get("name")))
                .or(layout.columns.iter().find(|c| c.kind == ColumnKind::Text && c.unit.is_none()))
                .ok_or_else(|| Error::new("no column names the materials").help("add one called `material`")),
        };
        let density = layout.column(&self.density).and_then(|column| basis.density(column));
        let density = density.map_err(|error| error.at(at!("density")));
        let factors: Vec<Result<Factor>> = match &self.factors {
            Some(chosen) => (chosen.placed(at!("factors")))
                .map(|(place, name)| {
                    layout.column(name).and_then(|c| basis.factor(c)).map_err(|e| e.at(place))
                })
                .collect(),
            None => (layout.columns.iter())
                .filter(|&column| Ok(&column) != name.as_ref() && Some(column) != layout.get(&self.density))
                .filter(|column| column.unit.is_some() || column.kind == ColumnKind::Number)
                .map(|column| basis.factor(column))
                .filter(Result::is_ok)
                .collect(),
        };
        let clash =
            factors.iter().flatten().find(|factor| names::fold(&factor.output.name) == "volume").map(|_| {
                Error::new("a factor cannot be called `volume`, which is the sum of mass over density")
                    .help("rename the column, or leave it out of `factors`")
            });
        let errors = [name.as_ref().err(), density.as_ref().err(), clash.as_ref()].into_iter().flatten();
        Error::all(errors.chain(factors.iter().filter_map(|factor| factor.as_ref().err())).cloned())?;
        Ok(Roles { name: name?.clone(), factors: factors.into_iter().flatten().collect(), density: density? })
    }

    fn check_ignored<S: AsRef<str>>(&self, materials: &[S]) -> Result<()> {
        let is_counted = |name: &ColumnName| names::position(name, materials.iter().map(S::as_ref)).is_some();
        let counted = self.ignore.placed(at!("ignore")).filter(|(_, name)| is_counted(name));
        Error::all(counted.map(|(place, name)| {
            let error = Error::new(format!("`{name}` is one of the materials, so it cannot be ignored"));
            error.help("take it out of `ignore`, or list the others under `materials`").at(place)
        }))
    }

    /// The row and the name of each material in the mix.
    fn materials(&self, table: &Table, name: &Column) -> Result<(Vec<usize>, Vec<String>)> {
        let listed: Vec<String> = table
            .texts(&name.name)?
            .iter()
            .map(|text| text.as_deref().unwrap_or_default().trim().into())
            .collect();
        if listed.is_empty() {
            bail!("the table of materials has no rows");
        }
        let unnamed = (0..listed.len()).filter(|&row| listed[row].is_empty());
        Error::all(unnamed.map(|row| Error::new(format!("row {} has no `{}`", row + 1, name.name))))?;
        Error::all(repeats(&listed).into_iter().map(|(row, first)| {
            Error::new(format!("`{}` is in both row {} and row {}", listed[row], first + 1, row + 1))
                .help("give each material one row")
        }))?;
        let Some(chosen) = &self.materials else { return Ok(((0..listed.len()).collect(), listed)) };
        let find = |(place, name): (_, &ColumnName)| {
            names::position(name, listed.iter().map(String::as_str)).ok_or_else(|| {
                Error::new(format!("the table has no material `{name}`")).suggest(name, &listed).at(place)
            })
        };
        let rows: Vec<Result<usize>> = chosen.placed(at!("materials")).map(find).collect();
        Error::all(rows.iter().filter_map(|row| row.clone().err()))?;
        Ok((rows.into_iter().flatten().collect(), chosen.iter().map(ToString::to_string).collect()))
    }

    fn sums(&self, table: &Table, host: Host) -> Result<(Signature, Sums)> {
        let basis = Basis::parse(&self.unit)?;
        let roles = self.roles(&table.layout(), &basis)?;
        let (rows, materials) = self.materials(table, &roles.name)?;
        self.check_ignored(&materials)?;

        let mut errors = Vec::new();
        let mut columns = Vec::new();
        for (i, Factor { column, conversion, .. }) in roles.sums().enumerate() {
            let (cells, is_density) = (table.texts(&column.name)?, i == roles.factors.len());
            let read = |(&row, material): (&usize, &String)| {
                let number = number(cells[row].as_deref(), &column.name, is_density);
                number
                    .map_err(|error| errors.push(error.context(format!("row {} (`{material}`)", row + 1))))
                    .ok()
            };
            let numbers: Vec<f64> = rows.iter().zip(&materials).filter_map(read).collect();
            let greatest = numbers.iter().copied().reduce(f64::max);
            if is_density && column.unit.is_none() && greatest.is_some_and(|x| x < GREATEST_GRAVITY) {
                let error = Error::new(format!("`{}` has no unit, and is too small for kg/m3", column.name));
                errors.push(error.help(format!("head specific gravities `{} [g/cm3]`", column.name)));
            }
            columns.push(numbers.iter().map(|&x| conversion.map_or(x, |to| to.apply(x))).collect());
        }
        Error::all(errors)?;

        roles.disclose(&table.layout(), &basis, host);
        let densities = columns.pop().unwrap_or_default();
        Ok((
            roles.signature(&materials, &self.ignore, &basis),
            Sums { factors: columns, densities, ignored: self.ignore.len() },
        ))
    }
}

fn number(cell: Option<&str>, column: &str, positive: bool) -> Result<f64> {
    let Some(text) = cell.map(str::trim).filter(|text| !text.is_empty()) else {
        let error = Error::new(format!("`{column}` is missing"));
        return Err(if positive { error } else { error.help("write 0 if there is none") });
    };
    match text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        Some(number) if positive && number <= 0.0 => bail!("`{column}` is {text}, but must be above zero"),
        Some(number) => Ok(number),
        None => bail!("`{column}` is `{text}`, which is not a number"),
    }
}

/// Each list has a number for each material, in the inputs' unit of mass.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sums {
    factors: Vec<Vec<f64>>,
    densities: Vec<f64>,
    /// So many inputs follow the materials, and count for nothing.
    #[serde(default)]
    ignored: usize,
}

impl Sums {
    /// The outputs, and the reason for each mix that has none.
    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let materials = rows.layout().columns;
        let reason = |mix: &[f64]| {
            let mut amounts = mix.iter().zip(&materials).take(self.densities.len());
            let (mass, material) = amounts.find(|(mass, _)| mass.is_nan() || **mass < 0.0)?;
            Some(if mass.is_nan() {
                format!("`{}` is missing: write 0 if there is none", material.name)
            } else {
                format!("`{}` is {}, and a mass cannot be negative", material.name, material.amount(*mass))
            })
        };
        let reasons: Vec<Option<String>> = Matrix::from_table(rows)?.iter_rows().map(reason).collect();
        let mut refused =
            reasons.iter().enumerate().filter_map(|(row, reason)| Some((row, reason.as_ref()?)));
        if let Some((first, reason)) = refused.next() {
            let count = names::count(refused.count() + 1, "row");
            host.warn(format!("nothing is summed for {count} (the first is row {}): {reason}", first + 1));
        }
        Ok(self.predict(rows, host)?.with(REASON, reasons))
    }
}

impl Predictor for Sums {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        let masses = Matrix::from_table(rows)?;
        let materials = masses.columns().checked_sub(self.ignored);
        if self.factors.iter().chain([&self.densities]).any(|numbers| Some(numbers.len()) != materials) {
            bail!("the model is damaged: it does not have a factor for each material");
        }
        let sum = |numbers: &[f64], term: fn(f64, f64) -> f64| -> Vec<f64> {
            let possible =
                |(&mass, &number): (&f64, &f64)| if mass < 0.0 { f64::NAN } else { term(mass, number) };
            masses.iter_rows().map(|mix| mix.iter().zip(numbers).map(possible).sum()).collect()
        };
        let totals = self.factors.iter().map(|factors| sum(factors, |mass, factor| mass * factor));
        let outputs = totals.chain([sum(&self.densities, |mass, density| mass / density)]).enumerate();
        Ok(outputs.fold(Table::new(rows.rows()), |table, (i, sums)| table.with(i.to_string().as_str(), sums)))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &str, unit: &str) -> Column {
        Column::number(name, Unit::parse(unit))
    }

    fn materials() -> Table {
        Table::new(2)
            .with("Material", vec!["cement", " Fly Ash "])
            .with("supplier", vec!["A", "B"])
            .with(column("size", "mm"), vec![0.02, 0.01])
            .with(column("co2", "kg/kg"), vec![0.85, -0.052])
            .with(column("cost", "USD/t"), vec![70.0, 16.0])
            .with(column("Density", "g/cm3"), vec![3.15, 2.25])
    }

    fn refusal(table: Table) -> String {
        Inventory::default().sums(&table, Host::NONE).unwrap_err().to_string()
    }

    #[test]
    fn sums_are_exact_and_have_units() {
        let (signature, sums) = Inventory::default().sums(&materials(), Host::NONE).unwrap();
        assert_eq!(signature.inputs, [column("cement", "kg/m3"), column("Fly Ash", "kg/m3")]);
        assert_eq!(
            signature.outputs,
            [column("co2", "kg/m3"), column("cost", "USD/m3"), column("volume", "m3/m3")]
        );
        let mixes = Table::new(2).with("cement", vec![300.0, f64::NAN]).with("Fly Ash", vec![90.0, 1.0]);
        let totals = Matrix::from_table(&sums.predict(&mixes, Host::NONE).unwrap()).unwrap();
        let exact =
            [300.0 * 0.85 - 90.0 * 0.052, 300.0 * 0.07 + 90.0 * 0.016, 300.0 / 3150.0 + 90.0 / 2250.0];
        assert_eq!(totals.row(0), exact);
        assert!(totals.row(1).iter().all(|total| total.is_nan()));
        assert!(sums.predict(&mixes.select(["cement"]).unwrap(), Host::NONE).is_err());
    }

    #[test]
    fn the_plan_knows_the_inputs_only_where_they_are_chosen() {
        let mut plan = Task::new(Host::NONE, 0).with("materials", materials()).plan();
        let shapes = Inventory::default().plan(&mut plan).unwrap();
        assert!(
            matches!(&shapes[0], Shape::Model(model) if model.inputs.is_empty() && model.outputs.len() == 3)
        );

        let chosen = Inventory { materials: Some(OneOrMany(vec!["fly_ash".into()])), ..Inventory::default() };
        let gap_elsewhere = materials().with(column("co2", "kg/kg"), vec![f64::NAN, 0.1]);
        let (signature, sums) = chosen.sums(&gap_elsewhere, Host::NONE).unwrap();
        assert_eq!(chosen.plan(&mut plan).unwrap(), [signature.into()]);
        assert_eq!(sums.densities, [2250.0]);
    }

    #[test]
    fn every_bad_cell_is_named_by_its_row() {
        let table = materials()
            .with(column("co2", "kg/kg"), vec![0.85, f64::NAN])
            .with(column("cost", "USD/t"), vec!["ask", "16"])
            .with(column("Density", "kg/m3"), vec![0.0, 2250.0]);
        assert_eq!(
            refusal(table),
            "row 2 (`Fly Ash`): `co2` is missing (write 0 if there is none)\n\
             row 1 (`cement`): `cost` is `ask`, which is not a number\n\
             row 1 (`cement`): `Density` is 0, but must be above zero"
        );
        assert!(
            refusal(materials().with("Material", vec!["fly_ash", "Fly Ash"])).contains("row 1 and row 2")
        );
        assert!(refusal(materials().with("Material", vec![Some("slag"), None])).contains("row 2 has no"));
        assert!(refusal(materials().with("Density", vec![3.15, 2.25])).contains("g/cm3"));
        assert!(refusal(materials().head(0)).contains("no rows"));
    }
}
