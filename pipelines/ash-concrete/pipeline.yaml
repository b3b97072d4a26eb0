pozzolan: 1
title: A CNN that the multi-verse optimizer designs and trains, on 17 incinerator-ash mixes
params:                    # `$name` below; change one with --set name=value
  data: data/mixes*.csv
  budget: quick            # or `paper`
  optimizer: optimize.mvo

nodes:
  tests: { uses: table.read, with: { path: $data } }
  dataset:
    uses: model.dataset
    in: { data: tests }
    with: { target: strength, features: [water, cement, ash, fine_aggregate, coarse_aggregate] }

  search_quick: { uses: $optimizer, with: { population: 30, generations: 60 } }
  search_paper: { uses: $optimizer, with: { population: 50, generations: 100 } }
  tuner_quick:  { uses: $optimizer, with: { population: 8, generations: 4 } }
  tuner_paper:  { uses: $optimizer, with: { population: 50, generations: 100 } }

  weights: { uses: learn.evolved, in: { optimizer: "search_$budget" }, with: { network: cnn, validation_share: 0.18 } }
  cnn_mvo:                 # the optimizer chooses the network's shape, and then its weights
    uses: learn.tuned
    in: { learner: weights, optimizer: "tuner_$budget" }
    with: { vary: { filters: [1, 4], kernel: [2, 3], layers: { choice: [[2], [4], [8]] } } }
  cnn: { uses: learn.cnn, with: { validation_share: 0.18 } }

  scores: { uses: model.validate, in: { data: dataset, learner: [learn.linear, cnn, cnn_mvo] } }
  model:  { uses: model.fit, in: { data: dataset, learner: cnn_mvo } }
  plain:  { uses: model.fit, in: { data: dataset, learner: cnn } }

  sensitivities: { uses: explain.relative_sensitivity, in: { model: model } }
  formulas:      { uses: explain.closed_form, in: { model: model }, with: { terms: 2 } }

  training:    { uses: chart.line, in: { data: plain.history }, with: { x_label: epoch, log_y: true } }
  convergence: { uses: chart.line, in: { data: model.history }, with: { x_label: generation } }
  parity:      { uses: chart.parity, in: { data: scores.predictions } }
  errors:      { uses: chart.histogram, in: { data: scores.predictions } }
  sensitivity: { uses: chart.sensitivity, in: { data: sensitivities } }

outputs: [scores, training, convergence, parity, errors, sensitivity, sensitivities, formulas, model]
