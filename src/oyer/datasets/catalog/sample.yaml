name: sample
synthetic: true
credit: Synthetic sittings that Oyer generates.
licence: The same as Oyer's.
caveats:
  - The data is synthetic. Its scores show that the pipeline works, and say nothing about real trials.
epilogue: |-
  This data is synthetic. For the real trials, run:
    dvc exp run -S dataset=old-bailey
reader: proceedings
pattern: "*.xml"
# Sittings take these splits in turn, in name order.
deal: [train, train, train, train, test, train, eval, train, train, eval]
id: example_id
target: label
task: binary
columns:
  text: text
  defendant_age: quantity
  defendant_gender: category
  num_victims: number
  victim_genders: list
  offence_category: category
  offence_subcategory: category
subgroups: [defendant_gender, offence_category]
metric: accuracy
default_feature_sets: [bow, tfidf, glove, misc, bow+misc, tfidf+misc]
vectors: {path: synthetic-vectors.txt}
