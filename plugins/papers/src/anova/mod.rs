//! `table.anova` tests whether some factors change a result by more than its scatter.
//!
//! It reads the `design`, splits its variance by `stratum` into `effects`, and compares the means by `tukey`.
//! This file has the settings, and tells the user what the test can show.

mod design;
mod effects;
mod letters;
mod range;
mod stratum;
#[cfg(test)]
mod tests;
mod tukey;

use pozzolan_contracts::agreed_columns::{DEVIATION, LETTERS, Lettering, P_VALUE};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use self::design::{Batching, Design};
use self::effects::Analysis;
use self::stratum::Type;
use self::tukey::{MOST_MEANS, Mean, Pair};
use crate::batches::{self, BatchSetting, names_in};

const MOST_FACTORS: usize = 15;
const MOST_SETS: usize = 1000;

/// Tests whether each factor, and each interaction of factors, has an effect: an analysis of variance.
///
/// Each different value of a factor is a level, and the design may be unbalanced. The manual's page on papers
/// says how batches, empty cells and a lack of replicates are treated.
///
/// `share` is a term's sum of squares over the total. In an unbalanced design the shares need not add up to
/// 100 %. Means that have a letter in common do not differ significantly by Tukey's test, and `a` goes to the
/// greatest.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Anova {
    /// The column of results, with a row for each specimen.
    value: ColumnName,
    /// The columns that were varied.
    #[schemars(length(min = 1))]
    factors: OneOrMany<ColumnName>,
    /// `false` for the main effects alone, or the most factors in an interaction. By default, it has all that
    /// the design can test.
    interactions: Option<Interactions>,
    /// The type of the sums of squares. They differ only in an unbalanced design.
    #[serde(default, rename = "type")]
    kind: TypeSetting,
    #[serde(flatten)]
    batch: BatchSetting,
    /// The factors whose means are compared. By default, all combinations of all are, up to 100.
    compare: Option<OneOrMany<ColumnName>>,
    /// The columns whose values each get an analysis of their own, such as the age.
    #[serde(default)]
    by: OneOrMany<ColumnName>,
    /// The level of significance.
    #[serde(default = "usual_level")]
    #[schemars(range(min = 0.0001, max = 0.5))]
    level: f64,
}

