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

  dataset:
    uses: model.dataset
    in: { data: tests }
    with:
      target: strength
      derive:
        water_binder: water / (cement + slag + fly_ash)
        log_age: ln(age)
      features: [water_binder, log_age, cement, slag, fly_ash, superplasticizer, coarse_aggregate, fine_aggregate]

  lstm_quick: { uses: learn.lstm }
  lstm_paper: { uses: learn.lstm, with: { layers: [150, 150], rate: 0.005, batch: 64, dropout: 0.3 } }
  wide_quick: { uses: learn.wide }
  wide_paper: { uses: learn.wide, with: { layers: [150, 150], rate: 0.007, dropout: 0.25 } }
  forest:     { uses: learn.forest, with: { trees: 400, depth: 40, min_split: 4, min_leaf: 2 } }

  sets:                    # each learner on each feature set; outliers and scales are found inside each fit
    uses: learn.prepare
    in: { learner: ["lstm_$budget", forest, "wide_$budget"] }
    with: { z_score: 3, iqr: 1.5, screen: strength, scale: min_max }
    matrix:
      features:
        - [water_binder, log_age]
        - [water_binder, log_age, cement, slag]
        - [water_binder, log_age, cement, slag, fly_ash, superplasticizer, coarse_aggregate, fine_aggregate]

  tuned_forest:
    uses: learn.tuned
    in: { learner: forest, optimizer: $optimizer }
    with: { vary: { min_leaf: [1, 8], column_share: [0.3, 1] }, evaluations: 12 }

  scores:
    uses: model.validate
    in: { data: dataset, learner: sets }
    with: { scheme: holdout, test_share: 0.3, random_split: true }
  tuned_scores: { uses: model.validate, in: { data: dataset, learner: tuned_forest }, with: { scheme: holdout, test_share: 0.3 } }

  model:    { uses: model.fit, in: { data: dataset, learner: "lstm_$budget" } }
  drivers:  { uses: explain.shap, in: { model: model, data: tests }, with: { evaluations: 1000000 } }
  parity:   { uses: chart.parity, in: { data: scores.predictions } }
  beeswarm: { uses: chart.beeswarm, in: { data: drivers } }

outputs: [scores, tuned_scores, parity, beeswarm, summary, correlations, model]
