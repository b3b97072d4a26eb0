//! `chart.bar`: a bar for each row.

use crate::chart::prelude::*;
use crate::forms;

/// Draws a bar for each row, such as each learner's score or each mix's strength.
///
/// Several columns of one unit stand side by side, and those of another unit get a panel of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Bar {
    /// The column that gives the lengths, or several.
    value: OneOrMany<ColumnName>,
    /// The columns that name the bars. The default is those that tell stacked results apart, or else the first text.
    name: Option<OneOrMany<ColumnName>>,
    /// For each of `value` in turn, the column of its error bars, such as a standard deviation.
    #[serde(default)]
    error: OneOrMany<ColumnName>,
    /// Whether the longest comes first. If not, they keep the table's order.
    #[serde(default)]
    sort: bool,
}

impl Chart for Bar {
    const NAME: &str = "chart.bar";
    const INPUTS: &[Port] = &[Port::table("data", "Any table.")];
    const EXAMPLE: &str =
        "uses: chart.bar\nin: { data: scores }\nwith: { value: [rmse, training_rmse], error: rmse_std }";

    fn check(&self, check: &mut Check) {
        check.numbers("value", self.value.iter());
        check.numbers("error", self.error.iter());
        check.columns("name", self.name.iter().flat_map(|names| names.iter()));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (data, layout) = (data.known(&[])?, data.table.layout());
        let texts = layout
            .columns
            .iter()
            .filter(|column| column.kind == ColumnKind::Text)
            .map(|column| column.name.clone());
        let usual = Some(data.and_choices(&[])).filter(|choices| !choices.is_empty());
        let by = data.series_columns(self.name.as_ref(), usual.unwrap_or_else(|| texts.take(1).collect()));
        let (mut panels, mut palette, mut most) = (Vec::new(), Palette::default(), (0, 1));
        for part in data.panels(&["target", "output"], &by)? {
            let mut order: Vec<usize> = (0..part.table.rows()).collect();
            if let Some(first) =
                self.value.first().filter(|_| self.sort).map(|name| part.numbers(name)).transpose()?
            {
                order.sort_by(|&a, &b| first[b].max(f64::MIN).total_cmp(&first[a].max(f64::MIN)));
            }
            let name = |&row: &usize| match by.is_empty() || order.len() > forms::MOST_ROWS {
                true => Ok(format!("row {}", row + 1)),
                false => Ok(part.with(part.table.take(&[row])?).split(&by)?.remove(0).heading),
            };
            let (rows, mut by_unit) = (
                forms::rows(order.iter().map(name).collect::<Result<_>>()?)?,
                IndexMap::<_, Vec<usize>>::new(),
            );
            for (i, name) in self.value.iter().enumerate() {
                by_unit.entry(part.unit(name)?).or_default().push(i);
            }
            for own in by_unit.into_values() {
                let what = own.iter().map(|&i| part.name(&self.value[i])).collect::<Vec<_>>().join(", ");
                let mut panel = Panel::new(
                    &part.heading,
                    Axis::numbers(part.label_as(&what, &self.value[own[0]])?).grounded(),
                    rows.clone(),
                );
                let thickness = 0.76 / own.len() as f64;
                for (&i, place) in own.iter().zip((0..).map(f64::from)) {
                    let name = if self.value.len() > 1 { part.name(&self.value[i]) } else { String::new() };
                    let color = palette.style(&name, |style| Swatch::Patch(style.color, 1.0)).color;
                    let in_unit = |error: &ColumnName| {
                        let wanted = part.table.column(&self.value[i])?.renamed(error.to_string());
                        part.table.conform(&[wanted], part.host)?.numbers(error)
                    };
                    let (values, errors) =
                        (part.numbers(&self.value[i])?, self.error.get(i).map(in_unit).transpose()?);
                    for (&row, y) in order.iter().zip((0..).map(f64::from)) {
                        let error = errors.as_ref().map_or(f64::NAN, |errors| errors[row]);
                        forms::bar(
                            &mut panel,
                            (values[row], error),
                            y - 0.38 + (place + 0.5) * thickness,
                            thickness,
                            color,
                        );
                    }
                }
                forms::make_room_for_notes(&mut panel);
                panels.push(panel);
                most = (most.0.max(order.len()), most.1.max(own.len()));
            }
        }
        let shown = pozzolan_sdk::names::joined(self.value.iter().map(|name| data.name(name)));
        let plotted = data.plotted(
            by.iter()
                .map(String::as_str)
                .chain(self.value.iter().chain(self.error.iter()).map(AsRef::as_ref)),
        )?;
        let errors = if self.error.is_empty() {
            String::new()
        } else {
            format!(", with bars of ± {}", data.name(&self.error[0]))
        };
        Ok(palette.key(
            Drawing::new(format!("{shown}{errors}."), panels, plotted)
                .in_rows(most.0, 2.0 + 14.0 * most.1 as f64),
        ))
    }
}
