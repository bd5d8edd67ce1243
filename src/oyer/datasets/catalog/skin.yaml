name: skin
credit: Bhatt and Dhall, from the UCI Machine Learning Repository.
licence: See its page in the UCI repository.
header: [blue, green, red, label]
target: label
task: binary
columns:
  blue: number
  green: number
  red: number
metric: accuracy
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/sbetageri/svm_practice/c4fd1ce04f0e22a351a6dd4e89c0f4817457990b/
files:
  - path: Skin_NonSkin.txt
    split: train
    checksum: sha256:e30c0a845385dcc95a45c45ed263465674a49638e98ef740afd520769c7714a4
