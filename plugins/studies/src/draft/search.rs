//! This file drafts the search for better mixes, with the table of materials that it needs.
//!
//! The search varies the materials that the lab has varied. All else is held as it was in the lab's commonest
//! kind of mix, so that the search starts among real tests.

use pozzolan_mixes::laws::{AgeScale, STANDARD_AGE};
use pozzolan_mixes::materials::illustrative::{self, Figures};
use pozzolan_mixes::materials::{Constituent, Constituents, Family, Part, Role};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::draft::Draft;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, spelling, statistics};
use serde_json::{Map, Value as Json};

use super::columns;
use super::yaml::{Pipeline, node};

const MATERIALS: &str = "materials.csv";
/// A material that fewer than this share of the mixes have is not varied, since little is known of it.
const LEAST_SHARE_OF_MIXES: f64 = 0.1;
/// A search needs so many tested mixes to move among.
const FEWEST_MIXES: usize = 3;
/// No mix has more aggregate than so many times its cement.
const GREATEST_MULTIPLE: f64 = 20.0;
/// Where a sheet has only shares and ratios, its mixes are taken to have so many kg/m3 of binder.
const USUAL_BINDER: f64 = 400.0;

pub struct Search {
    target: Column,
    varied: Vec<String>,
    fixed: Map<String, Json>,
    materials: Vec<Material>,
    /// These look like materials, and are not counted.
    ignored: Vec<String>,
    /// Whether the amounts are those of a batch, and not of a cubic metre.
    is_batch: bool,
    assumes_binder: bool,
}

struct Material {
    name: String,
    part: Part,
    figures: Figures,
}

impl Search {
    /// Returns the search, if the features describe mixes that differ in their materials. Where too few of
    /// them can be compared, it leaves a remark instead.
    pub fn of(
        tests: &Table,
        target: &str,
        features: &[String],
        remarks: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let measured = tests.numbers(target)?;
        let rows: Vec<usize> = (0..tests.rows()).filter(|&row| measured[row].is_finite()).collect();
        let inputs = tests.select(features)?.take(&rows)?;
        let columns = inputs.layout().columns;
        if !vocabulary::describes_mix(&columns) {
            return Ok(None);
        }
        let age = vocabulary::test_age(&columns);
        let (mut varied, mut held): (Vec<&Column>, Vec<&Column>) = columns
            .iter()
            .filter(|column| Some(*column) != age)
            .partition(|column| is_often_varied(&inputs, column));
        let usual = commonest_kind(&inputs, &held, &varied)?;
        if count_mixes(&usual, &varied)? < FEWEST_MIXES {
            let held = if held.is_empty() {
                String::new()
            } else {
                format!(" and agree on {}", names::list(held.iter().map(|column| &column.name)))
            };
            remarks
                .push(format!("It has no search, since fewer than {FEWEST_MIXES} mixes have no gaps{held}."));
            return Ok(None);
        }
        // With the others held, some materials may never have varied.
        held.extend(varied.extract_if(.., |column| !is_often_varied(&usual, column)));
        if varied.is_empty() {
            return Ok(None);
        }
        let mut fixed = Map::new();
        if let Some(age) = age {
            fixed.insert(age.name.clone(), usual_age(&usual, age)?.into());
        }
        for column in held {
            fixed.insert(column.name.clone(), commonest_value(&usual, column)?.unwrap_or_default());
        }
        let mut search = Self {
            target: tests.column(target)?,
            varied: varied.iter().map(|column| column.name.clone()).collect(),
            fixed,
            materials: Vec::new(),
            ignored: Vec::new(),
            is_batch: false,
            assumes_binder: false,
        };
        search.list_amounts(&inputs)?;
        search.list_materials_of_proportions(&inputs)?;
        // Amounts that make a whole mix have the binder among them, whatever it is called.
        let is_unknown = |material: &&Material| material.part == Part::Other;
        if search.assumes_binder && search.materials.iter().filter(is_unknown).count() > 2 {
            remarks.push("It has no search, since no column is known as the cement.".into());
            return Ok(None);
        }
        Ok(Some(search).filter(|search| !search.materials.is_empty()))
    }

    fn list(&mut self, name: &str, part: Part) {
        self.materials.push(Material { name: name.into(), part, figures: illustrative::figures(name, part) });
    }

