name: mammography
credit: Woods, Doss, Bowyer, Solka, Priebe and Kegelmeyer (1993).
licence: The copy states none.
header: [x1, x2, x3, x4, x5, x6, label]
target: label
task: binary
labels: {"'-1'": "-1", "'1'": "1"}
columns: {x1: number, x2: number, x3: number, x4: number, x5: number, x6: number}
metric: f1
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/
files:
  - path: mammography.csv
    split: train
    checksum: sha256:7d3dea3f075f30bbdbb8980e7725684059b4fe3d0f850fadd0f635f6993d8730
