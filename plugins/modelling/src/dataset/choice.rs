//! The roles of a table's columns, as far as the settings and the columns' names and units tell them.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names, units};

use super::{Dataset, labels, leaks, results};
use pozzolan_contracts::dataset::DatasetColumns;

pub struct Choice<'a> {
    settings: &'a Dataset,
    pub derivation: Derivation,
    pub targets: Vec<String>,
    pub features: Vec<String>,
    pub group_by: Vec<String>,
    pub excluded: Vec<String>,
    /// The columns under `allow`.
    pub allowed: Vec<String>,
    /// The columns under `keep_unusual`.
    pub trusted: Vec<String>,
    pub folds: Option<String>,
    /// The columns that are no features because they only label the rows.
    pub labels: Vec<String>,
    /// Those that are none because they are other results of the tests.
    pub other_results: Vec<String>,
    /// The column that names the paper, the lab or the plant, where the groups are those.
    pub source: Option<String>,
    pub has_photos: bool,
    /// The target, if it is the class of a photo. It becomes text, whatever it holds.
    pub class: Option<String>,
}

/// The columns that a setting names, by their names in the table. Each mistake is noted in the plan.
fn find(
    listed: &[ColumnName],
    setting: &str,
    layout: &Layout,
    numeric: bool,
    plan: &mut Plan,
) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for (position, name) in listed.iter().enumerate() {
        let place = at!(setting, position);
        let column = if numeric { layout.number(name) } else { layout.column(name) };
        match plan.check(place.clone(), column) {
            Some(column) if found.contains(&column.name) => {
                plan.problem(place, Error::new(format!("`{name}` is listed twice")));
            }
            Some(column) => found.push(column.name.clone()),
            // Going on with the name that was meant lets the nodes that follow be checked too.
            None if numeric => found.extend(names::closest(name, layout.names()).map(String::from)),
            None => {}
        }
    }
    found
}

impl<'a> Choice<'a> {
    /// Notes each mistake in the plan. There is none where the columns or the targets are not known.
    pub fn new(settings: &'a Dataset, plan: &mut Plan) -> Option<Self> {
        let measured = plan.layout("data");
        let derivation = Derivation::plan_features(&settings.derive, measured.as_ref(), at!("derive"), plan)?;
        let measured = measured?;
        for heading in settings.derive.keys() {
            let name = units::split_heading(heading).0;
            if measured.names().any(|known| known == name) {
                let error = Error::new(format!("the table already has a column `{name}`"));
                plan.problem(at!("derive", heading).key(), error.help("give the derived one another name"));
            }
        }
        let layout = derivation.layout.clone();
        let photo = photo(settings, &layout);
        let mut choice = Self {
            settings,
            targets: find(&settings.target, "target", &layout, photo.is_none(), plan),
            group_by: find(&settings.group_by, "group_by", &layout, false, plan),
            excluded: find(&settings.exclude, "exclude", &layout, false, plan),
            allowed: find(&settings.allow, "allow", &layout, false, plan),
            trusted: find(&settings.keep_unusual, "keep_unusual", &layout, false, plan),
            folds: find(settings.folds.as_slice(), "folds", &layout, false, plan).pop(),
            features: Vec::new(),
            labels: Vec::new(),
            other_results: Vec::new(),
            source: None,
            has_photos: photo.is_some(),
            class: None,
            derivation,
        };
        match (&settings.features, photo) {
            (Some(listed), _) => choice.features = find(listed, "features", &layout, false, plan),
            (None, Some(photo)) => choice.features.push(photo.name.clone()),
            (None, None) => choice.take_other_columns(),
        }
        if settings.features.as_ref().map_or(choice.features.is_empty(), |listed| listed.is_empty()) {
            let error = Error::new("there is no column to learn from");
            plan.problem(at!("features"), error.help("list some under `features`"));
        }
        choice.check_dependence(plan);
        if choice.has_photos {
            choice.adapt_to_photos(plan);
        }
        (choice.targets.len() == settings.target.len()).then_some(choice)
    }

    pub fn are_listed(&self) -> bool {
        self.settings.features.is_some()
    }

    pub fn columns(&self, names: &[String]) -> Vec<Column> {
        names.iter().filter_map(|name| self.derivation.layout.get(name)).cloned().collect()
    }

