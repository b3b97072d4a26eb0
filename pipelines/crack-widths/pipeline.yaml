pozzolan: 1
title: Crack widths from photos (the shipped ones are simulated)
params:                    # `$name` below; change one with --set name=value
  photos: data/photos      # a folder, or a pattern
  mm_per_pixel: 0.05
  dated: data/photos/{place}_{date}.jpg    # for `growth` alone

nodes:
  photos:   { uses: image.read, with: { path: $photos } }
  maps:     { uses: crack.detect, in: { data: photos } }
  cracks:   { uses: crack.measure, in: { data: maps }, with: { scale: $mm_per_pixel } }
  overlays: { uses: crack.overlay, in: { data: maps } }

  # `pozzolan run . growth` follows each crack through dated photos of its place.
  dated:        { uses: image.read, with: { path: $dated } }
  dated_maps:   { uses: crack.detect, in: { data: dated } }
  dated_cracks: { uses: crack.measure, in: { data: dated_maps }, with: { scale: $mm_per_pixel } }
  growth:       { uses: crack.growth, in: { data: dated_cracks }, with: { when: date, by: place } }

outputs: [cracks, overlays]
