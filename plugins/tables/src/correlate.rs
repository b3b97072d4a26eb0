//! Implements `table.correlate`, which says how closely each pair of columns goes together.

use pozzolan_contracts::agreed_columns::CORRELATED_COLUMN;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{pearson, ranks};
use pozzolan_sdk::{Place, names};

use crate::arrays::column_of;
use crate::settings::{self, listed_columns, numeric_column};

/// The work grows with the square of the columns. This many make half a million pairs.
const MOST_COLUMNS: usize = 1000;

/// Gives the correlation of each pair of columns.
///
/// Each pair uses the rows that have a value in both, as pandas does, and the output `pairs` counts them. A
/// correlation is empty where one of the two does not vary over those rows. There may be 1,000 columns.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Correlate {
    /// The columns to correlate. The default is all that hold numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// The coefficient.
    #[serde(default)]
    method: Method,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// How nearly the values lie on a straight line.
    #[default]
    Pearson,
    /// The same of their ranks, so of any rising or falling curve. Equal values share their mean rank.
    Spearman,
}

struct Correlation {
    coefficient: f64,
    /// How many rows have a value in both columns.
    rows: usize,
}

/// Two different columns, by their names, with their correlation.
struct Pair<'a> {
    first: &'a str,
    second: &'a str,
    correlation: Correlation,
}

impl Operator for Correlate {
    const NAME: &str = "table.correlate";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[
        Port::table("matrix", "A row and a column for each column."),
        Port::table("pairs", "A row for each pair, with its `correlation` and its number of `rows`."),
    ];
    const EXAMPLE: &str = "uses: table.correlate\nin: { data: tests }\nwith: { method: spearman }";
    const EXAMPLE_RESULT: &str = "\
        column,cement,slag,water,strength\n\
        cement,1.00,-0.25,-0.09,0.48\n\
        slag,-0.25,1.00,0.05,0.16\n\
        … 9 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let matrix = self.resolve(plan).map_or(Shape::Unknown, |names| matrix_layout(&names).into());
        Some(vec![matrix, pairs_table(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let names = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let mut columns = Vec::new();
        for name in &names {
            let numbers = data.numbers(name)?;
            columns.push(if self.method == Method::Spearman { ranks(&numbers) } else { numbers });
        }
        let mut matrix = vec![vec![f64::NAN; names.len()]; names.len()];
        let mut pairs = Vec::new();
        for i in 0..names.len() {
            for j in i..names.len() {
                let correlation = correlate(&columns[i], &columns[j], self.method);
                matrix[i][j] = correlation.coefficient;
                matrix[j][i] = correlation.coefficient;
                if i != j {
                    pairs.push(Pair { first: &names[i], second: &names[j], correlation });
                }
                task.host.proceed()?;
            }
        }

        // Only a column that does not vary has no correlation with itself.
        let constant = names::list((0..names.len()).filter(|&i| matrix[i][i].is_nan()).map(|i| &names[i]));
        if !constant.is_empty() {
            task.host.note(format!("there is no correlation with what does not vary: {constant}"));
        }
        let rows = data.rows();
        let fewest = pairs.iter().map(|pair| pair.correlation.rows).min().unwrap_or(rows);
        if fewest < rows {
            task.host.note(format!("empty cells leave some pairs with as few as {fewest} of {rows} rows"));
        }
        Ok(vec![matrix_table(&names, matrix).into(), pairs_table(&pairs).into()])
    }
}

impl Correlate {
    /// The names of the columns to correlate.
    fn resolve(&self, plan: &mut Plan) -> Option<Vec<String>> {
        let source = plan.layout("data")?;
        let columns = match &self.columns {
            Some(names) => listed_columns(names, at!("columns"), &source, numeric_column, plan)?,
            None => plan.check(Place::port("data"), settings::measurement_columns(&source))?,
        };
        // The schema cannot hold this limit, since it also applies to the default.
        if columns.len() > MOST_COLUMNS {
            let error =
                Error::new(format!("there are {} columns, and the limit is {MOST_COLUMNS}", columns.len()));
            plan.problem(at!("columns"), error);
            return None;
        }
        Some(settings::names_of(&columns))
    }
}

/// The correlation over the rows that have both values. For Spearman's, `x` and `y` are ranks already.
fn correlate(x: &[f64], y: &[f64], method: Method) -> Correlation {
    if x.iter().chain(y).all(|value| value.is_finite()) {
        return Correlation { coefficient: pearson(x, y), rows: x.len() };
    }
    let (x, y): (Vec<f64>, Vec<f64>) =
        x.iter().zip(y).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
    let coefficient = match method {
        Method::Pearson => pearson(&x, &y),
        // The rows that are left out leave gaps in the ranks, so the rest are ranked again.
        Method::Spearman => pearson(&ranks(&x), &ranks(&y)),
    };
    Correlation { coefficient, rows: x.len() }
}

/// A column of the names, and then one of numbers for each name.
fn matrix_layout(names: &[String]) -> Layout {
    let mut layout = Layout::new(names.iter().map(|name| Column::number(name, None)));
    let row_names = Column::text(layout.free_name(CORRELATED_COLUMN.usual_name));
    layout.columns.insert(0, row_names.in_role(CORRELATED_COLUMN.role()));
    layout
}

fn matrix_table(names: &[String], matrix: Vec<Vec<f64>>) -> Table {
    let columns = matrix_layout(names).columns;
    let mut table = Table::new(names.len()).with(&columns[0], names.to_vec());
    for (column, coefficients) in columns[1..].iter().zip(matrix) {
        table = table.with(column, coefficients);
    }
    table
}

fn pairs_table(pairs: &[Pair]) -> Table {
    Table::new(pairs.len())
        .with("first", column_of(pairs, |pair| pair.first))
        .with("second", column_of(pairs, |pair| pair.second))
        .with("correlation", column_of(pairs, |pair| pair.correlation.coefficient))
        .with("rows", column_of(pairs, |pair| pair.correlation.rows as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those of `DataFrame.corr` in pandas 3.1.
    #[test]
    fn ties_and_gaps_are_treated_as_in_pandas() {
        let columns = [
            [1.0, 2.0, 2.0, 4.0, 7.0, f64::NAN, 9.0, 3.5],
            [10.0, 8.0, f64::NAN, 8.0, 3.0, 5.0, 1.0, 12.0],
            [0.3, 0.1, 0.4, 0.4, 0.9, 0.2, 0.8, 0.5],
        ];
        for (i, j, linear, ranked) in [
            (0, 1, -0.8703451124723411, -0.7826908981308054),
            (0, 2, 0.87923671426656, 0.8272727272727273),
            (1, 2, -0.56874853869347, -0.37839373433213475),
            (2, 2, 1.0, 1.0),
        ] {
            let x = &columns[i];
            let y = &columns[j];
            assert!((correlate(x, y, Method::Pearson).coefficient - linear).abs() < 1e-14);
            assert!((correlate(&ranks(x), &ranks(y), Method::Spearman).coefficient - ranked).abs() < 1e-14);
        }
    }
}
