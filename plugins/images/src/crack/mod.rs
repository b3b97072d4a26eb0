//! The operators that find, measure and show cracks.

mod axis;
pub mod detect;
pub mod growth;
pub mod measure;
pub mod overlay;
pub mod regions;
mod size;
mod skeleton;
#[cfg(test)]
mod tests;

use image::{DynamicImage, GrayImage};
use pozzolan_imaging::cracks::{self as cracks, Bounds, Piece};
use pozzolan_imaging::pictures;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place};

const MAPS: Port = Port::table(
    "data",
    "Photos with their crack maps, from `crack.detect` or a segmenter's `model.predict`.",
)
.by_part();
const BOX: [&str; 4] = ["left", "top", "right", "bottom"];

// A doc comment here would become part of each operator's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finder {
    /// The column of crack maps, in which 128 and more is a crack.
    map: ColumnName,
    /// Pixels that lie no further apart than this belong to one crack.
    #[schemars(range(min = 1, max = 50))]
    gap: u32,
    /// What spans fewer pixels than this is no crack.
    #[schemars(range(min = 2))]
    least_length: f64,
}

impl Default for Finder {
    fn default() -> Self {
        Self { map: "mask".into(), gap: cracks::GAP, least_length: 20.0 }
    }
}

/// One row of the table.
struct Scene {
    labels: Table,
    /// The table's first image, unless that is the map.
    photo: Option<DynamicImage>,
    map: GrayImage,
    cracks: Vec<Piece>,
}

/// The columns that say which photo a row is.
fn labels(layout: &Layout) -> Layout {
    let mut columns = pictures::labels(layout);
    for column in columns.iter_mut().filter(|own| BOX.contains(&own.name.as_str())) {
        column.name.insert_str(0, "tile_");
    }
    Layout::new(columns).annotated(Layout::CHOICES, &layout.choices())
}

fn box_columns() -> [Column; 4] {
    BOX.map(|name| Column::number(name, Unit::parse("px")))
}

fn with_boxes(table: Table, all: &[Bounds]) -> Table {
    let side =
        |i: usize| all.iter().map(|own| f64::from([own.first, own.last][i / 2][i % 2])).collect::<Vec<_>>();
    box_columns().into_iter().enumerate().fold(table, |table, (i, column)| table.with(column, side(i)))
}

impl Finder {
    /// The layout of the photos, if it is known and has the maps.
    fn plan(&self, plan: &mut Plan) -> Option<Layout> {
        let layout = plan.layout("data")?;
        let found =
            layout.column(&self.map).and_then(|own| own.conversion_to(&Column::new("", ColumnKind::Image)));
        plan.check(
            Place::port("data"),
            found.map_err(|error| error.help("pass the photos through `crack.detect`, or name the `map`")),
        )?;
        Some(layout)
    }

    fn cracks(&self, map: &GrayImage) -> Vec<Piece> {
        let mut all = cracks::pieces(map, cracks::ON, self.gap);
        all.retain(|own| own.bounds.diagonal() >= self.least_length);
        all
    }

    /// The tables that `work` makes of each row, one after the other.
    fn each(
        &self,
        operator: &impl Operator,
        task: &Task,
        work: impl Fn(&Table, Scene) -> Result<Table> + Sync,
    ) -> Result<Outputs> {
        let (planned, data) = (operator.plan(&mut task.plan()), task.input::<Table>("data")?);
        let layout = data.layout();
        let (first, named) = (pictures::column_of(&layout)?.clone(), labels(&layout));
        let scene = |i: usize| {
            let row = data.take(&[i])?;
            let (file, is_apart) =
                (pictures::cells(&row, &self.map)?[0], layout.get(&self.map) != Some(&first));
            let photo =
                is_apart.then(|| pictures::decode(pictures::cells(&row, &first.name)?[0])).transpose()?;
            let mut map = photo.as_ref().map_or_else(
                || cracks::decode(file),
                |own| cracks::decode_for(file, [own.width(), own.height()]),
            )?;
            // A mask that was read as it is may mark its cracks with any value.
            if let Some(half) = map.iter().max().map(|most| most / 2).filter(|_| !is_apart) {
                map.iter_mut()
                    .filter(|_| half < 127)
                    .for_each(|own| *own = if *own > half { 255 } else { 0 });
            }
            let own = row.select(pictures::labels(&layout).iter().map(|own| &own.name))?;
            let labels = Table::from_columns(
                1,
                named.columns.iter().cloned().zip(own.batch().columns().iter().cloned()),
            );
            work(
                &row,
                Scene {
                    labels: labels.annotated(Layout::CHOICES, &layout.choices()),
                    photo,
                    cracks: self.cracks(&map),
                    map,
                },
            )
        };
        let all = task.host.map(data.rows(), scene)?;
        let Some(first) = all.first() else {
            let Some([Shape::Table(layout)]) = planned.as_deref() else { bail!("the columns are not known") };
            let cells = |column: &Column| match (data.array(&column.name), column.kind) {
                (_, ColumnKind::Image) => pictures::column(&[] as &[&[u8]]),
                (Ok(own), _) => own.clone(),
                (_, ColumnKind::Text) => Vec::<&str>::new().into_array(),
                _ => Vec::<f64>::new().into_array(),
            };
            return Ok(vec![
                Table::from_columns(0, layout.columns.iter().map(|own| (own.clone(), cells(own)))).into(),
            ]);
        };
        Ok(vec![Table::concat(first.batch().schema_ref(), &all)?.into()])
    }
}

impl Scene {
    /// A row for each crack, with its number.
    fn rows(&self) -> Result<Table> {
        Ok(self
            .labels
            .take(&vec![0; self.cracks.len()])?
            .with("crack", Vec::from_iter(1..=self.cracks.len() as i64)))
    }
}
