//! This file selects a table's targets and features, as far as the settings and the columns' names and units
//! tell them.
//!
//! It looks at no value, so a check finds the mistakes in the settings before any file has been read in full.

use pozzolan_contracts::{DatasetColumns, dataset};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names, units};

use super::settings::Dataset;
use super::{labels, results};

/// The columns of a table, sorted by the part that they play. Each is named as the table spells it.
pub struct Selection<'a> {
    settings: &'a Dataset,
    /// The formulas under `derive`. Its layout has all columns, the measured and the derived ones.
    pub derivation: Derivation,
    pub targets: Vec<String>,
    pub features: Vec<String>,
    pub group_by: Vec<String>,
    excluded: Vec<String>,
    /// The columns under `allow`.
    pub allowed: Vec<String>,
    /// The columns under `keep_unusual`.
    pub trusted: Vec<String>,
    pub folds: Option<String>,
    /// The columns that are no features because they only label the rows.
    pub labels: Vec<String>,
    /// The columns that are no features because they are other results of the tests.
    pub other_results: Vec<String>,
    /// The column that names the paper, the lab or the plant, where the groups are those.
    pub source: Option<String>,
    pub has_photos: bool,
    /// The target, if it is a class. It becomes text, whatever it holds.
    pub class: Option<String>,
}

impl<'a> Selection<'a> {
    /// Notes each mistake in the plan. There is no selection where the columns or the targets are not known.
    pub fn new(settings: &'a Dataset, plan: &mut Plan) -> Option<Self> {
        let measured = plan.layout("data");
        let derivation = Derivation::plan_features(&settings.derive, measured.as_ref(), at!("derive"), plan)?;
        check_derived_names(settings, &measured?, plan);
        let layout = derivation.layout.clone();
        let photo = photo(settings, &layout);
        let has_photos = photo.is_some();
        let targets = find_targets(settings, &layout, has_photos, plan);
        let first_target = targets.first().and_then(|name| layout.get(name));
        let class = first_target.filter(|target| settings.classes || names_classes(target, has_photos));
        let mut find = |listed, setting| find_columns(listed, setting, &layout, Contents::Any, plan);
        let mut selection = Self {
            settings,
            derivation,
            targets,
            features: Vec::new(),
            group_by: find(&settings.group_by, "group_by"),
            excluded: find(&settings.exclude, "exclude"),
            allowed: find(&settings.allow, "allow"),
            trusted: find(&settings.keep_unusual, "keep_unusual"),
            folds: find(settings.folds.as_slice(), "folds").pop(),
            labels: Vec::new(),
            other_results: Vec::new(),
            source: None,
            has_photos,
            class: class.map(|column| column.name.clone()),
        };
        if settings.classes && settings.target.len() != 1 {
            plan.problem(at!("classes"), Error::new("classes take one target"));
        }
        selection.select_features(photo, plan);
        selection.check_formulas_for_leaks(plan);
        if has_photos {
            selection.adapt_to_photos(plan);
        }
        if selection.targets.len() == settings.target.len() { Some(selection) } else { None }
    }

    /// Says whether the user has listed the features, and so has said that they are known before the test.
    pub fn are_features_listed(&self) -> bool {
        self.settings.features.is_some()
    }

    /// Says whether the user has said that the target's numbers name classes.
    pub fn are_classes_declared(&self) -> bool {
        self.settings.classes
    }

    pub fn columns(&self, names: &[String]) -> Vec<Column> {
        names.iter().filter_map(|name| self.derivation.layout.get(name)).cloned().collect()
    }

    /// Returns the targets whose values can be compared with those of a feature.
    pub fn numeric_targets(&self) -> Vec<Column> {
        let mut targets = self.columns(&self.targets);
        targets.retain(|target| target.kind.is_numeric() && self.class.is_none());
        targets
    }

    /// Returns the measured columns that these columns come from.
    pub fn sources_of(&self, names: &[String]) -> Vec<String> {
        let (_, sources) = self.derivation.needed_for(names);
        sources
    }

    /// Returns the measured columns that the targets and the features come from.
    pub fn measured_columns(&self) -> Vec<String> {
        let mut names = self.sources_of(&self.targets);
        for input in self.sources_of(&self.features) {
            if !names.contains(&input) {
                names.push(input);
            }
        }
        names
    }

    pub fn is_derived(&self, name: &str) -> bool {
        self.derivation.columns().any(|derived| derived.name == name)
    }

