//! `table.correlate`: how closely each pair of columns goes together.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{pearson, ranks};

use crate::lineage::Roles;
use crate::listed;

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

struct Pair {
    columns: (usize, usize),
    correlation: f64,
    rows: usize,
}

impl Operator for Correlate {
    const NAME: &str = "table.correlate";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[
        Port::table("matrix", "A row and a column for each column."),
        Port::table("pairs", "A row for each pair, with its `correlation` and its number of `rows`."),
    ];
    const EXAMPLE: &str = "uses: table.correlate\nin: { data: tests }\nwith: { method: spearman }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let matrix = self.resolve(plan).map_or(Shape::Unknown, |names| matrix_layout(&names).into());
        Some(vec![matrix, list(&[], &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let names = listed::resolved(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let mut columns = names.iter().map(|name| data.numbers(name)).collect::<Result<Vec<_>>>()?;
        if self.method == Method::Spearman {
            columns.iter_mut().for_each(|values| *values = ranks(values));
        }
        let (mut matrix, mut pairs) = (vec![vec![f64::NAN; names.len()]; names.len()], Vec::new());
        for i in 0..names.len() {
            for j in i..names.len() {
                let (correlation, rows) = correlate(&columns[i], &columns[j], self.method);
                (matrix[i][j], matrix[j][i]) = (correlation, correlation);
                pairs.extend((i != j).then_some(Pair { columns: (i, j), correlation, rows }));
                task.host.proceed()?;
            }
        }
        let flat = names::list((0..names.len()).filter(|&i| matrix[i][i].is_nan()).map(|i| &names[i]));
        if !flat.is_empty() {
            task.host.note(format!("there is no correlation with what does not vary: {flat}"));
        }
        if let Some(fewest) = pairs.iter().map(|pair| pair.rows).min().filter(|&rows| rows < data.rows()) {
            task.host.note(format!(
                "empty cells leave some pairs with as few as {fewest} of {} rows",
                data.rows()
            ));
        }
        let layout = matrix_layout(&names);
        let table = Table::new(names.len()).with(&layout.columns[0], names.clone());
        let table =
            layout.columns[1..].iter().zip(matrix).fold(table, |table, (own, row)| table.with(own, row));
        Ok(vec![table.into(), list(&names, &pairs).into()])
    }
}

impl Correlate {
    fn resolve(&self, plan: &mut Plan) -> Option<Vec<String>> {
        let source = plan.layout("data")?;
        let columns = match &self.columns {
            Some(names) => listed::columns(names, at!("columns"), plan, |name| source.number(name).cloned())?,
            None => {
                let group = Roles::of(&source).map(|roles| roles.group);
                let is_measured =
                    |own: &&Column| own.kind == ColumnKind::Number && Some(&own.name) != group.as_ref();
                source.columns.iter().filter(is_measured).cloned().collect()
            }
        };
        if columns.len() > MOST_COLUMNS {
            let error =
                Error::new(format!("there are {} columns, and the limit is {MOST_COLUMNS}", columns.len()));
            plan.problem(at!("columns"), error);
            return None;
        }
        Some(listed::names(&columns))
    }
}

fn matrix_layout(names: &[String]) -> Layout {
    let mut layout = Layout::new(names.iter().map(|name| Column::number(name, None)));
    layout.columns.insert(0, Column::text(layout.free_name("column")));
    layout
}

fn list(names: &[String], pairs: &[Pair]) -> Table {
    Table::new(pairs.len())
        .with("first", pairs.iter().map(|pair| names[pair.columns.0].as_str()).collect::<Vec<_>>())
        .with("second", pairs.iter().map(|pair| names[pair.columns.1].as_str()).collect::<Vec<_>>())
        .with("correlation", pairs.iter().map(|pair| pair.correlation).collect::<Vec<_>>())
        .with("rows", pairs.iter().map(|pair| pair.rows as i64).collect::<Vec<_>>())
}

/// The coefficient and the number of complete rows. For Spearman's, `x` and `y` are ranks already.
fn correlate(x: &[f64], y: &[f64], method: Method) -> (f64, usize) {
    if x.iter().chain(y).all(|value| value.is_finite()) {
        return (pearson(x, y), x.len());
    }
    let (x, y): (Vec<f64>, Vec<f64>) =
        x.iter().zip(y).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
    // The rows that are left out leave gaps in the ranks.
    (if method == Method::Spearman { pearson(&ranks(&x), &ranks(&y)) } else { pearson(&x, &y) }, x.len())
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
            let (x, y) = (&columns[i], &columns[j]);
            assert!((correlate(x, y, Method::Pearson).0 - linear).abs() < 1e-14);
            assert!((correlate(&ranks(x), &ranks(y), Method::Spearman).0 - ranked).abs() < 1e-14);
        }
    }
}
