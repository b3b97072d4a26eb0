pozzolan: 1
title: The next mixes to cast, for less carbon at an early and a late strength
params:                    # `$name` below; change one with --set name=value
  data: data/strength*.csv
  pending: data/pending.csv
  learner: learn.concrete
  batch: 5
  early: 15                # MPa at 3 days
  late: 45                 # MPa at 28 days

nodes:
  tests:     { uses: table.read, with: { path: $data } }
  pending:   { uses: table.read, with: { path: $pending } }
  materials: { uses: table.read, with: { path: data/materials.csv } }

  dataset:   { uses: model.dataset, in: { data: tests }, with: { target: strength } }
  scores:    { uses: model.validate, in: { data: dataset, learner: $learner } }
  strength:  { uses: model.fit, in: { data: dataset, learner: $learner } }
  inventory: { uses: mix.inventory, in: { materials: materials } }

  next:
    uses: design.suggest
    in: { models: [strength, inventory], pending: pending }
    with:
      vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
      cases: { early: { age: 3 }, late: { age: 28 } }
      minimize: [co2]
      subject_to:
        - early.strength >= $early
        - late.strength >= $late
        - 0.3 <= water / (cement + slag + fly_ash) <= 0.7
      batch: $batch

  recipes: { uses: chart.parallel, in: { data: next } }
  parity:  { uses: chart.parity, in: { data: scores.predictions } }

outputs: [next, scores, recipes, parity, strength]
