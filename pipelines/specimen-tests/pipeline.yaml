pozzolan: 1
title: Cube strengths by mix and age (the shipped cubes are simulated)
params:                    # `$name` below; change one with --set name=value
  data: data/cubes/{mix}/{age}d/{specimen}.txt
  load: Force
  deflection: Stroke
  preamble: { width: Width, length: Length, height: Height, mass: Mass }    # our name: the file's
  corrections: data/corrections.csv
  mixes: data/mixes.csv
  learner: learn.linear

nodes:
  logs:        { uses: table.read, with: { path: $data, preamble: $preamble } }
  corrections: { uses: table.read, with: { path: $corrections } }
  mixes:       { uses: table.read, with: { path: $mixes } }

  peaks:     { uses: curve.metrics, in: { data: logs }, with: { load: $load, deflection: $deflection } }
  corrected: { uses: table.correct, in: { data: peaks, corrections: corrections }, with: { on: specimen } }

  measured:
    uses: table.select
    in: { data: corrected }
    with:
      columns: [mix, age, specimen, width, length, height, mass, peak_load, past_peak, note]
      units: { age: d }    # what a path gives has no unit

  stresses:
    uses: curve.stress
    in: { data: measured }
    with: { test: compression, width: width, depth: length, name: strength }

  strengths:               # the means; `strengths.specimens` has each cube with its flag
    uses: curve.screen
    in: { data: stresses }
    with: { value: strength, by: [mix, age], width: width, depth: length, height: height, mass: mass }

  joined: { uses: table.join, in: { data: strengths, other: mixes }, with: { on: mix, how: inner } }
  dataset:
    uses: model.dataset
    in: { data: joined }
    with:
      target: strength
      group_by: mix
      derive:
        binder_water: (cement + fly_ash) / water
        ash_share: fly_ash / (cement + fly_ash)
        log_age: ln(age)
      features: [binder_water, ash_share, log_age]

  scores: { uses: model.validate, in: { data: dataset, learner: $learner } }
  model:  { uses: model.fit, in: { data: dataset, learner: $learner } }
  parity: { uses: chart.parity, in: { data: scores.predictions } }
  growth: { uses: chart.line, in: { data: strengths }, with: { x: age, y: strength, series: mix, markers: true } }

outputs: [strengths, scores, growth, parity, model]
