pozzolan: 1
title: The strongest mix for its cost and carbon
params:                    # `$name` below; change one with --set name=value
  data: data/strength*.csv
  learner: auto
  optimizer: nsga2

nodes:
  tests:     { uses: table.read, with: { path: $data } }
  materials: { uses: table.read, with: { path: data/materials.csv } }

  dataset:
    uses: model.dataset
    in: { data: tests }
    with:
      target: strength
      derive:              # travels inside every model fitted on this dataset
        binder: cement + slag + fly_ash
        water_binder: water / binder
        water_cement: water / cement
        log_age: ln(age)
      features: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate,
                 log_age, water_binder, water_cement, binder]

  auto:   { uses: learn.auto }
  linear: { uses: learn.linear }
  forest: { uses: learn.forest, with: { trees: 400 } }
  svr:    { uses: learn.svr, with: { c: 10, gamma: 0.1, epsilon: 0.1 } }
  boosting:
    uses: learn.boosting
    with: { trees: 800, rate: 0.04, depth: 4, row_share: 0.8, column_share: 0.6 }

  scores:                  # the learner in use comes first
    uses: model.validate
    in: { data: dataset, learner: [$learner, linear, forest, svr, boosting] }
  strength:  { uses: model.fit, in: { data: dataset, learner: $learner } }
  inventory: { uses: mix.inventory, in: { materials: materials } }    # a model: cost, co2, volume
  drivers:   { uses: explain.shap, in: { model: strength, data: tests }, with: { evaluations: 500000 } }

  nsga2: { uses: optimize.nsga2, with: { population: 100, generations: 200 } }
  front:
    uses: design.search
    in: { models: [strength, inventory], optimizer: $optimizer }
    with:
      vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
      fix: { age: 28 }
      maximize: [strength]
      minimize: [cost, co2]
      subject_to:          # a mix also makes a cubic metre, and has amounts that can be weighed
        - 0.3 <= water / (cement + slag + fly_ash) <= 0.7

  parity:   { uses: chart.parity, in: { data: scores.predictions } }
  beeswarm: { uses: chart.beeswarm, in: { data: drivers } }
  pareto:   { uses: chart.pareto, in: { data: front, tested: front.tested } }

outputs: [scores, parity, beeswarm, front, pareto, strength]