fn usual_level() -> f64 {
    0.05
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Interactions {
    All(bool),
    UpTo(#[schemars(range(min = 1))] usize),
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum TypeSetting {
    Roman(Type),
    Number(#[schemars(range(min = 2, max = 3))] u8),
}

impl Default for TypeSetting {
    fn default() -> Self {
        Self::Roman(Type::Two)
    }
}

/// The columns that the settings name, as the table spells them.
struct Columns {
    value: Column,
    factors: Vec<String>,
    /// These are positions among the factors.
    compared: Vec<usize>,
    by: Vec<String>,
    batch: Vec<String>,
    mix: Option<String>,
}

impl Columns {
    fn lettering(&self) -> Lettering {
        let others = (0..self.factors.len()).filter(|factor| !self.compared.contains(factor));
        Lettering {
            within: self.by.clone(),
            over: others.map(|factor| self.factors[factor].clone()).collect(),
        }
    }
}

impl Operator for Anova {
    const NAME: &str = "table.anova";
    const INPUTS: &[Port] = &[Port::table("data", "The tests.")];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "terms",
            "For each `term`: `df`, `sum_of_squares`, `mean_square`, `f`, `p` and its `share`.",
        ),
        Port::table("means", "For each combination of levels: the mean, `std`, `n` and Tukey's `letters`."),
        Port::table(
            "pairs",
            "For each `first` and `second` mean: their `difference`, its interval and its `p`.",
        ),
    ];
    const EXAMPLE: &str = "uses: table.anova\nin: { data: tests }\nwith: { value: strength, factors: age }";
    const EXAMPLE_RESULT: &str = "term,df,f,share [%]\nage,13,53.97,40.85\n… 2 rows";
    const CITATIONS: &[&str] = &[
        "Kramer, C. Y. (1956). Extension of multiple range tests to group means with unequal numbers of \
         replications. Biometrics 12(3), 307-310.",
        "Piepho, H.-P. (2004). An algorithm for a letter-based representation of all-pairwise comparisons. \
         Journal of Computational and Graphical Statistics 13(2), 456-466.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        let columns = plan.check(at!(), self.columns(&layout))?;
        let named = |names: Vec<&String>| {
            Vec::from_iter(names.into_iter().filter_map(|name| layout.get(name)).map(as_label))
        };
        let compared = named(columns.compared.iter().map(|&factor| &columns.factors[factor]).collect());
        let tables = [
            (Vec::new(), effects::table(&[], &columns.value)),
            (compared, means_table(&[], &columns)),
            (Vec::new(), pairs_table(&[], &[], &columns.value)),
        ];
        let shape = |(labels, table): (Vec<Column>, Table)| {
            Layout::new([named(columns.by.iter().collect()), labels, table.layout().columns].concat())
        };
        let [terms, means, pairs] = tables.map(shape);
        Some(vec![terms.into(), means.with_annotation(&columns.lettering()).into(), pairs.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let data: Table = task.input("data")?;
        let columns = self.columns(&data.layout())?;
        let needed = [std::slice::from_ref(&columns.value.name), &columns.factors, &columns.by].concat();
        let data = batches::complete_rows(&data, &needed, &columns.batch, host)?;
        let mut sets = batches::groups_of(&data, &columns.by)?.rows();
        if let [only] = &columns.by[..]
            && let Ok(numbers) = data.numbers(only)
        {
            sets.sort_by(|first, second| numbers[first[0]].total_cmp(&numbers[second[0]]));
        }
        if sets.len() > MOST_SETS {
            return Err(Error::new(format!(
                "that would be {} analyses, and the limit is {MOST_SETS}",
                sets.len()
            ))
            .at(at!("by")));
        }

        let mut outputs = [const { Vec::new() }; 3];
        for rows in sets {
            let set = data.take(&rows)?;
            let cells = set.cells(0, &columns.by)?.into_iter().flatten();
            let title =
                Vec::from_iter(columns.by.iter().zip(cells).map(|(name, cell)| format!("{name} = {cell}")))
                    .join(", ");
            let tables = self.analyse(&set, &columns, &title, host);
            let tables =
                tables.map_err(|error| if title.is_empty() { error } else { error.context(&title) })?;
            for (output, table) in outputs.iter_mut().zip(tables) {
                output.push(labels(&set, &columns.by, &vec![0; table.rows()])?.beside(&table));
            }
        }
        host.method(format!(
            "`{}` in {{data}} was tested by an analysis of variance with Type {} sums of squares, and its \
             means were compared by Tukey's test at a level of {}.",
            columns.value.name,
            if self.kind() == Type::Three { "III" } else { "II" },
            self.level
        ));
        let [terms, means, pairs] =
            outputs.map(|tables| Table::concat(tables[0].batch().schema_ref(), &tables));
        Ok(vec![terms?.into(), means?.with_annotation(&columns.lettering()).into(), pairs?.into()])
    }
}

impl Anova {
    fn kind(&self) -> Type {
        if matches!(self.kind, TypeSetting::Roman(Type::Three) | TypeSetting::Number(3)) {
            Type::Three
        } else {
            Type::Two
        }
    }

    fn order(&self) -> Option<usize> {
        match self.interactions? {
            Interactions::All(true) => None,
            Interactions::All(false) => Some(1),
            Interactions::UpTo(order) => Some(order),
        }
    }

    fn columns(&self, layout: &Layout) -> Result<Columns> {
        let value = layout.number(&self.value).map_err(|error| error.at(at!("value")))?;
        let factors = names_in(layout, &self.factors).map_err(|error| error.at(at!("factors")))?;
        let by = names_in(layout, &self.by).map_err(|error| error.at(at!("by")))?;
        if !(1..=MOST_FACTORS).contains(&factors.len()) {
            return Err(Error::new(format!("it takes from 1 to {MOST_FACTORS} factors")).at(at!("factors")));
        }
        let taken = [std::slice::from_ref(&value.name), &factors, &by].concat();
        if let Some((_, twice)) =
            taken.iter().enumerate().find(|(position, name)| taken[..*position].contains(name))
        {
            bail!("`{twice}` is named twice under `value`, `factors` and `by`");
        }
        let mut compared: Vec<usize> = (0..factors.len()).collect();
        if let Some(listed) = self.compare.as_ref().filter(|listed| !listed.is_empty()) {
            let listed = names_in(layout, listed).map_err(|error| error.at(at!("compare")))?;
            if let Some(other) = listed.iter().find(|name| !factors.contains(name)) {
                return Err(Error::new(format!("`{other}` is not among the `factors`")).at(at!("compare")));
            }
            compared.retain(|&factor| listed.contains(&factors[factor]));
        }
        Ok(Columns {
            value: Column::number(&value.name, value.unit.clone()),
            batch: self.batch.columns(layout, &taken)?,
            mix: batches::mix_column(layout, &taken),
            factors,
            compared,
            by,
        })
    }

    /// `title` tells this analysis from the others in the messages, if there are several.
    fn analyse(&self, data: &Table, columns: &Columns, title: &str, host: Host) -> Result<[Table; 3]> {
        let titled = |text: String| if title.is_empty() { text } else { format!("For {title}: {text}") };
        let value = &columns.value.name;
        let mut batches = None;
        if !columns.batch.is_empty() {
            let labels = [&columns.batch, columns.mix.as_slice()].concat();
            batches = Some(self.batch.groups(data, &labels, &columns.factors, host)?);
        }
        let design = Design::of(data, value, &columns.factors, batches.as_ref())?;
        if design.units.iter().all(|unit| unit.value == design.units[0].value) {
            bail!("`{value}` is the same in every row, so there is no variance to analyse");
        }
        let analysis = Analysis::of(&design, self.order(), self.kind(), host)?;
        if let Some(finding) = analysis.in_words(value, self.level) {
            host.finding(titled(finding));
        }
        host.finding(self.meaning(&design));
        for warning in self.warnings(data, &design, &analysis, columns)? {
            host.warn(titled(warning));
        }

        let mut means = tukey::means(&design, &columns.compared)?;
        let left_out = design.units.len() - means.iter().map(|mean| mean.units).sum::<usize>();
        if left_out > 0 {
            host.warn(titled(format!(
                "the means leave out {left_out} of {} tests, since they are taken over only those levels of \
                 {} that all of them have",
                design.units.len(),
                names::list(&columns.lettering().over)
            )));
        }
        let mut pairs = Vec::new();
        if means.len() <= MOST_MEANS {
            pairs = tukey::compare(&mut means, &analysis, self.level, host)?;
        } else {
            host.warn(format!(
                "{} means are too many to compare: name fewer factors under `compare`",
                means.len()
            ));
        }
        let mut levels = Table::new(means.len());
        for (position, &factor) in columns.compared.iter().enumerate() {
            let rows = Vec::from_iter(
                means.iter().map(|mean| design.factors[factor].first_rows[mean.levels[position]]),
            );
            levels = levels.beside(&labels(data, &columns.factors[factor..=factor], &rows)?);
        }
        let describe = |mean: &Mean| design.describe(data, &columns.compared, &mean.levels);
        let names: Vec<String> = means.iter().take(MOST_MEANS).map(describe).collect::<Result<_>>()?;
        Ok([
            effects::table(&analysis.effects, &columns.value),
            levels.beside(&means_table(&means, columns)),
            pairs_table(&pairs, &names, &columns.value),
        ])
    }

    /// Says what the replicates are, and so what a small p shows.
    fn meaning(&self, design: &Design) -> String {
        const LIMIT: &str = "a small p shows that these batches differ by more than their specimens \
            scatter. It cannot tell a factor's effect from the differences between batches of one mix: \
            that needs a second batch.";
        match design.batching {
            Batching::Unknown => {
                format!("Each row counts as an independent test. If each mix was cast in one batch, {LIMIT}")
            }
            Batching::OneForEachMix => format!("Each mix was cast in one batch, so {LIMIT}"),
            Batching::Several(count) => {
                let within = names::list(
                    design
                        .factors
                        .iter()
                        .filter(|factor| factor.is_within_batches)
                        .map(|factor| &factor.name),
                );
                let split = format!(
                    " Each batch was tested at several levels of {within}, which is tested within batches."
                );
                format!(
                    "The {count} batches are the replicates, and the specimens of each were averaged.{}",
                    if within.is_empty() { "" } else { &split }
                )
            }
        }
    }

    fn warnings(
        &self,
        data: &Table,
        design: &Design,
        analysis: &Analysis,
        columns: &Columns,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let factors = Vec::from_iter(0..design.factors.len());
        if let Some(cell) = design.empty_cell() {
            let cell = design.describe(data, &factors, &cell)?;
            warnings.push(format!(
                "not every combination of levels was tested, such as {cell}: see `reason` in the output \
                 `terms`"
            ));
        }
        if analysis.errors == [None; 2] {
            warnings.push(
                "there is no `f` or `p`, since the design has no replicates that scatter. Give it a row for \
                 each specimen and not their mean, or fit a trend with `table.regress`"
                    .into(),
            );
        } else if self.order().is_none() && analysis.order < factors.len() {
            warnings.push(format!(
                "the design has too few cells or replicates to test interactions of {} factors. The other \
                 tests hold if those are small",
                analysis.order + 1
            ));
        }
        if let Some(mix) = &columns.mix
            && design.batching == Batching::Unknown
            && !self.batch.is_given()
        {
            let mixes = batches::groups_of(data, std::slice::from_ref(mix))?;
            let cells = Groups::of(design.units.iter().map(|unit| &unit.levels)).firsts.len();
            let sets =
                Groups::of(design.units.iter().zip(&mixes.of_row).map(|(unit, mix)| (&unit.levels, mix)))
                    .firsts
                    .len();
            if cells < sets && sets < design.units.len() {
                warnings.push(format!(
                    "several mixes share their levels, and the specimens of each count as independent, \
                     which makes p too small. Set `batch: {}`, or add the factor that the mixes differ in",
                    names::in_yaml(mix)
                ));
            }
        }
        Ok(warnings)
    }
}

fn as_label(column: &Column) -> Column {
    column.renamed(&column.name).in_role(ColumnRole::Label)
}

/// Returns some columns in these rows, as the labels of a result.
fn labels(data: &Table, names: &[String], rows: &[usize]) -> Result<Table> {
    let mut labels = Table::new(rows.len());
    for name in names {
        let cells = data.select([name])?.take(rows)?;
        labels = labels.with(as_label(&cells.column(name)?), cells.array(name)?.clone());
    }
    Ok(labels)
}

fn means_table(means: &[Mean], columns: &Columns) -> Table {
    let value = &columns.value;
    // A factor may well be called `n`.
    let taken = Layout::new(columns.factors.iter().chain(&columns.by).chain([&value.name]).map(Column::text));
    let free = |column: Column| Column { name: taken.free_name(&column.name), ..column };
    Table::new(means.len())
        .with(value, Vec::from_iter(means.iter().map(|mean| mean.value)))
        .with(
            free(Column { unit: value.unit.clone(), ..DEVIATION.of_kind(ColumnKind::Number) }),
            Vec::from_iter(means.iter().map(|mean| mean.deviation)),
        )
        .with(free(Column::number("n", None)), Vec::from_iter(means.iter().map(|mean| mean.units as i64)))
        .with(
            free(LETTERS.of_kind(ColumnKind::Text)),
            Vec::from_iter(means.iter().map(|mean| mean.letters.clone())),
        )
}

/// `names` has that of each mean.
fn pairs_table(pairs: &[Pair], names: &[String], value: &Column) -> Table {
    let difference = value.renamed("difference");
    let each = |number: fn(&Pair) -> f64| Vec::from_iter(pairs.iter().map(number));
    let name = |side: usize| Vec::from_iter(pairs.iter().map(|pair| names[pair.means[side]].as_str()));
    Table::new(pairs.len())
        .with("first", name(0))
        .with("second", name(1))
        .with(&difference, each(|pair| pair.difference))
        .with(difference.lower_end(), each(|pair| pair.difference - pair.half_width))
        .with(difference.upper_end(), each(|pair| pair.difference + pair.half_width))
        .with(P_VALUE.of_kind(ColumnKind::Number), each(|pair| pair.p))
}
