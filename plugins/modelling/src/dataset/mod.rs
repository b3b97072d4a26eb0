//! `model.dataset`: a table with the roles of its columns.

use pozzolan_annotations::Derived;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names, units};

use crate::leaks;
use crate::roles::Roles;

/// Names the target and the features of a table, and finds the rows that belong together.
///
/// A model fitted on the dataset carries its formulas, so it is given the measured columns (its *inputs*) and
/// works out the *features* itself.
///
/// Rows of one group are never split between training and testing. Without `group_by`, a group is a recipe: the
/// rows that agree on every input but age, to within 2 % of that input's range, or to within the decimals
/// that some rows give and others lack. Age is a column with a unit of
/// time, or with no unit and a name such as `age`. Nor does a recipe include an input that only
/// tells its specimens apart, such as a measured density. No group spans more than 10 % of a range, so a fine sweep
/// does not chain into one.
///
/// Without `features`, the other columns are taken, except dates and those named like identifiers or notes. One
/// that gives the target away, such as a replicate or the peak load, is then refused by name.
///
/// In a table of photos, the feature is the first image, and the target is a class or a mask. A group is then a photo
/// with all its tiles: the rows with one `photo`, if there is such a column, or else with one `file`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// The column to predict, or several.
    #[serde(default)]
    target: OneOrMany<ColumnName>,
    /// The columns to predict it from.
    features: Option<OneOrMany<ColumnName>>,
    /// Columns to leave out, where `features` is not given.
    #[serde(default)]
    exclude: OneOrMany<ColumnName>,
    /// Further columns by their formulas, each of which may use those before it.
    #[serde(default)]
    derive: IndexMap<String, FormulaText>,
    /// Rows that agree on these columns are one group.
    #[serde(default)]
    group_by: OneOrMany<ColumnName>,
    /// A column that gives each row's fold, for `model.validate` to use in place of its own.
    folds: Option<ColumnName>,
}

/// The settings as they apply to one table.
struct Resolved {
    derivation: Derivation,
    roles: Roles,
    group_by: Vec<String>,
    /// The columns that were passed over as features without being asked to.
    passed_over: Vec<String>,
    /// The target, if it is the class of a photo. It becomes text, whatever it holds.
    class: Option<String>,
}

impl Operator for Dataset {
    const NAME: &str = "model.dataset";
    const INPUTS: &[Port] = &[Port::table("data", "The measurements, a row for each test.")];
    const OUTPUTS: &[Port] =
        &[Port::table("dataset", "The table with its derived columns and each row's group.")];
    const EXAMPLE: &str = "\
uses: model.dataset
in: { data: tests }
with:
  target: strength
  derive: { water_cement: water / cement, log_age: ln(age) }
  features: [cement, slag, fly_ash, water_cement, log_age]";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let Resolved { derivation, roles, class, .. } = self.resolve(plan)?;
        Some(vec![
            class
                .into_iter()
                .map(Column::text)
                .fold(derivation.layout, Layout::with)
                .with(Column::number(&roles.group, None))
                .annotated(Layout::DATASET, &roles)
                .into(),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let resolved =
            self.resolve(&mut task.plan()).ok_or_else(|| Error::new("the columns are not known"))?;
        let (Resolved { derivation, mut roles, group_by, passed_over, class }, host) = (resolved, task.host);
        let measured: Table = task.input("data")?;
        let mut data = derivation.apply(&measured)?;
        if let Some(class) = class {
            data = data.clone().with(Column::text(&class), data.texts(&class)?);
        }
        if data.rows() == 0 {
            bail!("the table has no rows");
        }
        derivation.report(&measured, &data, host)?;
        if self.features.is_none() && data.column(&roles.features[0])?.kind != ColumnKind::Image {
            leaks::refuse(&data, &roles).map_err(|error| error.at(at!()))?;
            host.note(format!("the features are {}", names::list(&roles.features)));
        }
        if !passed_over.is_empty() {
            host.note(format!("not taken as features: {}", names::list(&passed_over)));
        }
        for (names, fate) in
            [(&roles.targets, "which no fit or score uses"), (&roles.inputs, "which the learner fills in")]
        {
            for name in names {
                let gaps = data.array(name)?.logical_null_count();
                if gaps > 0 {
                    host.warn(format!(
                        "`{name}` is empty in {} of {}, {fate}",
                        names::count(gaps, "row"),
                        data.rows()
                    ));
                }
            }
        }
        let groups = if group_by.is_empty() {
            let recipe = pozzolan_recipes::recipe_columns(&data.select(&roles.inputs)?)?;
            let others: Vec<&String> = roles.inputs.iter().filter(|input| !recipe.contains(input)).collect();
            let but =
                if others.is_empty() { String::new() } else { format!(" but for {}", names::list(others)) };
            roles.grouping = format!("recipe: equal inputs{but}, to within rounding");
            pozzolan_recipes::by_recipe(&data.select(&recipe)?)?
        } else {
            leaks::with_copies(&data, &group_by, host)?
        };
        if group_by.is_empty() {
            leaks::warn_of_split_mixes(&data, &groups, host)?;
        }
        if !roles.targets.is_empty() {
            let feature = |name: &String| match roles
                .derive
                .iter()
                .find(|(heading, _)| units::split_heading(heading).0 == *name)
            {
                Some((_, formula)) => format!("`{name}` (`{formula}`)"),
                None => format!("`{name}`"),
            };
            let (targets, features) = (
                names::joined(roles.targets.iter().map(|name| format!("`{name}`"))),
                names::joined(roles.features.iter().map(feature)),
            );
            host.method(format!(
                "The dataset {{node}} has {}, with {targets} modelled from {features}.",
                names::count(data.rows(), "row")
            ));
        }
        let groups: Vec<i64> = groups.into_iter().map(|group| i64::from(group) + 1).collect();
        Ok(vec![data.with(roles.group.as_str(), groups).annotated(Layout::DATASET, &roles).into()])
    }
}

impl Dataset {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let measured = plan.layout("data");
        let derivation = Derivation::plan_features(&self.derive, measured.as_ref(), at!("derive"), plan)?;
        let (measured, layout) = (measured?, &derivation.layout);
        for heading in self.derive.keys() {
            let name = units::split_heading(heading).0;
            if measured.names().any(|known| known == name) {
                let error = Error::new(format!("the table already has a column `{name}`"));
                plan.problem(at!("derive", heading).key(), error.help("give the derived one another name"));
            }
        }
        let is_target = |column: &Column| self.target.iter().any(|name| layout.get(name) == Some(column));
        let is_listed = |column: &Column| {
            self.features.iter().all(|own| own.iter().any(|name| layout.get(name) == Some(column)))
        };
        let photo = layout
            .columns
            .iter()
            .find(|own| own.kind == ColumnKind::Image && !is_target(own) && is_listed(own));
        if photo.is_some() && self.target.len() > 1 {
            plan.problem(at!("target"), Error::new("photos take one target"));
        }
        let mut find = |names: &OneOrMany<ColumnName>, setting: &str, numeric: bool| {
            let mut found: Vec<String> = Vec::new();
            for (place, name) in names.placed(at!(setting)) {
                let column = if numeric { layout.number(name) } else { layout.column(name) };
                match plan.check(place.clone(), column) {
                    Some(column) if found.contains(&column.name) => {
                        plan.problem(place, Error::new(format!("`{name}` is listed twice")))
                    }
                    Some(column) => found.push(column.name.clone()),
                    // Going on with the name that was meant lets the nodes that follow be checked too.
                    None => found
                        .extend(names::closest(name, layout.names()).filter(|_| numeric).map(String::from)),
                }
            }
            found
        };
        let (targets, mut group_by) =
            (find(&self.target, "target", photo.is_none()), find(&self.group_by, "group_by", false));
        if photo.is_some() && group_by.is_empty() {
            group_by.extend(layout.get("photo").or(layout.get("file")).map(|own| own.name.clone()));
        }
        let excluded = find(&self.exclude, "exclude", false);
        let folds = find(&OneOrMany(self.folds.iter().cloned().collect()), "folds", false).pop();
        let (features, passed_over) = match &self.features {
            Some(features) => (find(features, "features", false), Vec::new()),
            None if photo.is_some() => (Vec::from_iter(photo.map(|own| own.name.clone())), Vec::new()),
            None => {
                let taken =
                    [&targets, &group_by, &excluded].into_iter().flatten().chain(&folds).collect::<Vec<_>>();
                let others = layout.columns.iter().filter(|column| !taken.contains(&&column.name));
                let (features, passed_over): (Vec<_>, Vec<_>) =
                    others.partition(|column| leaks::may_be_feature(column));
                [features, passed_over]
                    .map(|columns| columns.iter().map(|column| column.name.clone()).collect())
                    .into()
            }
        };
        if self.features.as_ref().map_or(features.is_empty(), |listed| listed.is_empty()) {
            plan.problem(
                at!("features"),
                Error::new("there is no column to learn from").help("list some under `features`"),
            );
        }
        self.check_dependence(&derivation, &targets, &features, plan);

