//! `section.response`: a beam's moment-curvature response and peak load, from a learned law.

use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::offers::{self, Call};
use pozzolan_sdk::prelude::*;
use pozzolan_section::Section;

use super::{MODEL, lawful, laws};

/// The top strains at which the section is solved. They lie closest near zero, where it cracks.
const STEPS: usize = 48;

/// Turns a learned stress-strain law into a model of a beam's peak moment and peak load.
///
/// The section is described as for `learn.pinn`, and stays plane. For each strain at its top, up to `crushing`, the
/// neutral axis is found at which no axial force is left. The peak is the greatest moment on that path. `peak_load` is
/// the whole load on a simply supported beam, `2 M / shear_span`, at one point or two. Shear, bond and the beam's own
/// weight are not considered.
///
/// The model's inputs are the law's mix, the section and `shear_span`. It can be searched and explained like any other.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Response {
    /// The compressive strain at which the concrete fails. The default is the greatest that the tests reached.
    #[schemars(range(min = 0.0001, max = 0.05))]
    #[schemars(extend("unit" = "1"))]
    crushing: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Beam {
    law: Model,
    mix: Vec<Column>,
    crushing: Option<f64>,
    tested: Table,
}

fn number(name: &str, unit: &str) -> Column {
    Column::number(name, Unit::parse(unit))
}

fn curvature(name: &str) -> Column {
    Column::number(name, Some(Unit::ONE.per(&Unit::named("mm"))))
}

impl Beam {
    /// What `work` makes of each row's path: at each step the top strain, the curvature, the moment and the load.
    fn paths<T: Send>(
        &self,
        rows: &Table,
        host: Host,
        work: impl Fn(Vec<[f64; 4]>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (found, sections) =
            (laws(&self.law, &rows.conform(&self.mix, host)?, host)?, Section::of(rows, host)?);
        let (all, spans, last) = (
            Vec::from_iter(found.each()?),
            rows.numbers("shear_span")?,
            self.crushing.map_or(found.reached[0], |own| -own),
        );
        let path = |row: usize| {
            let step = |i: usize| {
                let (section, law) = (&sections[row], &all[row]);
                let strains = section.balanced(last * (i as f64 / STEPS as f64).powf(1.5), law);
                let moment = section.forces(strains, law)[1];
                [
                    strains.top,
                    (strains.bottom - strains.top) / section.height,
                    moment / 1e6,
                    2.0 * moment / spans[row] / 1e3,
                ]
            };
            work((1..=STEPS).map(step).collect())
        };
        let count = all.len().min(rows.rows());
        let chunk = |i: usize| Ok((64 * i..count.min(64 * (i + 1))).map(path).collect::<Vec<_>>());
        Ok(host.map(count.div_ceil(64), chunk)?.into_iter().flatten().collect())
    }
}

impl Predictor for Beam {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::Inputs);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let peak = |path: Vec<[f64; 4]>| {
            path.into_iter().filter(|own| own[2].is_finite()).max_by(|a, b| a[2].total_cmp(&b[2]))
        };
        let peaks = self.paths(rows, host, peak)?;
        let each = |i: usize| peaks.iter().map(|own| own.map_or(f64::NAN, |own| own[i])).collect::<Vec<_>>();
        Ok(Table::new(peaks.len()).with("load", each(3)).with("moment", each(2)).with("curvature", each(1)))
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.answer::<offers::Tested>(|()| Ok(self.tested.clone()))
    }
}

impl Operator for Response {
    const NAME: &str = "section.response";
    const INPUTS: &[Port] =
        &[MODEL, Port::table("data", "The tested beams, whose ranges a search keeps within.")];
    const OUTPUTS: &[Port] = &[
        Port::model("model", "It predicts `peak_load`, `peak_moment` and `peak_curvature`."),
        Port::table(
            "curves",
            "Each beam's row of `data`, with its `top_strain`, `curvature`, `moment` and `load` at each step.",
        ),
    ];
    const EXAMPLE: &str =
        "uses: section.response\nin: { model: concrete, data: specimens }\nwith: { crushing: 0.0035 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        let section = Section::columns(layout.get("top_steel_area").is_some());
        let needed = [section, vec![number("shear_span", "mm")]].concat();
        plan.check(pozzolan_sdk::Place::port("data"), layout.supplies(&needed));
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let ((law, mix), data, host) = (lawful(task)?, task.input::<Table>("data")?, task.host);
        let section = Section::columns(data.column("top_steel_area").is_ok());
        let inputs = [mix.clone(), section, vec![number("shear_span", "mm")]].concat();
        let beam = Beam { law, mix, crushing: self.crushing, tested: data.conform(&inputs, host)? };
        let steps = beam.paths(&beam.tested, host, |path| [vec![[0.0; 4]], path].concat())?.concat();
        let columns =
            ["top_strain".into(), curvature("curvature"), number("moment", "kN*m"), number("load", "kN")];
        let rows = data.take(&Vec::from_iter((0..steps.len()).map(|i| i / (STEPS + 1))))?;
        let curves = columns.iter().enumerate().fold(rows, |table, (i, own)| {
            table.with(own, steps.iter().map(|step| step[i]).collect::<Vec<_>>())
        });
        host.method("The response of each section in {data} was computed from the law of {model}, with plane sections.");
        let outputs =
            vec![number("peak_load", "kN"), number("peak_moment", "kN*m"), curvature("peak_curvature")];
        Ok(vec![Model::new(Self::NAME, Signature::new(inputs, outputs), &beam)?.into(), curves.into()])
    }
}
