//! `dic.gauge`: a virtual extensometer or deflection gauge.

use pozzolan_fields::{Cloud, Frame};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use crate::pairing::{LOG, Pairing, STAGES};
use crate::summary::{self, FIELD};

type Xy = [f64; 2];
/// A place as it is typed, such as `[500, 75]` or `[0.5 m, 75 mm]`.
type Typed = [Quantity; 2];

/// Where the gauge reads, in the unit of the field's positions.
enum Places {
    Extensometer { from: Xy, to: Xy },
    Deflection { at: Xy, supports: Option<[Xy; 2]> },
}

/// Reads an extensometer between two places, or the deflection at one, from each frame's displacements.
///
/// With `from` and `to`, `elongation` is the change of their distance, and `strain` is that over the distance. With
/// `at`, `dic_deflection` is how far that place has moved down, less the movement of the line through the `supports`.
/// Each displacement comes from a plane through the valid points around its place, and is empty if there are too few.
///
/// Frames are paired with `stages` and `log` as in `dic.average`. `measured` names a real gauge among those readings,
/// and `difference` is the virtual one less that.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Gauge {
    /// One end of an extensometer, as `[x, y]`. Bare numbers are in the unit of `x`.
    from: Option<Typed>,
    /// Its other end.
    to: Option<Typed>,
    /// The place of a deflection gauge.
    at: Option<Typed>,
    /// Two places whose own movement is taken off the deflection.
    supports: Option<[Typed; 2]>,
    /// The radius around each place. The default is 2.5 times the points' spacing.
    #[schemars(range(min = 0))]
    radius: Option<Quantity>,
    /// The column of `stages` or `log` to compare with: a length, or for an extensometer also a strain.
    measured: Option<ColumnName>,
    #[serde(flatten)]
    pairing: Pairing,
}

impl Gauge {
    /// With no `field`, only the choice of settings is checked, and units are passed over.
    fn places(&self, field: Option<&Layout>) -> Result<Places> {
        let number = |typed: &Quantity| match field {
            Some(field) => typed.in_unit_of(&summary::length("x", field)),
            None => Ok(typed.number),
        };
        let place = |setting: &str, [x, y]: &Typed| -> Result<Xy> {
            let placed = |error: Error| error.at(at!(setting));
            Ok([number(x).map_err(placed)?, number(y).map_err(placed)?])
        };
        match (&self.at, &self.from, &self.to, &self.supports) {
            (Some(at), None, None, None) => Ok(Places::Deflection { at: place("at", at)?, supports: None }),
            (Some(at), None, None, Some([left, right])) => {
                let supports = [place("supports", left)?, place("supports", right)?];
                if field.is_some() && supports[0][0] == supports[1][0] {
                    bail!("the supports must differ in x");
                }
                Ok(Places::Deflection { at: place("at", at)?, supports: Some(supports) })
            }
            (None, Some(from), Some(to), None) => {
                let from = place("from", from)?;
                let to = place("to", to)?;
                if field.is_some() && from == to {
                    bail!("`from` and `to` must differ");
                }
                Ok(Places::Extensometer { from, to })
            }
            _ => bail!("set either `from` and `to`, or `at` with any `supports`"),
        }
    }

    /// Its readings, and the position of the one that the real gauge is compared with.
    fn columns(&self, field: &Layout, paired: &Layout) -> Result<(Vec<Column>, usize)> {
        let mut own = match self.at {
            Some(_) => vec![summary::length("dic_deflection", field)],
            None => vec![summary::length("elongation", field), Column::ratio(paired.free_name("strain"))],
        };
        let Some(measured) = &self.measured else { return Ok((own, 0)) };
        let measured = paired.number(measured)?;
        let like = own.iter().position(|own| measured.conversion_to(own).is_ok()).unwrap_or(0);
        measured.conversion_to(&own[like])?;
        own.push(own[like].renamed("difference"));
        Ok((own, like))
    }

