name: banknote
credit: Lohweg and Doerksen, from the UCI Machine Learning Repository.
licence: See its page in the UCI repository.
header: [variance, skewness, curtosis, entropy, label]
target: label
task: binary
columns:
  variance: number
  skewness: number
  curtosis: number
  entropy: number
metric: accuracy
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/Baynrich/inf264sem1/8a2cb5eb2dfcd5765566e7245b6958796b854d7a/
files:
  - path: data_banknote_authentication.txt
    split: train
    checksum: sha256:d0539aaed2139ba7a587b3e34fb345ce503ff7d5d33dbf9912d8e195ce425cb9