    /// Lists the materials that are given by their mass.
    fn list_amounts(&mut self, inputs: &Table) -> Result<()> {
        let amounts = columns::amounts(inputs)?;
        let bulk = amounts
            .iter()
            .find(|amount| [Part::Cement, Part::Binder].contains(&amount.part) || amount.part.is_aggregate());
        let has_bulk = bulk.is_some();
        let Some(bulk) = bulk.or(amounts.first()) else { return Ok(()) };
        for Constituent { column, part, .. } in &amounts {
            let conversion = column
                .unit
                .as_ref()
                .zip(bulk.column.unit.as_ref())
                .map(|(unit, of_bulk)| unit.converts_to(of_bulk));
            let is_within_cement = *part == Part::Other && Part::of(column) == Part::Cement;
            // A sand with no unit beside a cement in kg/m3 may be a multiple of that cement.
            let is_multiple = part.is_aggregate()
                && column.unit.is_none()
                && bulk.column.unit.is_some()
                && statistics::median(inputs.numbers(&column.name)?) < GREATEST_MULTIPLE;
            if conversion == Some(false) || is_within_cement || is_multiple {
                self.ignored.push(column.name.clone());
            } else if *part != Part::Binder {
                self.list(&column.name, *part);
            }
        }
        // No cubic metre has less than 100 kg of its cement and its aggregates.
        let greatest = statistics::ends(
            amounts
                .iter()
                .map(|amount| statistics::median(inputs.numbers(&amount.column.name).unwrap_or_default())),
        )[1];
        self.is_batch = has_bulk
            && (vocabulary::is_in(&bulk.column, &["kg"]) || (bulk.column.unit.is_none() && greatest < 100.0));
        Ok(())
    }

    /// Lists the materials whose amounts the search works out from the binder, its shares and a ratio of
    /// water.
    fn list_materials_of_proportions(&mut self, inputs: &Table) -> Result<()> {
        let constituents = Constituents::of(inputs)?;
        let has_amount = |part: Part| constituents.amounts_of(part).next().is_some();
        let has_ratio = [Part::WaterBinder, Part::WaterCement]
            .into_iter()
            .any(|ratio| constituents.playing(ratio).next().is_some());
        let gives_binder =
            has_amount(Part::Cement) || has_amount(Part::Binder) || has_ratio && has_amount(Part::Water);
        if !gives_binder {
            // A binder without cement is given by the amounts of its other powders.
            if Part::ADDITIONS.into_iter().any(has_amount) {
                return Ok(());
            }
            self.assumes_binder = true;
            self.fixed.insert("binder".into(), format!("{USUAL_BINDER} kg/m3").into());
        }
        if !has_amount(Part::Cement) {
            self.list("cement", Part::Cement);
        }
        for Constituent { column, part, .. } in
            constituents.0.iter().filter(|share| matches!(Role::of(&share.column), Role::Share(_)))
        {
            let is_only_one = constituents.playing(*part).count() == 1 && *part != Part::Cement;
            if let Some(material) =
                column.name.strip_suffix(" share").filter(|_| is_only_one && *part != Part::Other)
            {
                self.list(material, *part);
            }
        }
        if !has_amount(Part::Water) && has_ratio {
            self.list("water", Part::Water);
        }
        Ok(())
    }

    pub fn add(self, pipeline: &mut Pipeline, draft: &mut Draft) {
        let comment = "The CO2, the cost and the density of each material. Put in your suppliers' figures.";
        pipeline.add(node("materials", "table.read", comment).set("path", MATERIALS));
        let inventory = node("inventory", "mix.inventory", "").input("materials", "materials");
        pipeline
            .add(inventory.set("unit", self.is_batch.then_some("kg")).set("ignore", self.ignored.clone()));

        // A smaller batch must not pass for a better mix.
        let burdens = if self.is_batch { ["co2 / volume", "cost / volume"] } else { ["co2", "cost"] };
        let front =
            node("front", "design.search", "The mixes near the tested ones that trade these off best.")
                .input("models", "[model, inventory]")
                .set("vary", self.varied.clone())
                .set("fix", self.fixed.clone())
                .set("maximize", names::in_formula(&self.target.name))
                .set("minimize", burdens.to_vec());
        pipeline.add_output(front);
        pipeline.add_output(
            node("pareto", "chart.pareto", "").input("data", "front").input("tested", "front.tested"),
        );

        draft.files.insert(MATERIALS.into(), self.table_of_materials());
        draft.remarks.push(format!(
            "It searches for the most `{}` with the least CO2 and cost. The figures in {MATERIALS} are illustrative, and \
             results say so until you have put in your own.",
            self.target.name
        ));
        let is_unknown =
            |material: &&Material| material.part == Part::Other && Family::of(&material.name).is_none();
        let unknown: Vec<&String> =
            self.materials.iter().filter(is_unknown).map(|material| &material.name).collect();
        if !unknown.is_empty() {
            let unknown = names::list(unknown);
            draft
                .remarks
                .push(format!("The figures for {unknown} may be far off, since their kind is not known."));
        }
        if !self.ignored.is_empty() {
            draft
                .remarks
                .push(format!("The CO2 and the cost count nothing for {}.", names::list(&self.ignored)));
        }
        if self.assumes_binder {
            draft.remarks.push(format!("No column gives the binder, so the search takes {USUAL_BINDER} kg/m3: change that under `fix`."));
        }
        if self.is_batch {
            draft.remarks.push(
                "The amounts are those of a batch, so the CO2 and the cost are divided by its volume.".into(),
            );
        } else if !self.materials.iter().any(|material| material.part.is_aggregate()) {
            draft.remarks.push(
                "No column gives the aggregates' masses, so the CO2 and the cost are those of the paste."
                    .into(),
            );
        }
    }

