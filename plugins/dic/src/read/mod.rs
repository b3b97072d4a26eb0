//! `dic.read`: the exports of DIC programs, as one kind of field.

mod formats;

use pozzolan_fields::{Cloud, Frame, strain};
use pozzolan_imaging::pictures::pixel_size;
use pozzolan_reading::Options;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Level;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::pearson;

use self::formats::{Format, ROLES, Upwards};

/// Reads fields that VIC-2D, VIC-3D, DaVis, MatchID, DICe or ARAMIS (as a nodemap) exported, or plain tables.
///
/// The format is known by its columns, and a note names it. Whatever it is, the result has positions in the reference
/// state with y upwards, lengths in mm or else in pixels, plain strains with the tensor shear, and lost points empty.
/// The principal and equivalent strains are added as in `dic.strain`. Out-of-plane values are not read.
///
/// A plain table has `x`, `y`, and `u` and `v` or `exx` or both, in any case and unit. A negative `sigma` marks a lost
/// point. Its y is taken to point upwards, unless it is in pixels and never negative. Its `specimen`, `stage`, `frame`,
/// `step` and `time` are kept, to tell its frames apart. The files are opened as by `table.read`, whose settings apply.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Read {
    /// The file, or a pattern such as `{specimen}/stage_{stage}.csv`, in which each `{name}` becomes a column.
    #[schemars(extend("counts" = ["age"]))]
    path: Glob,
    /// The file's own names for any of `x`, `y`, `u`, `v`, `exx`, `eyy`, `exy` and `sigma`.
    #[serde(default)]
    names: IndexMap<String, ColumnName>,
    /// Whether the file's y points upwards, in place of what its format says.
    upwards: Option<bool>,
    /// Whether the file's shear is the engineering one, which is twice the tensor's.
    #[serde(default)]
    engineering_shear: bool,
    /// For a file in pixels: the size of one, in millimetres unless it has a unit.
    #[schemars(range(min = 0.000_001, max = 1000))]
    scale: Option<Quantity>,
    #[serde(flatten)]
    options: Options,
}

/// A file's columns, as they are understood.
struct Reading {
    format: Format,
    /// For each of the roles that it has: its column, and the factor that brings that to the field's unit.
    columns: [Option<(String, f64)>; 8],
    is_pixels: bool,
    is_unit_assumed: bool,
    labels: Vec<Column>,
    unit: Unit,
}

impl Read {
    fn reading(&self, layout: &Layout) -> Result<Reading> {
        let format = Format::of(layout);
        let mut columns = format.columns(layout);
        for (column, role) in columns.iter_mut().zip(ROLES) {
            *column =
                self.names.get(role).map(|name| layout.column(name).cloned()).transpose()?.or(column.take());
        }
        let has = |i: usize| columns[i].is_some();
        if !(has(0) && has(1) && (has(2) && has(3) || has(4))) {
            let error = Error::new(format!(
                "no positions with displacements or strains were found among {}",
                names::list(layout.names().take(12))
            ));
            return Err(
                error.help("say which columns they are, as in `names: { x: Xpos, y: Ypos, u: Ux, v: Uy }`")
            );
        }
        let (own, pixels) = (
            columns[0].as_ref().and_then(|x| x.shown_unit().cloned()).or(format.unit.map(Unit::named)),
            Unit::named("px"),
        );
        let (is_unit_assumed, own) =
            (own.is_none(), own.unwrap_or(Unit::named(if self.scale.is_some() { "px" } else { "mm" })));
        let is_pixels = own == pixels;
        if self.scale.is_some() && !is_pixels {
            bail!("the file is in {own}, so it needs no `scale`");
        }
        let wanted = if is_pixels { pixels } else { Unit::named("mm") };
        let factor = |i: usize, column: &Column| {
            let (assumed, wanted, scale) = match i {
                0..4 => (own.clone(), &wanted, self.scale.as_ref().map_or(Ok(1.0), pixel_size)?),
                4 | 5 if format.is_percent => (Unit::named("%"), &Unit::ONE, 1.0),
                6 if self.engineering_shear => (Unit::ONE, &Unit::ONE, 0.5),
                7 => return Ok(1.0),
                _ => (Unit::ONE, &Unit::ONE, 1.0),
            };
            let own = Column {
                unit: (if i < 4 { column.shown_unit() } else { column.unit.as_ref() })
                    .cloned()
                    .or(Some(assumed)),
                ..layout.number(&column.name)?.clone()
            };
            Ok::<_, Error>(
                scale
                    * own
                        .conversion_to(&Column::number("", Some(wanted.clone())))?
                        .map_or(1.0, |own| own.scale),
            )
        };
        let mut converted = [const { None }; 8];
        for (i, column) in columns.iter().enumerate().filter_map(|(i, column)| Some((i, column.as_ref()?))) {
            converted[i] = Some((column.name.clone(), factor(i, column)?));
        }
        let labels = ["specimen", "stage", "frame", "step", "time"]
            .iter()
            .filter_map(|name| layout.get(name).cloned())
            .collect();
        let unit = if self.scale.is_some() { Unit::named("mm") } else { wanted };
        Ok(Reading { format, columns: converted, is_pixels, is_unit_assumed, labels, unit })
    }

