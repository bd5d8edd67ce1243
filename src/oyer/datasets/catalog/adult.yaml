name: adult
credit: Kohavi and Becker, from the UCI Machine Learning Repository.
licence: See its page in the UCI repository.
header: [age, workclass, fnlwgt, education, education_num, marital_status, occupation, relationship, race, sex, capital_gain, capital_loss, hours_per_week, native_country, label]
target: label
task: binary
labels: {">50K.": ">50K", "<=50K.": "<=50K"}
subgroups: [sex, race]
columns:
  age: number
  workclass: category
  fnlwgt: number
  education: category
  education_num: number
  marital_status: category
  occupation: category
  relationship: category
  race: category
  sex: category
  capital_gain: number
  capital_loss: number
  hours_per_week: number
  native_country: category
metric: accuracy
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/CharryWu/COGS118Final/8cb46d3ac780a4f540c6b6f06fe08e8855276797/
files:
  - path: adult.data
    split: train
    checksum: sha256:5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d
  - path: adult.test
    split: test
    checksum: sha256:a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05
