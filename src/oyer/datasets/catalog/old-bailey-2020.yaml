name: old-bailey-2020
credit: >-
  University of Utah CS 5350/6350, autumn 2020 (Kaggle uofu-ml-fall-2020), made from the Old Bailey Proceedings
  Online (Hitchcock, Shoemaker, Emsley, Howard, McLaughlin and others).
licence: The Proceedings are CC BY-NC 4.0.
caveats:
  - A study of historical records. It must not be used to judge any person.
  - The age is a leak, kept as the competition kept it. It was mostly printed only after a conviction.
  - Label 0 is guilty, and 1 is not guilty.
reader: aligned
id: example_id
target: label
task: binary
columns:
  bow: counts
  tfidf: vector
  glove: vector
  defendant_age: quantity
  defendant_gender: category
  num_victims: number
  victim_genders: list
  offence_category: category
  offence_subcategory: category
subgroups: [defendant_gender, offence_category]
metric: accuracy
optional: [tfidf, glove, victim_genders, offence_subcategory]
feature_sets:
  tfidf:
    - {encoder: vector, columns: [tfidf], otherwise: {encoder: tfidf, columns: [bow]}}
  glove:
    - {encoder: vector, columns: [glove]}
default_feature_sets: [bow, tfidf, glove, misc, bow+misc, tfidf+misc]
url: https://raw.githubusercontent.com/meghanvoneill/CS5350_Project/b947d7c4a5df98283d0704b1a433af1c7e07d370/project_data/data/
files:
  - path: bag-of-words/bow.train.libsvm
    also: [bag-of-words/bow.train.csv]
    split: train
    column: bow
    checksum: git:699c26e23f062726bb1a05af27b9ead977944644
  - path: tfidf/tfidf.train.libsvm
    also: [tfidf/tfidf.train.csv]
    split: train
    column: tfidf
    optional: true
    checksum: git:429b637d05a9197fa7359e19c287a845299126e6
  - path: glove/glove.train.libsvm
    also: [glove/glove.train.csv]
    split: train
    column: glove
    optional: true
    checksum: git:32f9e1e29e2ea39b9b11f02854ed7c7888160d03
  - path: misc-attributes/misc-attributes-train.csv
    also: [misc/misc-attributes-train.csv]
    split: train
    checksum: git:142d92b0ec9bb9e4de2acc61ca52bb1f905d5e94
  - path: bag-of-words/bow.test.libsvm
    also: [bag-of-words/bow.test.csv]
    split: test
    column: bow
    checksum: git:47c7f1c5aeef9ecca998e6b78619a51a7a4918ec
  - path: tfidf/tfidf.test.libsvm
    also: [tfidf/tfidf.test.csv]
    split: test
    column: tfidf
    optional: true
    checksum: git:84a786d2a41e7c02b28fc6be039b90268aa895d3
  - path: glove/glove.test.libsvm
    also: [glove/glove.test.csv]
    split: test
    column: glove
    optional: true
    checksum: git:b1776adafc57bd4ff3647f26660d1509b8bef7e3
  - path: misc-attributes/misc-attributes-test.csv
    also: [misc/misc-attributes-test.csv]
    split: test
    checksum: git:98780b13107c735d09cbb6c62cfd379cbfe0d65c
  - path: bag-of-words/bow.eval.anon.libsvm
    also: [bag-of-words/bow.eval.anon.csv]
    split: eval
    column: bow
    checksum: git:73eafeb55ea3077bc6a87fa4b4d8097994ae3630
  - path: tfidf/tfidf.eval.anon.libsvm
    also: [tfidf/tfidf.eval.anon.csv]
    split: eval
    column: tfidf
    optional: true
    checksum: git:41675ada52185b1f087f555842ac1d00a1044445
  - path: glove/glove.eval.anon.libsvm
    also: [glove/glove.eval.anon.csv]
    split: eval
    column: glove
    optional: true
    checksum: git:e4334ef3113bab7084e49a92dca6402e4a967d8a
  - path: misc-attributes/misc-attributes-eval.csv
    also: [misc/misc-attributes-eval.csv]
    split: eval
    checksum: git:8e535cc25204735899c5c719584c4fd3d3e5e39e
  - path: eval.ids
    split: eval
    column: example_id
    optional: true
    checksum: git:ae92e3f3613b1fc244ce7318a3f80639717b85b1