        let (needed, inputs) = derivation.needed_for(&features);
        let is_needed =
            |heading: &str| needed.columns().any(|column| column.name == units::split_heading(heading).0);
        let derive = self
            .derive
            .iter()
            .filter(|(heading, _)| is_needed(heading))
            .map(|(a, b)| (a.clone(), b.clone()))
            .collect();
        // What follows a broken formula, or an unknown feature, must not be blamed for it further on.
        let is_known = derivation.is_whole()
            && self.features.as_ref().is_none_or(|listed| listed.len() == features.len());
        let (inputs, grouping) =
            (if is_known { inputs } else { Vec::new() }, format!("equal {}", names::list(&group_by)));
        let roles =
            Roles { group: layout.free_name("group"), targets, features, inputs, derive, grouping, folds };
        if photo.is_some() && group_by.is_empty() {
            plan.problem(
                at!(),
                Error::new("the photos have no `file` to group them by").help("set `group_by`"),
            );
        }
        let class = photo
            .and(roles.targets.first())
            .filter(|name| layout.get(name).is_some_and(|own| own.kind != ColumnKind::Image))
            .cloned();
        (roles.targets.len() == self.target.len()).then_some(Resolved {
            class,
            derivation,
            roles,
            group_by,
            passed_over,
        })
    }

    /// Refuses features that are computed from a target, and those taken unasked that a target is computed from.
    fn check_dependence(
        &self,
        derivation: &Derivation,
        targets: &[String],
        features: &[String],
        plan: &mut Plan,
    ) {
        let derived = derivation
            .layout
            .annotation::<Derived>(Derived::KEY)
            .unwrap_or_default()
            .with(derivation.sources());
        for (i, feature) in features.iter().enumerate() {
            let place: Place = if self.features.is_some() { at!("features", i) } else { at!() };
            for target in targets {
                let message = match (feature == target, derived.depends(feature, target)) {
                    (true, _) => format!("`{feature}` is the target, and cannot be a feature too"),
                    (_, true) => {
                        format!("`{feature}` is computed from the target `{target}`, and gives it away")
                    }
                    _ if self.features.is_none() && derived.depends(target, feature) => {
                        format!("the target `{target}` is computed from `{feature}`, which may give it away")
                    }
                    _ => continue,
                };
                plan.problem(
                    place.clone(),
                    Error::new(message).help("list the `features` that are known before the test"),
                );
            }
        }
    }
}
