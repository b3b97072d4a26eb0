//! What a search finds, and how it fails.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::pareto::{hypervolume, non_dominated};
use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::json;

use super::*;
use crate::problem::Problem;
use crate::scope::Source;

/// Takes ever smaller random steps from the best point so far, by the first objective alone.
struct Climber {
    best: (f64, f64, Vec<f64>),
    step: f64,
    random: Random,
    /// Changes each batch before it is handed out.
    fault: fn(Matrix) -> Matrix,
}

impl Search for Climber {
    fn outline(&self) -> Outline {
        Outline { batches: 31, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        self.step *= 0.8;
        let Self { best: (.., point), step, random, .. } = self;
        let near = |_, i: usize| (point[i] + *step * random.random_range(-1.0..1.0)).clamp(0.0, 1.0);
        Ok((*step > 1e-3).then_some(Matrix::from_fn(30, point.len(), near)).map(self.fault))
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        assert_eq!(batch.objectives.columns(), 1);
        for (row, (&violation, &value)) in batch.violations.iter().zip(batch.objectives.values()).enumerate()
        {
            assert!(violation.is_finite() && value.is_finite());
            if (violation, value) < (self.best.0, self.best.1) {
                self.best = (violation, value, batch.points.row(row).to_vec());
            }
        }
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        bail!("a search does not take the optimizer's word for this")
    }
}

fn search_with(json: Value, models: &[Fake], fault: fn(Matrix) -> Matrix) -> Result<[Table; 2]> {
    let source = |(model, label): (&Fake, &str)| Source {
        label: label.into(),
        signature: Some(model.signature.clone()),
    };
    let settings = settings(json);
    let problem =
        Problem::new(&settings.brief, &models.iter().zip(["a", "b"]).map(source).collect::<Vec<_>>(), None)?;
    let start = |space: Space, seed| {
        let point = space.start.iter_rows().next().map_or(vec![0.5; space.dimensions], <[f64]>::to_vec);
        Ok(Climber { best: (f64::INFINITY, 0.0, point), step: 1.0, random: random::seeded(seed), fault })
    };
    settings
        .solve(&problem, models, &start, &Task::new(Host::NONE, 0))
        .map(|[front, history, ..]| [front, history])
}

fn search(json: Value, models: &[Fake]) -> Result<[Table; 2]> {
    search_with(json, models, |points| points)
}

/// The search for the strongest mix, with some settings changed.
fn mix(changes: Value) -> Value {
    let mut json = json!({ "vary": ["cement", "water"], "fix": { "age": 28 }, "maximize": "strength" });
    json.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json
}

fn refusal(changes: Value) -> String {
    search(mix(changes), &[Fake::strength(), Fake::cost()]).unwrap_err().to_string()
}

#[test]
fn the_front_is_feasible_unbeaten_sorted_and_inside_the_data() {
    let models = [Fake::strength(), Fake::cost()];
    let json = mix(json!({ "minimize": "cost", "subject_to": "water / cement >= 0.48", "designs": 40 }));
    let [front, history] = search(json, &models).unwrap();
    let headings: Vec<String> = front.layout().columns.iter().map(Column::heading).collect();
    assert_eq!(
        headings.join(","),
        "cement [kg/m3],water [kg/m3],age [d],strength [MPa],strength_lower [MPa],cost [USD/m3],distance"
    );
    assert_eq!(front.layout().annotation::<Front>(Front::KEY).unwrap().variables, ["cement", "water"]);
    assert_eq!(models[0].assessments.get(), 2, "once for the front, and once for the tested mixes");

    let rows = Matrix::from_table(&front).unwrap();
    assert!(rows.iter_rows().all(|row| row[1] / row[0] >= 0.48 && row[6] <= 1.0));
    assert!(rows.column(3).is_sorted());
    let objectives = Matrix::from_fn(rows.rows(), 2, |row, i| [-rows.row(row)[3], rows.row(row)[5]][i]);
    let objectives: Vec<&[f64]> = objectives.iter_rows().collect();
    assert_eq!((rows.rows(), non_dominated(&objectives).len()), (40, 40));

    let last = |name| history.numbers(name).unwrap().pop().unwrap();
    assert_eq!(history.numbers("evaluations").unwrap()[..2], [3.0, 33.0]);
    assert_eq!(last("best_strength"), rows.row(39)[3]);
    let volume = hypervolume(&objectives, &[-last("reference_strength"), last("reference_cost")]);
    assert!((last("hypervolume") / volume - 1.0).abs() < 1e-12);
}

#[test]
fn only_extrapolation_leaves_the_data() {
    let best = |extrapolate| {
        let json =
            mix(json!({ "vary": { "cement": [null, 500], "water": null }, "extrapolate": extrapolate }));
        let [front, _] = search(json, &[Fake::strength()]).unwrap();
        ["cement", "distance"].map(|name| front.numbers(name).unwrap()[0])
    };
    let ([cement, distance], [far_cement, far]) = (best(false), best(true));
    assert!(cement <= 400.0 && (0.65..=0.75).contains(&distance));
    assert!(far_cement == 500.0 && far > 3.0);
}

#[test]
fn a_constraint_may_name_an_extra_or_compare_with_zero() {
    let json =
        mix(json!({ "maximize": [], "minimize": "cement", "subject_to": "a.strength_lower - 35 >= 0" }));
    let [front, _] = search(json, &[Fake::strength()]).unwrap();
    assert!((35.0..35.2).contains(&front.numbers("strength_lower").unwrap()[0]));
}

#[test]
fn a_sweep_traces_a_hollow_front_of_unlike_scales() {
    let model = Fake::new(signature(&["x", "y"], &["f"], &[]), |x| vec![1000.0 * (1.0 - x[0] * x[0] + x[1])]);
    let json = json!({ "vary": { "x": [0, 1], "y": [0, 1] }, "minimize": ["x", "f"] });
    let [front, _] = search(json, &[model]).unwrap();
    assert_eq!(front.layout().names().collect::<Vec<_>>(), ["x", "y", "f"]);
    let rows = Matrix::from_table(&front.select(["x", "f"]).unwrap()).unwrap();
    // The true front has 1000 / 3.
    assert!(hypervolume(&rows.iter_rows().collect::<Vec<_>>(), &[1.0, 1000.0]) > 320.0);
}

#[test]
fn whole_numbers_choices_and_an_equation_give_the_exact_optimum() {
    let model = Fake::new(signature(&["n", "c", "x", "y"], &["f"], &[]), |v| {
        vec![(v[0] - 3.3).powi(2) + (v[1] - 20.0).abs() + v[2] * v[2] + 2.0 * v[3] * v[3]]
    });
    let json = json!({
        "vary": { "n": { "integer": [1, 9] }, "c": { "choice": [8, 16, 32] }, "x": [0, 9], "y": [0, 9], "kind": { "choice": ["I", "II"] } },
        "minimize": "f", "subject_to": ["x + y == 3", "kind == 'II'"],
    });
    let [front, _] = search(json, &[model]).unwrap();
    let [n, c, x, y] = ["n", "c", "x", "y"].map(|name| front.numbers(name).unwrap()[0]);
    assert!((n, c) == (3.0, 16.0) && (x + y - 3.0).abs() < 1e-9 && (x - 2.0).abs() < 0.01, "{n} {c} {x} {y}");
    assert_eq!(front.texts("kind").unwrap(), [Some("II".into())]);
}

#[test]
fn weights_give_the_one_design_where_the_slopes_balance() {
    let model = Fake::new(signature(&["x"], &["f"], &[]), |x| vec![500.0 * (1.0 - x[0]).powi(2)]);
    let json = json!({ "vary": { "x": [0, 1] }, "minimize": ["x", "f"], "weights": { "x": 1, "f": 2 } });
    let found = search(json, &[model]).unwrap()[0].numbers("x").unwrap();
    assert!(found.len() == 1 && (found[0] - 0.75).abs() < 0.02, "{found:?}");
}

#[test]
fn each_case_has_its_own_results_and_a_model_that_they_do_not_touch_has_one() {
    let grown = Fake::new(signature(&["Cement [t/m3]", "age"], &["strength"], &[]), |x| vec![x[0] * x[1]]);
    let json = json!({
        "vary": { "cement": [0, 1] }, "cases": { "early": { "age": 10 }, "late": { "age": 100 } },
        "minimize": "late.cost", "subject_to": ["early.strength >= 4", "late.a.strength >= 30"],
    });
    let [front, _] = search(json, &[grown, Fake::cost()]).unwrap();
    assert_eq!(
        front.layout().names().collect::<Vec<_>>(),
        ["Cement", "early.strength", "late.strength", "cost"]
    );
    assert!((40.0..40.1).contains(&front.numbers("late.strength").unwrap()[0]));
}

#[test]
fn a_pick_is_the_knee_the_weighted_choice_or_the_cheapest_that_will_do() {
    let front =
        Front { maximize: vec!["strength".into()], minimize: vec!["cost".into()], ..Front::default() };
    let designs = Table::new(4)
        .with("strength", vec![20.0, 45.0, 52.0, 60.0])
        .with("cost", vec![50.0, 55.0, 70.0, 90.0]);
    let pick = |json: Value| {
        let task = Task::new(Host::NONE, 0).with("data", designs.clone().annotated(Front::KEY, &front));
        let chosen = serde_json::from_value::<crate::pick::Pick>(json)?.run(&task)?.remove(0);
        Ok::<_, Error>(<Table as pozzolan_sdk::FromValue>::from_value(chosen)?.numbers("strength")?[0])
    };
    assert_eq!((pick(json!({})).unwrap(), pick(json!({ "weights": [9, 1] })).unwrap()), (45.0, 60.0));
    assert_eq!(pick(json!({ "minimize": "cost", "subject_to": "strength >= 50" })).unwrap(), 52.0);
    assert!(pick(json!({ "subject_to": "strength >= 70" })).unwrap_err().to_string().contains("by 10"));
}

#[test]
fn an_undefined_output_rules_a_design_out() {
    let models = || [(); 2].map(|()| Fake::new(signature(&["x"], &["root"], &[]), |x| vec![x[0].sqrt()]));
    let [front, _] = search(json!({ "vary": { "x": [-1, 1] }, "minimize": "x" }), &models()).unwrap();
    assert!((0.0..0.1).contains(&front.numbers("b.root").unwrap()[0]));
    let error = search(json!({ "vary": { "x": [-2, -1] }, "minimize": "a.root" }), &models()).unwrap_err();
    assert!(error.to_string().contains("`a.root` is undefined"), "{error}");
}

#[test]
fn failures_say_what_and_by_how_much() {
    for (changes, expected) in [
        (
            json!({ "fix": { "age": 365 } }),
            "`age` at 365 is outside the data, which has 7 to 56 d (set `extrapolate",
        ),
        (
            json!({ "vary": { "cement": [500, 600], "water": null } }),
            "`cement` lies outside the data, which has 200 to 400",
        ),
        (json!({ "vary": ["cement", "water", "z"], "subject_to": "z > 0" }), "`z` has no range"),
        (json!({ "subject_to": ["cost <= 10", "water > 0"] }), "the closest misses `cost <= 10` by 4 ("),
        (json!({ "subject_to": "cement + water == 700" }), "misses `cement + water == 700` by 100"),
        (
            json!({ "cases": { "a": { "age": 7 }, "b": { "age": 90 } }, "maximize": "a.strength" }),
            "`age` at 90 is outside",
        ),
        (
            json!({ "cases": { "early": { "age": 7 }, "late": {} } }),
            "write one of `early.strength`, `late.strength`",
        ),
        (json!({ "weights": { "strenght": 1 } }), "did you mean `strength`?"),
        (json!({ "vary": { "cement": [390, 400], "water": [140, 150] } }), "0.9167 beyond `reach`"),
    ] {
        let message = refusal(changes);
        assert!(message.contains(expected) && message.lines().count() == 1, "{message}");
    }
}

#[test]
fn an_optimizer_is_not_trusted() {
    let refusal = |fault| search_with(mix(json!({})), &[Fake::strength()], fault).unwrap_err().to_string();
    assert!(refusal(|_| Matrix::new(1, 1, vec![0.5])).contains("1 coordinates, not 2"));
    assert!(refusal(|_| Matrix::new(1, 2, vec![0.5, f64::NAN])).contains("coordinate NaN"));
    assert!(refusal(|_| Matrix::new(1, 2, vec![0.5, 1.5])).contains("coordinate 1.5"));
    assert!(refusal(|points| points.take(&[])).contains("empty batch"));
}