    /// Sorts the columns that no setting gives another role into features, labels and other results.
    fn take_other_columns(&mut self) {
        let targets = self.columns(&self.targets);
        let is_mix = vocabulary::is_of_mixes(&self.derivation.layout.columns, &targets);
        for column in &self.derivation.layout.columns {
            let name = &column.name;
            if self.targets.contains(name)
                || self.excluded.contains(name)
                || self.folds.as_ref() == Some(name)
            {
                continue;
            }
            let is_grouping_label = self.group_by.contains(name) && column.kind != ColumnKind::Number;
            // A function of the target is refused once its values have shown it to be one.
            let is_other_result = results::is_named_as_result(column, &targets, is_mix)
                && (column.kind != ColumnKind::Number || !vocabulary::names_a_function(name));
            if self.allowed.contains(name) {
                self.features.push(name.clone());
            } else if labels::is_label(column) || is_grouping_label {
                self.labels.push(name.clone());
            } else if is_other_result {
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

    fn adapt_to_photos(&mut self, plan: &mut Plan) {
        let layout = &self.derivation.layout;
        if self.settings.target.len() > 1 {
            plan.problem(at!("target"), Error::new("photos take one target"));
        }
        if self.group_by.is_empty() {
            match layout.get("photo").or(layout.get("file")) {
                Some(column) => self.group_by.push(column.name.clone()),
                None => plan.problem(
                    at!(),
                    Error::new("the photos have no `file` to group them by").help("set `group_by`"),
                ),
            }
        }
        let is_class =
            |name: &&String| layout.get(name).is_some_and(|column| column.kind != ColumnKind::Image);
        self.class = self.targets.first().filter(is_class).cloned();
    }

    /// Refuses features that a formula computes from a target, and those taken unasked that a target is computed from.
    fn check_dependence(&self, plan: &mut Plan) {
        let earlier: Derived = self.derivation.layout.annotation(Derived::KEY).unwrap_or_default();
        let derived = earlier.with(self.derivation.sources());
        for (position, feature) in self.features.iter().enumerate() {
            let place: Place = if self.are_listed() { at!("features", position) } else { at!() };
            for target in &self.targets {
                let message = if feature == target {
                    let error = Error::new(format!("`{feature}` is the target, and cannot be a feature too"));
                    plan.problem(place.clone(), error.help("take it out of `features`"));
                    continue;
                } else if self.allowed.contains(feature) {
                    continue;
                } else if derived.depends(feature, target) {
                    format!("`{feature}` is computed from the target `{target}`, and gives it away")
                } else if !self.are_listed() && derived.depends(target, feature) {
                    format!("the target `{target}` is computed from `{feature}`, which may give it away")
                } else {
                    continue;
                };
                plan.problem(
                    place.clone(),
                    Error::new(message).help(self.remedy(std::slice::from_ref(feature))),
                );
            }
        }
    }

    /// The lines that settle a leak: one that leaves the columns out, and one that allows them.
    pub fn remedy(&self, leaks: &[String]) -> String {
        let list = |names: &mut dyn Iterator<Item = &String>| {
            Vec::from_iter(names.map(|name| names::in_yaml(name))).join(", ")
        };
        let without = if self.are_listed() {
            format!("features: [{}]", list(&mut self.features.iter().filter(|name| !leaks.contains(name))))
        } else {
            format!("exclude: [{}]", list(&mut self.excluded.iter().chain(leaks)))
        };
        let allowed = list(&mut self.allowed.iter().chain(leaks));
        format!(
            "leave it out with `{without}`. Only if it is known before the test, write `allow: [{allowed}]`"
        )
    }

    /// The measured columns that the targets and the features come from.
    pub fn measured_columns(&self) -> Vec<String> {
        let mut names = self.derivation.needed_for(&self.targets).1;
        for input in self.derivation.needed_for(&self.features).1 {
            if !names.contains(&input) {
                names.push(input);
            }
        }
        names
    }

    /// Whether a listed feature is unknown, or a formula is broken.
    pub fn has_mistakes(&self) -> bool {
        let lacks_some =
            self.settings.features.as_ref().is_some_and(|listed| listed.len() != self.features.len());
        lacks_some || !self.derivation.is_whole()
    }

    /// Whether the values may yet show a feature that was not listed to be a label or a result.
    pub fn may_change(&self) -> bool {
        !self.are_listed() && !self.has_photos && !self.columns(&self.features).iter().all(leaks::is_cause)
    }

    pub fn roles(&self) -> DatasetColumns {
        let layout = &self.derivation.layout;
        let (needed, inputs) = self.derivation.needed_for(&self.features);
        let mut derive = self.settings.derive.clone();
        derive.retain(|heading, _| {
            needed.columns().any(|column| column.name == units::split_heading(heading).0)
        });
        let mut measured = layout.columns.clone();
        measured.retain(|column| {
            !self.targets.contains(&column.name) && self.derivation.columns().all(|derived| derived != column)
        });
        DatasetColumns {
            target_kind: None,
            targets: self.targets.clone(),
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
        }
    }
}

/// The image that is the feature, in a table of photos.
fn photo<'a>(settings: &Dataset, layout: &'a Layout) -> Option<&'a Column> {
    let is_among =
        |names: &[ColumnName], column: &Column| names.iter().any(|name| layout.get(name) == Some(column));
    layout.columns.iter().find(|column| {
        column.kind == ColumnKind::Image
            && !is_among(&settings.target, column)
            && settings.features.as_ref().is_none_or(|listed| is_among(listed, column))
    })
}
