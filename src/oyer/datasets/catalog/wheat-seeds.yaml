name: wheat-seeds
credit: Charytanowicz and others, from the UCI Machine Learning Repository.
licence: See its page in the UCI repository.
header: [area, perimeter, compactness, length, width, asymmetry, groove, label]
target: label
task: multiclass
columns:
  area: number
  perimeter: number
  compactness: number
  length: number
  width: number
  asymmetry: number
  groove: number
metric: accuracy
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/selfjell/Clustering/dd2595a037953a4d0652f3a9c8699f7da35c51e1/
files:
  - path: seeds_dataset.csv
    also: [seeds_dataset.txt]
    split: train
    checksum: sha256:1f3f83c0d8485ae9148061389d19628607e3f5660e3d6f40ec9102fb398bb12f
