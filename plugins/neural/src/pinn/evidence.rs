//! What a law is learned from: load stages and pairs, taken from the tables.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};
use pozzolan_section::{Section, Strains};

use super::Pinn;

/// No concrete carries this in tension, in MPa.
const COMPRESSION: f64 = 12.0;
/// Beyond this, strains were given in percent or in millionths.
const MOST_COMPRESSION: f64 = 0.05;

/// How the model's output follows from the law.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Reading {
    /// `sign` is −1 where the user counts compression as positive.
    Stress {
        sign: f64,
        per_mpa: f64,
    },
    Beam {
        target: Target,
        is_balanced: bool,
    },
}

/// Each with the size, in the target's unit, of one MPa or one N mm.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Target {
    FlexuralStress(f64),
    Moment(f64),
}

impl Target {
    pub fn per_moment(self, section: &Section) -> f64 {
        match self {
            Self::FlexuralStress(size) => size / section.modulus(),
            Self::Moment(size) => size,
        }
    }
}

/// Each entry names its row of `mixes`.
pub struct Evidence {
    pub mixes: Table,
    /// With the applied moment.
    pub stages: Vec<(usize, Section, Strains, f64)>,
    /// A strain and its stress.
    pub pairs: Vec<(usize, f64, f64)>,
    pub reading: Reading,
}

fn number(name: &str, unit: &str) -> Column {
    Column::number(name, Unit::parse(unit))
}

/// A column of plain strains, whether or not it says that it has no unit.
fn plain(rows: &Table, name: &str, host: Host) -> Result<Vec<f64>> {
    let wanted = Column::number(name, rows.column(name)?.unit.map(|_| Unit::ONE));
    rows.conform(&[wanted], host)?.numbers(name)
}

pub fn strains(rows: &Table, host: Host) -> Result<Vec<f64>> {
    plain(rows, "strain", host)
}

pub fn sections(rows: &Table, steel_factor: f64, host: Host) -> Result<Vec<(Section, Strains)>> {
    let curvatures =
        rows.conform(&[Column::number("curvature", Some(Unit::ONE.per(&Unit::named("mm"))))], host)?;
    let stage = |((section, curvature), bottom): ((Section, f64), f64)| {
        let section = Section { steel_yield: steel_factor * section.steel_yield, ..section };
        (section, Strains { top: bottom - curvature * section.height, bottom })
    };
    let all = Section::of(rows, host)?.into_iter().zip(curvatures.numbers("curvature")?);
    Ok(all.zip(plain(rows, "bottom_strain", host)?).map(stage).collect())
}

fn sign(strains: &[f64], stresses: &[f64]) -> f64 {
    let [least, most] = [f64::min, f64::max].map(|pick| stresses.iter().copied().fold(0.0, pick));
    if most > COMPRESSION
        && most > -10.0 * least
        && strains.iter().filter(|own| own.is_finite()).sum::<f64>() > 0.0
    {
        -1.0
    } else {
        1.0
    }
}

impl Pinn {
    fn mix_columns(&self, features: &Layout, is_beam: bool) -> Result<Vec<Column>> {
        let others = if is_beam {
            [Section::columns(true), vec!["curvature".into(), "bottom_strain".into()]].concat()
        } else {
            vec!["strain".into()]
        };
        let is_plain = |column: &&Column| column.kind.is_numeric() || column.kind == ColumnKind::Text;
        let is_among = |column: &Column, names: &mut dyn Iterator<Item = &str>| {
            names.filter_map(|name| features.get(name)).any(|own| own == column)
        };
        for name in self.mix.iter().flat_map(|mix| mix.iter()) {
            features.column(name).map_err(|error| error.context("`mix` names no feature"))?;
        }
        let is_mix = |column: &&Column| match &self.mix {
            Some(mix) => {
                column.name.starts_with("latent_") || is_among(column, &mut mix.iter().map(AsRef::as_ref))
            }
            None => !is_among(column, &mut others.iter().map(|own| own.name.as_str())),
        };
        Ok(features.columns.iter().filter(is_plain).filter(is_mix).cloned().collect())
    }
}

