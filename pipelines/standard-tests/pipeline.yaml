pozzolan: 1
title: Modulus, residual strength and fracture energy (the shipped records are simulated)

nodes:
  # The modulus of cylinders, to EN 12390-13.
  cylinders: { uses: table.read, with: { path: "data/cylinders/{specimen}.csv" } }
  moduli:
    uses: curve.modulus
    in: { data: cylinders }
    with: { extension: [gauge 1, gauge 2, gauge 3], lateral: lateral, gauge_length: 150 mm, diameter: 150 mm }
  secants: { uses: chart.record, in: { data: moduli.marked } }

  # The residual strengths of notched beams with fibres, to EN 14651.
  fibre_beams: { uses: table.read, with: { path: "data/fibre-beams/{mix}/{specimen}.csv" } }
  residual:
    uses: curve.residual
    in: { data: fibre_beams }
    with: { standard: en_14651, opening: cmod, width: 150 mm, depth: 125 mm, span: 500 mm }
  openings: { uses: chart.record, in: { data: residual.marked } }
  by_mix:                  # the characteristic values are those of EN 1990, annex D
    uses: table.group
    in: { data: residual }
    with:
      by: mix
      columns:
        beams: count()
        f_l: mean(f_l)
        f_r1: mean(f_r1)
        f_r3: mean(f_r3)
        f_r1k: characteristic(f_r1)
        f_r3k: characteristic(f_r3)
  mean_curves: { uses: curve.mean, in: { data: fibre_beams }, with: { x: cmod, group: mix } }
  bands: { uses: chart.line, in: { data: mean_curves }, with: { x: cmod, y: load, series: mix, error_label: range of the specimens } }

  # The fracture energy of plain notched beams, to RILEM 50-FMC.
  notched_beams: { uses: table.read, with: { path: "data/notched-beams/{specimen}.csv" } }
  fracture:
    uses: curve.fracture
    in: { data: notched_beams }
    with: { width: 100 mm, depth: 50 mm, notch: 50 mm, span: 800 mm }
  tails: { uses: chart.record, in: { data: fracture.marked } }

outputs: [moduli.moduli, secants, residual.strengths, by_mix, openings, bands, fracture.energies, tails]