    fn select_features(&mut self, photo: Option<&Column>, plan: &mut Plan) {
        let is_empty = if let Some(listed) = &self.settings.features {
            self.features = find_columns(listed, "features", &self.derivation.layout, Contents::Any, plan);
            listed.is_empty()
        } else if let Some(photo) = photo {
            self.features.push(photo.name.clone());
            false
        } else {
            self.sort_other_columns();
            self.features.is_empty()
        };
        if is_empty {
            let error = Error::new("there is no column to learn from");
            plan.problem(at!("features"), error.help("list some under `features`"));
        }
    }

    /// Sorts the columns that no setting gives another part into features, labels and other results.
    fn sort_other_columns(&mut self) {
        let targets = self.columns(&self.targets);
        let is_of_mixes = vocabulary::is_of_mixes(&self.derivation.layout.columns, &targets);
        for column in &self.derivation.layout.columns {
            let name = &column.name;
            let is_folds = self.folds.as_ref() == Some(name);
            if self.targets.contains(name) || self.excluded.contains(name) || is_folds {
                continue;
            }
            let is_grouping_label = self.group_by.contains(name) && column.kind != ColumnKind::Number;
            // A function of the target stays for now, so that it is refused once its values show what it is.
            let is_function = column.kind == ColumnKind::Number && vocabulary::names_a_function(name);
            if self.allowed.contains(name) {
                self.features.push(name.clone());
            } else if labels::is_label(column) || is_grouping_label {
                self.labels.push(name.clone());
            } else if results::is_named_as_result(column, &targets, is_of_mixes) && !is_function {
                self.other_results.push(name.clone());
            } else {
                self.features.push(name.clone());
            }
        }
        // With nothing else in the table, one result is meant to be predicted from another.
        if self.features.is_empty() {
            self.features = std::mem::take(&mut self.other_results);
        }
    }

    /// Keeps the tiles of each photo in one group, since they are too alike to test each other.
    fn adapt_to_photos(&mut self, plan: &mut Plan) {
        if self.settings.target.len() > 1 {
            plan.problem(at!("target"), Error::new("photos take one target"));
        }
        if !self.group_by.is_empty() {
            return;
        }
        let layout = &self.derivation.layout;
        match layout.get("photo").or(layout.get("file")) {
            Some(column) => self.group_by.push(column.name.clone()),
            None => {
                let error = Error::new("the photos have no `file` to group them by");
                plan.problem(at!(), error.help("set `group_by`"));
            }
        }
    }

    /// Refuses each feature that is tied to a target by a formula, of this node or of an earlier one.
    fn check_formulas_for_leaks(&self, plan: &mut Plan) {
        let earlier = plan.check(Place::port("data"), self.derivation.layout.read_annotation::<Derived>());
        let derived = earlier.flatten().unwrap_or_default().with(self.derivation.sources());
        for (position, feature) in self.features.iter().enumerate() {
            let place = if self.are_features_listed() { at!("features", position) } else { at!() };
            for target in &self.targets {
                plan.check(place.clone(), self.check_independence(feature, target, &derived));
            }
        }
    }

    fn check_independence(&self, feature: &String, target: &String, derived: &Derived) -> Result<()> {
        if feature == target {
            let error = Error::new(format!("`{feature}` is the target, and cannot be a feature too"));
            return Err(error.help("take it out of `features`"));
        }
        if self.allowed.contains(feature) {
            return Ok(());
        }
        let message = if derived.depends(feature, target) {
            format!("`{feature}` is computed from the target `{target}`, and gives it away")
        } else if !self.are_features_listed() && derived.depends(target, feature) {
            format!("the target `{target}` is computed from `{feature}`, which may give it away")
        } else {
            return Ok(());
        };
        Err(Error::new(message).help(self.remedy(std::slice::from_ref(feature))))
    }

    /// Returns the lines that settle some leaks: one that leaves the columns out, and one that allows them.
    pub fn remedy(&self, leaks: &[String]) -> String {
        let leaving_out = if self.are_features_listed() {
            format!(
                "features: {}",
                names::yaml_list(self.features.iter().filter(|name| !leaks.contains(name)))
            )
        } else {
            format!("exclude: {}", names::yaml_list(self.excluded.iter().chain(leaks)))
        };
        let allowing = format!("allow: {}", names::yaml_list(self.allowed.iter().chain(leaks)));
        format!("leave it out with `{leaving_out}`. Only if it is known before the test, write `{allowing}`")
    }

    /// Says whether a listed feature is unknown, or a formula is broken.
    pub fn has_mistakes(&self) -> bool {
        let listed = self.settings.features.as_ref();
        listed.is_some_and(|listed| listed.len() != self.features.len()) || !self.derivation.is_whole()
    }

