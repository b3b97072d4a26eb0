pozzolan: 1
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  dataset:
    uses: model.dataset
    in: { data: tests }
    with: { target: strength, derive: { water_cement: water / cement } }
  scores: { uses: model.validate, in: { data: dataset, learner: learn.linear } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
outputs: [dataset, scores, model]
