# Edit and run `dvc repro`, or try a change with `dvc exp run -S tune.trials=20`.

# sample (synthetic), old-bailey, old-bailey-2020, reuters, adult, banknote, letter, mammography, skin, wheat-seeds,
# or a dataset YAML.
dataset: sample
# A folder with your own copy of the raw files, read in place of the download.
source: null
# The path or URL of word vectors; null for the dataset's default.
vectors: null
# A text model, by hub name or folder, such as sentence-transformers/all-MiniLM-L6-v2; null downloads nothing.
embeddings: null
# Python files that define your own FAMILIES, METRICS and derived COLUMNS.
plugins: []
seed: 0

# What no model may see, such as a leak that the audit names.
drop:
  columns: []
  words: []

tune:
  # Any of the model families, or `all`. While this list is as it came, your plug-ins' families join it.
  families: [random_forest, gradient_boosting, logistic_regression, svm, deep_network, kernel_ridge]
  # Such as [tfidf, misc, tfidf+misc]; null for the dataset's defaults.
  feature_sets: null
  # A scikit-learn scorer name; null for the dataset's.
  metric: null
  # null: 5, or 3 from 10,000 rows.
  folds: null
  # Trials for each study; null gives each a few, and the best studies more.
  trials: null
  # Seconds for search and refits; null for a fixed amount of work that repeats exactly.
  time_budget: null
  # Choices to tune against imbalance: none, weights, oversample, undersample.
  balance: [none]
  # Settings to hold fixed, by family, such as {svm: {kernel: linear}}.
  fixed: {}
  ensemble: true
  # Refit and log every trial's model, not only each study's best.
  keep_trial_models: false
  # Local worker processes; null for all usable cores, or fewer if memory is short.
  workers: null
  # The address of a Dask scheduler, to run the fits there.
  scheduler: null

register:
  # After scoring, refit the version on the test rows too.
  all_rows: false

evaluate:
  # Bootstrap samples and random swaps.
  samples: 1000
  # A model ties with the winner if its corrected p is at least this.
  alpha: 0.05

report:
  title: null
  # How many words, columns and mistakes to show.
  drivers: 15
  mistakes: 10