    fn table_of_materials(&self) -> String {
        let mut text = String::from("material,co2 [kg/kg],cost [USD/kg],density [kg/m3],source\n");
        for Material { name, figures: Figures { co2, cost, density }, .. } in &self.materials {
            let mut name = spelling::guarded(name).into_owned();
            if name.contains([',', '"', ';']) {
                name = format!("\"{}\"", name.replace('"', "\"\""));
            }
            text += &format!("{name},{co2},{cost},{density},{}\n", illustrative::MARK);
        }
        text
    }
}

/// Says whether a column is a material or a proportion that many of these mixes have, in different amounts.
fn is_often_varied(mixes: &Table, column: &Column) -> bool {
    let is_material = Part::of(column) != Part::Other || vocabulary::is_material(column);
    let amounts = mixes.numbers(&column.name).unwrap_or_default();
    let [least, most] = statistics::ends(amounts.iter().copied());
    let with_any = amounts.iter().filter(|amount| **amount > 0.0).count();
    column.kind == ColumnKind::Number
        && is_material
        && least < most
        && with_any as f64 >= LEAST_SHARE_OF_MIXES * amounts.len() as f64
}

/// Returns the tests that have no gaps and agree on the `held` columns, of the kind that has the most mixes.
fn commonest_kind(tests: &Table, held: &[&Column], varied: &[&Column]) -> Result<Table> {
    let mut complete: Vec<usize> = (0..tests.rows()).collect();
    for column in held.iter().chain(varied) {
        let cells = tests.texts(&column.name)?;
        complete.retain(|&row| cells[row].is_some());
    }
    let tests = tests.take(&complete)?;
    let mut commonest = (0, tests.take(&[])?);
    for rows in tests.groups(&Vec::from_iter(held.iter().map(|column| &column.name)))?.rows() {
        let kind = tests.take(&rows)?;
        let mixes = count_mixes(&kind, varied)?;
        if mixes > commonest.0 {
            commonest = (mixes, kind);
        }
    }
    Ok(commonest.1)
}

fn count_mixes(tests: &Table, varied: &[&Column]) -> Result<usize> {
    Ok(tests.groups(&Vec::from_iter(varied.iter().map(|column| &column.name)))?.rows().len())
}

fn commonest_value(tests: &Table, column: &Column) -> Result<Option<Json>> {
    let cells = tests.texts(&column.name)?;
    let kinds = tests.groups(&[&column.name])?.rows();
    let commonest = kinds.iter().rev().filter(|rows| cells[rows[0]].is_some()).max_by_key(|rows| rows.len());
    let Some(row) = commonest.map(|rows| rows[0]) else { return Ok(None) };
    Ok(Some(match column.kind {
        ColumnKind::Number => tests.numbers(&column.name)?[row].into(),
        ColumnKind::Boolean => (cells[row].as_deref() == Some("true")).into(),
        _ => cells[row].clone().into(),
    }))
}

/// Returns the tested age that is nearest to 28 days.
fn usual_age(tests: &Table, age: &Column) -> Result<f64> {
    let standard = STANDARD_AGE / AgeScale::of(age).days(1.0);
    let ages = tests.numbers(&age.name)?.into_iter().filter(|age| *age > 0.0);
    Ok(ages
        .min_by(|first, second| (first / standard).ln().abs().total_cmp(&(second / standard).ln().abs()))
        .unwrap_or(standard))
}