impl Evidence {
    pub fn new(
        settings: &Pinn,
        Training { features, targets, .. }: &Training,
        pairs: Option<&Table>,
        host: Host,
    ) -> Result<Self> {
        let (layout, [target]) = (features.layout(), &targets.layout().columns[..]) else {
            bail!("it takes one target")
        };
        let (is_beam, values) = (layout.get("curvature").is_some(), targets.numbers(&target.name)?);
        if !is_beam && layout.get("strain").is_none() {
            let error = Error::new(format!(
                "neither `curvature` nor `strain` is among the features: {}",
                names::list(layout.names())
            ));
            return Err(error.help("`dic.profile` gives a beam's curvature"));
        }
        let mix = settings.mix_columns(&layout, is_beam)?;
        let size =
            |unit: &str| number("", unit).conversion_to(target).map(|own| own.map_or(1.0, |own| own.scale));
        let reading = Reading::Stress { sign: 1.0, per_mpa: 1.0 };
        let mut own = Self {
            mixes: features.conform(&mix, Host::NONE)?,
            stages: Vec::new(),
            pairs: Vec::new(),
            reading,
        };
        if is_beam {
            for Column { name, .. } in [Section::columns(false), vec!["curvature".into()]].concat() {
                if let Ok(gaps @ 1..) = features.array(&name).map(|cells| cells.logical_null_count()) {
                    bail!(
                        "`{name}` is empty in {}, and a section cannot be balanced without it",
                        names::count(gaps, "row")
                    );
                }
            }
            let kind = size("MPa").map(Target::FlexuralStress).or(size("N*mm").map(Target::Moment));
            let kind = kind.ok().filter(|_| target.unit.is_some());
            let target = kind.ok_or_else(|| {
                Error::new(format!("`{}` must have the unit of a moment or a stress", target.heading()))
            })?;
            own.reading = Reading::Beam { target, is_balanced: settings.equilibrium > 0.0 };
            for (row, ((section, strains), value)) in
                sections(features, settings.steel_factor, host)?.into_iter().zip(&values).enumerate()
            {
                let moment = value / target.per_moment(&section);
                match (moment + section.steel(strains)[1] + section.width).is_finite() {
                    true if settings.equilibrium > 0.0 => own.stages.push((row, section, strains, moment)),
                    true => own.pairs.push((row, strains.top, -moment / section.modulus())),
                    false => {}
                }
            }
        } else {
            let per_mpa = size("MPa")?;
            let sign = own.add_pairs(
                0,
                &strains(features, host)?,
                &values.iter().map(|own| own / per_mpa).collect::<Vec<_>>(),
            );
            own.reading = Reading::Stress { sign, per_mpa };
        }
        if let Some(pairs) = pairs {
            let mut add = || {
                let stresses = pairs.conform(&[number("stress", "MPa")], host)?.numbers("stress")?;
                own.add_pairs(features.rows(), &strains(pairs, host)?, &stresses);
                Table::concat(
                    own.mixes.batch().schema_ref(),
                    &[own.mixes.clone(), pairs.conform(&mix, host)?],
                )
            };
            own.mixes = add().map_err(|error| error.context("`pairs`").at(Place::port("pairs")))?;
        }
        match -own.reached()[0] {
            ..=0.0 => bail!("no row has all its values and some compression"),
            most @ MOST_COMPRESSION.. => bail!(
                "a compressive strain of {} is more than concrete bears: is its unit missing?",
                names::round(most)
            ),
            _ => Ok(own),
        }
    }

    /// Returns the sign that they were given.
    fn add_pairs(&mut self, first: usize, strains: &[f64], stresses: &[f64]) -> f64 {
        let (sign, all) = (sign(strains, stresses), (first..).zip(strains).zip(stresses));
        self.pairs.extend(
            all.map(|((row, strain), stress)| (row, sign * strain, sign * stress))
                .filter(|own| (own.1 + own.2).is_finite()),
        );
        sign
    }

    /// The greatest compression and the greatest tension.
    pub fn reached(&self) -> [f64; 2] {
        let all = self
            .stages
            .iter()
            .flat_map(|(_, _, own, _)| [own.top, own.bottom])
            .chain(self.pairs.iter().map(|own| own.1));
        all.fold([0.0; 2], |[least, most], strain| [strain.min(least), strain.max(most)])
    }
}
