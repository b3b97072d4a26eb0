pozzolan: 1
title: Five hybrid models and RA-PSO, with cost and carbon (on Yeh's strength tests)
params:                    # `$name` below; change one with --set name=value
  data: data/strength*.csv
  budget: quick            # or `paper`
  optimizer: optimize.pso  # what tunes; the paper also tries optimize.ga
  learner: boosting_pso    # the model that designs the mixes

nodes:
  tests:     { uses: table.read, with: { path: $data } }
  materials: { uses: table.read, with: { path: data/materials.csv } }
  summary:   { uses: table.describe, in: { data: tests } }
  relations: { uses: table.correlate, in: { data: tests } }

  dataset:
    uses: model.dataset
    in: { data: tests }
    with:
      target: strength
      derive:
        binder: cement + slag + fly_ash
        water_binder: water / binder
        water_cement: water / cement
        log_age: ln(age)
      features: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate,
                 log_age, water_binder, water_cement, binder]

  cnn_lstm_quick: { uses: learn.cnn_lstm, with: { pool: 2, loss: mae } }
  cnn_lstm_paper:
    uses: learn.cnn_lstm
    with: { filters: 128, kernel: 2, pool: 2, layers: [100], loss: mae, epochs: 200, patience: 200 }

  tuner_quick: { uses: $optimizer, with: { population: 6, generations: 3 } }
  tuner_paper: { uses: $optimizer, with: { population: 30, generations: 100 } }
  boosting_pso:
    uses: learn.tuned
    in: { learner: learn.boosting, optimizer: "tuner_$budget" }
    with: { vary: { rate: { log: [0.01, 0.3] }, depth: [2, 6], trees: [100, 800] } }
  svr_pso:
    uses: learn.tuned
    in: { learner: learn.svr, optimizer: "tuner_$budget" }
    with: { vary: { c: { log: [0.3, 30] }, gamma: { log: [0.003, 0.3] }, epsilon: { log: [0.03, 0.3] } } }

  boosting_kmeans: { uses: learn.clustered, in: { learner: learn.boosting }, with: { mode: feature } }
  svr_kmeans:      { uses: learn.clustered, in: { learner: learn.svr }, with: { mode: separate } }
  ra_pso:          { uses: learn.evolved, in: { optimizer: optimize.rapso } }

  scores:
    uses: model.validate
    in:
      data: dataset
      learner: ["cnn_lstm_$budget", boosting_pso, svr_pso, boosting_kmeans, svr_kmeans, ra_pso]
    with: { threshold: 40 }    # MPa: what passes, for precision, recall, F1 and ROC AUC

  strength:  { uses: model.fit, in: { data: dataset, learner: $learner } }
  inventory: { uses: mix.inventory, in: { materials: materials } }    # exact sums: cost, co2, volume
  footprint: { uses: model.predict, in: { model: inventory, data: tests } }

  front:
    uses: design.search
    in: { models: [strength, inventory] }
    with:
      vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
      fix: { age: 28 }
      maximize: [strength]
      minimize: [cost, co2]
      subject_to: [volume == 1]
  choice: { uses: design.pick, in: { data: front }, with: { minimize: cost, subject_to: strength_lower >= 40 } }

  # Estimates by the design codes, and no measurements. Yeh's strengths are those of cylinders.
  flexural:  { uses: mix.convert, in: { data: choice }, with: { from: cylinder, to: flexural } }
  estimates: { uses: mix.convert, in: { data: flexural }, with: { from: cylinder, to: tensile } }

  forest:   { uses: model.fit, in: { data: dataset, learner: learn.forest } }    # for its out-of-bag error
  shuffled: { uses: explain.permutation, in: { model: strength, data: dataset } }
  curves:   { uses: explain.dependence, in: { model: strength } }
  swings:   { uses: explain.one_at_a_time, in: { model: strength }, with: { percentiles: [5, 95] } }
  drivers:  { uses: explain.shap, in: { model: strength, data: tests } }
  prices:   { uses: explain.one_at_a_time, in: { model: inventory, data: choice }, with: { outputs: [cost, co2] } }

  boxes:       { uses: chart.box, in: { data: tests } }
  heat_map:    { uses: chart.correlation, in: { data: relations } }
  parity:      { uses: chart.parity, in: { data: scores.predictions }, with: { fit: power } }
  residuals:   { uses: chart.residuals, in: { data: scores.predictions } }
  densities:   { uses: chart.density, in: { data: scores.predictions } }
  taylor:      { uses: chart.taylor, in: { data: scores.predictions } }
  fit:         { uses: chart.bar, in: { data: scores }, with: { value: [r2, training_r2] } }
  by_fold:     { uses: chart.line, in: { data: scores.folds }, with: { x: fold, y: r2, markers: true } }
  out_of_bag:  { uses: chart.line, in: { data: forest.history }, with: { x_label: trees } }
  tornado:     { uses: chart.tornado, in: { data: swings } }
  permutation: { uses: chart.importance, in: { data: shuffled } }
  dependence:  { uses: chart.partial_dependence, in: { data: curves, individual: curves.individual } }
  beeswarm:    { uses: chart.beeswarm, in: { data: drivers } }
  five_percent: { uses: chart.tornado, in: { data: prices } }
  pareto:      { uses: chart.pareto, in: { data: front, tested: front.tested } }
  recipes:     { uses: chart.parallel, in: { data: front } }

outputs: [choice, estimates, front, scores, boxes, heat_map, parity, residuals, densities, taylor, fit, by_fold, out_of_bag,
          tornado, permutation, dependence, beeswarm, five_percent, pareto, recipes, summary, footprint, strength]