    fn read(&self, frame: &Frame) -> Result<Vec<f64>> {
        let (cloud, u, v) = (Cloud::new(&frame.x, &frame.y), frame.values("u"), frame.values("v"));
        let field = frame.points.layout();
        let radius = summary::size("radius", self.radius.as_ref(), &field)?.unwrap_or(2.5 * cloud.spacing);
        let moved = |at: Xy| {
            if cloud.near(at, radius).next().is_none() {
                let [x, y] = [&frame.x, &frame.y].map(|side| {
                    pozzolan_sdk::statistics::ends(side.iter().copied()).map(names::round).join(" to ")
                });
                return Err(Error::new(format!("no point lies near {at:?}"))
                    .help(format!("the field has x from {x}, and y from {y}")));
            }
            Ok(cloud
                .planes(at, radius, [&u, &v], 4)
                .map_or([f64::NAN; 2], |planes| planes.map(|plane| plane[0])))
        };
        Ok(match self.places(Some(&field))? {
            Places::Deflection { at, supports } => {
                let chord = |[a, b]: [Xy; 2]| {
                    let share = (at[0] - a[0]) / (b[0] - a[0]);
                    Ok::<_, Error>((1.0 - share) * moved(a)?[1] + share * moved(b)?[1])
                };
                vec![supports.map_or(Ok(0.0), chord)? - moved(at)?[1]]
            }
            Places::Extensometer { from, to } => {
                let (a, b, [x, y]) = (moved(from)?, moved(to)?, [to[0] - from[0], to[1] - from[1]]);
                let elongation = (x + b[0] - a[0]).hypot(y + b[1] - a[1]) - x.hypot(y);
                vec![elongation, elongation / x.hypot(y)]
            }
        })
    }
}

impl Operator for Gauge {
    const NAME: &str = "dic.gauge";
    const INPUTS: &[Port] = &[FIELD, STAGES, LOG];
    const OUTPUTS: &[Port] =
        &[Port::table("readings", "For each frame: the machine's readings, and the gauge's.")];
    const EXAMPLE: &str = "uses: dic.gauge\nin: { field: fields, stages: stages, log: logs }\nwith: { at: [500, 75], measured: deflection }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &["u", "v"]);
        plan.check(at!(), self.places(field.as_ref()));
        let field = field?;
        plan.check(at!("radius"), summary::size("radius", self.radius.as_ref(), &field));
        let paired = self.pairing.plan(summary::layout(&field, []), plan)?;
        let (own, _) = plan.check(at!("measured"), self.columns(&field, &paired))?;
        Some(vec![own.into_iter().fold(paired, Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (readings, host, mut differences) = (self.pairing.readings(task)?, task.host, None);
        let mut read = |frame: &Frame| {
            let frame = Frame { labels: readings.at(&frame.labels)?, ..frame.clone() };
            let ((columns, like), mut row) =
                (self.columns(&frame.points.layout(), &frame.labels.layout())?, self.read(&frame)?);
            if row[0].is_nan() {
                host.warn(format!("{} has too few valid points at the gauge", frame.name()));
            }
            if let Some(name) = &self.measured {
                row.push(
                    row[like]
                        - frame
                            .labels
                            .conform(&[columns[like].renamed(name.to_string())], host)?
                            .numbers(name)?[0],
                );
                let (_, all) = differences.get_or_insert((columns[like].clone(), Vec::new()));
                all.extend(row.last().copied().filter(|own| own.is_finite()));
            }
            Ok([frame.table(&columns, &[row])?])
        };
        let outputs = summary::of_frames(task, |frame| {
            read(frame).map_err(|error: Error| error.context(frame.name()))
        })?;
        if let Some((name, (column, all))) =
            self.measured.as_ref().zip(differences).filter(|(_, own)| !own.1.is_empty())
        {
            let typical = column.amount(pozzolan_sdk::statistics::root_mean_square(all.iter().copied()));
            let frames = names::count(all.len(), "frame");
            host.finding(format!(
                "`{}` differs from the measured `{name}` by {typical} (RMS over {frames}).",
                column.name
            ));
        }
        Ok(outputs)
    }
}