    fn field(&self, file: &Table, host: Host) -> Result<Table> {
        let (reading, count) = (self.reading(&file.layout())?, file.rows());
        let (format, mut values) = (reading.format, [const { Vec::new() }; 8]);
        for (values, column) in values.iter_mut().zip(&reading.columns) {
            *values = match column {
                Some((name, factor)) => file.numbers(name)?.into_iter().map(|value| value * factor).collect(),
                None => vec![f64::NAN; count],
            };
        }
        let [x, y, rest @ .., sigma] = &mut values;
        let is_lost = |row: &usize| sigma[*row] < 0.0;
        (0..count).filter(is_lost).for_each(|row| rest.iter_mut().for_each(|values| values[row] = f64::NAN));
        let [u, v, _, _, exy] = rest;
        if let Some([Ok(columns), Ok(rows)]) = format.pixels.map(|names| names.map(|name| file.numbers(name)))
        {
            (0..count)
                .filter(|row| is_lost(row) && x[*row] == 0.0 && y[*row] == 0.0)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|row| x[row] = f64::NAN);
            place_by_pixels([x, y], [&columns, &rows]);
        }
        if format.is_deformed {
            for (places, moves) in [(&mut *x, &*u), (&mut *y, &*v)] {
                places
                    .iter_mut()
                    .zip(moves)
                    .filter(|(_, by)| by.is_finite())
                    .for_each(|(place, by)| *place -= by);
            }
        }
        let is_upwards = self.upwards.unwrap_or_else(|| match format.upwards {
            Upwards::UnlessPixels => !reading.is_pixels || y.iter().any(|y| *y < 0.0),
            Upwards::Against(rows) => file.numbers(rows).ok().is_none_or(|rows| agreement(&rows, y) < 0.0),
            own => own == Upwards::Yes,
        });
        if !is_upwards {
            [y, v, exy].into_iter().flatten().for_each(|value| *value = 0.0 - *value);
        }
        let placed = Vec::from_iter((0..count).filter(|&row| (values[0][row] + values[1][row]).is_finite()));
        if placed.len() < count {
            host.note(format!("left out {} with no position", names::count(count - placed.len(), "point")));
        }
        let unit = if reading.is_unit_assumed {
            ", with lengths taken as mm: `units` can declare another"
        } else {
            ""
        };
        let turned = if is_upwards { "" } else { ", with y turned upwards" };
        host.note(format!("read as {}{turned}{}", format.name, if self.scale.is_none() { unit } else { "" }));

