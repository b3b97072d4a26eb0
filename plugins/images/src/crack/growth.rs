//! `crack.growth`: how measured cracks change from one photo of a place to the next.

use pozzolan_imaging::cracks::Bounds;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::BOX;

const SIZES: [&str; 4] = ["length", "mean_width", "max_width", "area"];
/// A crack is the earlier one if its box, widened by this many pixels, covers at least half of that one's.
const SLACK: u32 = 20;

/// Follows measured cracks through dated photos of the same place, and gives their growth.
///
/// The photos must be taken from one position. A crack goes on one in the last photo with cracks whose box its own
/// mostly covers, and takes that one's `track`. The pairs whose boxes agree best are made first. Its growth is the change since then, and is empty for a new crack.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Growth {
    /// The column that orders the photos: dates, numbers, or text that starts with the year, such as `2027-03-01`.
    when: ColumnName,
    /// The columns that name a place, such as a specimen.
    #[serde(default)]
    by: OneOrMany<ColumnName>,
}

fn added(layout: &Layout) -> Result<Vec<Column>> {
    BOX.iter().try_for_each(|name| layout.number(name).map(drop))?;
    let growths = SIZES.iter().map(|name| Ok(layout.number(name)?.renamed(format!("{name}_growth"))));
    [Ok(Column::number("track", None))].into_iter().chain(growths).collect()
}

impl Growth {
    /// The rows of each place, photo after photo.
    fn photos(&self, data: &Table) -> Result<Vec<Vec<Vec<usize>>>> {
        let (texts, numbers) = (data.texts(&self.when)?, data.numbers(&self.when).ok());
        let is_ordered = |text: &str| {
            numbers.is_some()
                || text
                    .get(..4)
                    .is_some_and(|year| year.parse().is_ok_and(|year: u32| (1900..2200).contains(&year)))
        };
        if let Some(odd) = texts.iter().find(|text| !text.as_deref().is_some_and(is_ordered)) {
            bail!(
                "`{}` has {}, which cannot be put in order: write dates as 2027-03-01",
                self.when,
                odd.as_deref().unwrap_or("an empty cell")
            );
        }
        let places = data.groups(&self.by)?.rows();
        // `2027-9-1` comes before `2027-10-1`.
        let parted = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|own| own.parse().ok()).collect::<Vec<u64>>()
        };
        let parts: Vec<_> = texts.iter().flatten().map(|text| (parted(text), text)).collect();
        let files = data.texts("file").unwrap_or_else(|_| vec![None; data.rows()]);
        let ordered = |mut rows: Vec<usize>| {
            rows.sort_by(|&a, &b| {
                numbers.as_ref().map_or_else(|| parts[a].cmp(&parts[b]), |own| own[a].total_cmp(&own[b]))
            });
            if let Some(pair) = rows
                .windows(2)
                .find(|pair| texts[pair[0]] == texts[pair[1]] && files[pair[0]] != files[pair[1]])
            {
                let both = names::joined(pair.iter().filter_map(|&row| files[row].clone()));
                return Err(Error::new(format!("{both} show one place at one time"))
                    .help("tell the places apart with `by`"));
            }
            Ok(rows.chunk_by(|&a, &b| texts[a] == texts[b]).map(Vec::from).collect())
        };
        places.into_iter().map(ordered).collect()
    }
}

impl Operator for Growth {
    const NAME: &str = "crack.growth";
    const INPUTS: &[Port] = &[Port::table("data", "The cracks of `crack.measure`.")];
    const OUTPUTS: &[Port] =
        &[Port::table("cracks", "Each crack with its `track`, and `length_growth` and the like.")];
    const EXAMPLE: &str = "uses: crack.growth\nin: { data: dated_cracks }\nwith: { when: date, by: place }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        plan.check(at!("when"), layout.column(&self.when));
        self.by.placed(at!("by")).for_each(|(place, name)| _ = plan.check(place, layout.column(name)));
        let added = plan.check(Place::port("data"), added(&layout))?;
        Some(vec![added.into_iter().fold(layout, Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let (boxes, sizes) =
            (Matrix::from_table(&data.select(BOX)?)?, Matrix::from_table(&data.select(SIZES)?)?);
        let widened = |row: usize| {
            let [left, top, right, bottom] = [0, 1, 2, 3].map(|i| boxes.row(row)[i].min(1e9) as u32);
            Bounds { first: [left, top], last: [right + 2 * SLACK, bottom + 2 * SLACK] }
        };
        let (mut earlier, mut tracks) = (vec![None::<usize>; data.rows()], vec![0.0; data.rows()]);
        for photos in self.photos(&data)? {
            let (mut count, mut last) = (0.0, Vec::<usize>::new());
            for mut rows in photos {
                rows.sort_by(|&a, &b| sizes.row(b)[0].total_cmp(&sizes.row(a)[0]));
                let pairs = rows.iter().flat_map(|&row| last.iter().map(move |&old| (row, old)));
                let mut pairs: Vec<_> =
                    pairs.filter(|&(row, old)| widened(row).cover(widened(old)) >= 0.5).collect();
                let agreement = |&(row, old): &(usize, usize)| widened(row).overlap(widened(old));
                pairs.sort_by(|a, b| agreement(b).total_cmp(&agreement(a)));
                let mut taken = std::collections::HashSet::new();
                for (row, old) in pairs {
                    earlier[row] = earlier[row].or_else(|| taken.insert(old).then_some(old));
                }
                for &row in &rows {
                    count += f64::from(earlier[row].is_none());
                    tracks[row] = earlier[row].map_or(count, |old| tracks[old]);
                }
                last = rows;
            }
        }
        let growth = |i: usize| {
            (0..data.rows())
                .map(|row| earlier[row].map_or(f64::NAN, |old| sizes.row(row)[i] - sizes.row(old)[i]))
                .collect()
        };
        let values = [tracks].into_iter().chain((0..SIZES.len()).map(growth));
        Ok(vec![
            added(&data.layout())?
                .into_iter()
                .zip(values)
                .fold(data.clone(), |table, (column, values): (_, Vec<f64>)| table.with(column, values))
                .into(),
        ])
    }
}
