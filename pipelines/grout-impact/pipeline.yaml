pozzolan: 1
title: An LSTM, a forest and a wide network over three feature sets (on Yeh's strength tests)
params:                    # `$name` below; change one with --set name=value
  data: data/strength*.csv
  budget: quick            # or `paper`
  optimizer: optimize.random    # or optimize.grid

nodes:
  raw:          { uses: table.read, with: { path: $data } }
  tests:        { uses: table.clean, in: { data: raw } }    # drops exact repeats
  summary:      { uses: table.describe, in: { data: tests } }
  correlations: { uses: table.correlate, in: { data: tests } }

  m3:
    uses: model.dataset
    in: { data: tests }
    with:
      target: strength
      derive:
        water_binder: water / (cement + slag + fly_ash)
        log_age: ln(age)
      features: [water_binder, log_age, cement, slag, fly_ash, superplasticizer, coarse_aggregate, fine_aggregate]
  m2:                      # the smaller sets keep the groups of m3, so all three are tested on the same rows
    uses: model.dataset
    in: { data: m3 }
    with: { target: strength, group_by: group, features: [water_binder, log_age, cement, slag] }
  m1:
    uses: model.dataset
    in: { data: m3 }
    with: { target: strength, group_by: group, features: [water_binder, log_age] }

  lstm_quick: { uses: learn.lstm }
  lstm_paper: { uses: learn.lstm, with: { layers: [150, 150], rate: 0.005, batch: 64, dropout: 0.3 } }
  wide_quick: { uses: learn.wide }
  wide_paper: { uses: learn.wide, with: { layers: [150, 150], rate: 0.007, dropout: 0.25 } }
  trees:      { uses: learn.forest, with: { trees: 400, depth: 40, min_split: 4, min_leaf: 2 } }

  lstm:                    # outliers and scales are found inside each fit
    uses: learn.prepare
    in: { learner: "lstm_$budget" }
    with: &prepared { z_score: 3, iqr: 1.5, screen: strength, scale: min_max }
  forest: { uses: learn.prepare, in: { learner: trees }, with: *prepared }
  wide:   { uses: learn.prepare, in: { learner: "wide_$budget" }, with: *prepared }

  tuned_forest:
    uses: learn.tuned
    in: { learner: trees, optimizer: $optimizer }
    with: { vary: { min_leaf: [1, 8], column_share: [0.3, 1] }, evaluations: 12 }

  scores:
    uses: model.validate
    in: { data: [m1, m2, m3], learner: [lstm, forest, wide] }
    with: { scheme: holdout, test_share: 0.3, stratify: true, random_split: true }
  tuned_scores:
    uses: model.validate
    in: { data: m3, learner: tuned_forest }
    with: { scheme: holdout, test_share: 0.3, stratify: true }

  model: { uses: model.fit, in: { data: m3, learner: lstm } }
  drivers:
    uses: explain.shap
    in: { model: model, data: tests }
    with: { evaluations: 1000000, interactions: true }

  heat_map:    { uses: chart.correlation, in: { data: correlations } }
  parity:      { uses: chart.parity, in: { data: scores.predictions } }
  taylor:      { uses: chart.taylor, in: { data: scores.predictions } }
  violin:      { uses: chart.violin, in: { data: scores.predictions } }
  errors:      { uses: chart.bar, in: { data: scores }, with: { value: [rmse, training_rmse] } }
  importance:  { uses: chart.importance, in: { data: drivers } }
  beeswarm:    { uses: chart.beeswarm, in: { data: drivers } }
  waterfall:   { uses: chart.waterfall, in: { data: drivers } }
  dependence:  { uses: chart.dependence, in: { data: drivers } }
  interaction: { uses: chart.interaction, in: { data: drivers.interactions } }

outputs: [scores, tuned_scores, heat_map, parity, taylor, violin, errors, importance, beeswarm, waterfall,
          dependence, interaction, summary, correlations, model]