        let labels = file.select(reading.labels.iter().map(|column| &column.name))?;
        let mut field = reading.table(labels.clone(), &values).take(&placed)?;
        let places = placed
            .iter()
            .map(|&row| [0, 1].map(|axis| values[axis][row].to_bits()))
            .collect::<std::collections::HashSet<_>>();
        if reading.labels.is_empty() && 3 * places.len() < 2 * placed.len() {
            let error = Error::new(format!("its {} rows lie at only {} places", placed.len(), places.len()));
            return Err(error.help("if it holds several frames, call the column that numbers them `stage`"));
        }
        if format.checks_shear && !placed.is_empty() {
            let frame = Frame::new(Table::new(1), field.clone())?;
            let shears: Vec<f64> =
                crate::strain::Strain::default().of(&frame, Host::NONE)?.iter().map(|own| own[2]).collect();
            if agreement(&shears, &frame.values("exy")) < 0.0 {
                values[6].iter_mut().for_each(|value| *value = 0.0 - *value);
                field = reading.table(labels, &values).take(&placed)?;
            }
        }
        Ok(field)
    }
}

/// Positive if two quantities rise together, or share their sign where they are constant.
fn agreement(a: &[f64], b: &[f64]) -> f64 {
    let (a, b): (Vec<f64>, Vec<f64>) = a.iter().zip(b).filter(|(a, b)| (*a + *b).is_finite()).unzip();
    Some(pearson(&a, &b)).filter(|own| own.abs() > 0.3).unwrap_or(a.iter().zip(&b).map(|(a, b)| a * b).sum())
}

/// Gives each point whose x is missing the position that its pixel has on the plane through all the others.
fn place_by_pixels([x, y]: [&mut Vec<f64>; 2], [columns, rows]: [&[f64]; 2]) {
    let is_whole = columns.iter().chain(rows).all(|pixel| pixel.abs() < 1e9);
    let Some(planes) =
        is_whole.then(|| Cloud::new(columns, rows).planes([0.0; 2], 1e10, [x, y], 3)).flatten()
    else {
        return;
    };
    for row in (0..x.len()).filter(|&row| x[row].is_nan()).collect::<Vec<_>>() {
        [x[row], y[row]] =
            planes.map(|[level, across, down]| level + across * columns[row] + down * rows[row]);
    }
}

impl Reading {
    fn table(&self, labels: Table, values: &[Vec<f64>; 8]) -> Table {
        let lengths = (0..4).filter(|&i| self.columns[i].is_some());
        let table = lengths.fold(labels, |table, i| {
            table.with(Column::number(ROLES[i], Some(self.unit.clone())), values[i].clone())
        });
        let strains: Vec<[f64; 3]> = (0..table.rows()).map(|row| [4, 5, 6].map(|i| values[i][row])).collect();
        if self.columns[4].is_some() { strain::added(table, &strains) } else { table }
    }
}

impl Operator for Read {
    const NAME: &str = "dic.read";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table(
        "field",
        "For each point: `x` and `y`, and `u` and `v` and the strains where the files have them.",
    )];
    const EXAMPLE: &str =
        "uses: dic.read\nwith: { path: \"data/campaign/{specimen}/dic/stage_{stage}.csv\" }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        plan.check(at!("scale"), self.scale.as_ref().map(pixel_size).transpose());
        self.options.plan(plan);
        for role in self.names.keys().filter(|role| !ROLES.contains(&role.as_str())) {
            plan.problem(
                at!("names", role).key(),
                Error::new(format!("a field has no `{role}`")).suggest(role, ROLES),
            );
        }
        let file = plan.file()?.clone();
        let reading = pozzolan_reading::glance(&file.path, &self.options)
            .and_then(|own| own.map(|own| self.reading(&own)).transpose());
        let reading = reading.map_err(|error| plan.trouble(error.unplaced().context(&file.name))).ok()??;
        let own = reading.table(Table::new(0), &Default::default()).layout().columns;
        Some(vec![Layout::new([reading.labels, own].concat()).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (file, host) = (task.file()?, task.host);
        let read = || {
            let (table, account) = pozzolan_reading::read(&file.path, &self.options, host)?;
            account
                .notices
                .into_iter()
                .filter(|notice| notice.level == Level::Warning)
                .for_each(|notice| host.warn(notice.text));
            Ok(vec![self.field(&table, host)?.into()])
        };
        read().map_err(|error: Error| error.context(&file.name))
    }
}
