//! Tests `report.html`, which each run writes: the order of its sections, its account of the methods, its
//! size, and that text from the user's files can never become markup.

use crate::lab::Lab;

#[test]
fn the_report_leads_with_the_answer_and_describes_what_really_ran() {
    let lab = Lab::quick_mix_design();
    lab.run("--set learner=forest --set optimizer=optimize.alo").succeeds();
    let report = lab.read("results/report.html");
    // The answer comes first, then how far to trust it, the figures, the tables, the methods, the pipeline's
    // graph, and last the hashes of the files.
    let marks = [
        "designs, with a predicted",
        "id=\"trust\"",
        "baseline_",
        "<img",
        "id=\"tables\"",
        "id=\"methods\"",
        "class=\"graph\"",
        "BLAKE3",
    ];
    assert!(marks.map(|mark| report.find(mark).expect(mark)).is_sorted());

    // The methods describe the learner and the optimizer that were set, and not the study's default NSGA-II.
    let record = lab.json("results/run.json");
    let methods = record["methods"].as_str().unwrap();
    for phrase in [
        "`forest` is a random forest of 10 trees [",
        "`strength` was fitted with `forest` on all 1030 rows",
        "5 folds of 1030 rows",
    ] {
        assert!(methods.contains(phrase), "{methods}");
    }
    assert!(!methods.contains("NSGA"), "{methods}");
    assert!(!methods.contains('{'), "{methods}");

    // The number in brackets after a method counts the citations from 1.
    let (_, after_optimizer) = methods.split_once("the ant lion optimizer [").unwrap();
    let number: usize = after_optimizer.split(']').next().unwrap().parse().unwrap();
    let citation = &record["citations"][number - 1];
    assert!(citation.as_str().unwrap().starts_with("Mirjalili (2015)"));

    // The report links to each format of a figure.
    for file in ["parity.svg", "parity.png", "parity.pdf", "parity.data.csv"] {
        assert!(lab.path("results").join(file).exists(), "{file}");
        assert!(report.contains(file), "{file}");
    }
}

#[test]
fn names_from_the_data_stay_text_in_the_report_the_figures_and_csv() {
    let lab = Lab::with(
        "title: <b>x</b>
nodes:
  data: { uses: table.read, with: { path: a.csv } }
  clean: { uses: table.clean, in: { data: data } }
  dataset: { uses: model.dataset, in: { data: clean }, with: { target: a&b } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
  shap: { uses: explain.shap, in: { model: model, data: data } }
  bars: { uses: chart.bar, in: { data: data }, with: { value: a&b } }
  ranks: { uses: chart.importance, in: { data: shap } }
outputs: [data, bars, ranks]",
    );
    lab.write("a.csv", "<script>,a&b\n=cmd(),1\n</td>,2\n</td>,2\n");
    lab.run("").succeeds();
    for file in ["report.html", "bars.svg", "ranks.svg"] {
        let text = lab.read(&format!("results/{file}"));
        assert!(text.contains("a&amp;b"), "{file}");
        assert!(text.contains("&lt;script&gt;") || text.contains("&lt;/td&gt;"), "{file}");
        assert!(!text.contains("<script>"), "{file}");
        assert!(!text.contains("<b>"), "{file}");
        assert!(!text.contains("a&b"), "{file}");
    }
    assert!(lab.read("results/report.html").contains("<code>clean</code> dropped 1 row."));
    // The apostrophe keeps a spreadsheet from running the cell as a formula.
    assert_eq!(lab.sheet("results/data.csv").rows[0][0], "'=cmd()");
}

#[test]
fn tables_and_figures_of_a_hundred_thousand_rows_fit_in_five_megabytes() {
    // The report gets eight long tables and two figures.
    let mut copies = String::new();
    for i in 0..8 {
        let settings = format!("{{ columns: {{ z: x * {i} }} }}");
        copies += &format!("  t{i}: {{ uses: table.derive, in: {{ data: data }}, with: {settings} }}\n");
    }
    let lab = Lab::with(&format!(
        "nodes:
  data: {{ uses: table.read, with: {{ path: a.csv }} }}
  cloud: {{ uses: chart.scatter, in: {{ data: data }}, with: {{ x: x, y: y, color: x }} }}
  curve: {{ uses: chart.line, in: {{ data: data }}, with: {{ x: x, y: y }} }}\n{copies}"
    ));
    let rows: String = (0..100_000_u64)
        .map(|i| format!("{i},{},{}\n", i * i % 9973, "remark ".repeat(i as usize % 50 + 1)))
        .collect();
    lab.write("a.csv", format!("x,y,note\n{rows}"));
    lab.run("").succeeds();
    let report = lab.read("results/report.html");
    assert!(report.len() < 5_000_000, "{}", report.len());
    // Each table says that it shows only some of its rows.
    assert_eq!(report.matches("of 100000 rows. Sorting").count(), 8, "{}", report.len());
}