    /// Says whether the values may yet show a feature that was not listed to be a label or a result.
    pub fn may_change(&self) -> bool {
        let are_all_causes = self.columns(&self.features).iter().all(results::is_cause);
        !self.are_features_listed() && !self.has_photos && !are_all_causes
    }

    /// Returns the dataset's annotation, but for what only the values can tell.
    pub fn dataset_columns(&self) -> DatasetColumns {
        let layout = &self.derivation.layout;
        let (needed, inputs) = self.derivation.needed_for(&self.features);
        let mut derive = self.settings.derive.clone();
        derive.retain(|heading, _| {
            let (name, _) = units::split_heading(heading);
            needed.columns().any(|column| column.name == name)
        });
        let mut measured = layout.columns.clone();
        measured.retain(|column| !self.targets.contains(&column.name) && !self.is_derived(&column.name));
        DatasetColumns {
            targets: self.targets.clone(),
            target_kind: self.target_kind(),
            classes: Vec::new(),
            features: self.features.clone(),
            inputs,
            derive,
            group: layout.free_name("group"),
            grouping: format!("equal {}", names::list(&self.group_by)),
            folds: self.folds.clone(),
            age: vocabulary::test_age(&measured).map(|column| column.name.clone()),
            source: self.source.clone(),
            order: None,
            doubt: None,
            lifted: self.settings.lift.iter().map(|law| law.name().into()).collect(),
        }
    }

    fn target_kind(&self) -> Option<TargetKind> {
        let targets = dataset::columns(&self.derivation.layout, &self.targets);
        match targets.len() {
            0 => None,
            1 if self.class.is_some() => Some(TargetKind::Class),
            _ => Some(TargetKind::of(&targets)),
        }
    }
}

/// A model is given the measured columns, so a derived one may not hide one of those.
fn check_derived_names(settings: &Dataset, measured: &Layout, plan: &mut Plan) {
    for heading in settings.derive.keys() {
        let (name, _) = units::split_heading(heading);
        if measured.names().any(|known| known == name) {
            let error = Error::new(format!("the table already has a column `{name}`"));
            plan.problem(at!("derive", heading).key(), error.help("give the derived one another name"));
        }
    }
}

/// Returns the image that is the feature, in a table of photos.
fn photo<'a>(settings: &Dataset, layout: &'a Layout) -> Option<&'a Column> {
    let is_among =
        |names: &[ColumnName], column: &Column| names.iter().any(|name| layout.get(name) == Some(column));
    layout.columns.iter().find(|column| {
        column.kind == ColumnKind::Image
            && !is_among(&settings.target, column)
            && settings.features.as_ref().is_none_or(|listed| is_among(listed, column))
    })
}

/// Says whether a target's values name classes. Photos are often sorted into folders called `0` and `1`, so
/// beside those, only numbers that have a unit are measurements.
fn names_classes(target: &Column, has_photos: bool) -> bool {
    match target.kind {
        ColumnKind::Text => true,
        ColumnKind::Image => false,
        ColumnKind::Number => has_photos && target.shown_unit().is_none(),
        _ => has_photos,
    }
}

fn find_targets(settings: &Dataset, layout: &Layout, has_photos: bool, plan: &mut Plan) -> Vec<String> {
    let is_one_text = match &settings.target[..] {
        [only] => layout.get(only).is_some_and(|column| column.kind == ColumnKind::Text),
        _ => false,
    };
    let contents = if has_photos || is_one_text { Contents::Any } else { Contents::Numbers };
    find_columns(&settings.target, "target", layout, contents, plan)
}

/// What the columns that a setting names must hold.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Numbers,
    Any,
}

/// Returns the columns that a setting names, as the table spells them. Each mistake is noted in the plan.
fn find_columns(
    listed: &[ColumnName],
    setting: &str,
    layout: &Layout,
    contents: Contents,
    plan: &mut Plan,
) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for (position, name) in listed.iter().enumerate() {
        let place = at!(setting, position);
        let column = match contents {
            Contents::Numbers => layout.number(name),
            Contents::Any => layout.column(name),
        };
        if let Some(column) = plan.check(place.clone(), column) {
            if found.contains(&column.name) {
                plan.problem(place, Error::new(format!("`{name}` is listed twice")));
            } else {
                found.push(column.name.clone());
            }
        } else if contents == Contents::Numbers
            && let Some(meant) = names::closest(name, layout.names())
        {
            // Going on with the name that was meant lets the nodes that follow be checked too.
            found.push(meant.into());
        }
    }
    found
}
