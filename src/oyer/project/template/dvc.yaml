# Nothing before `register` reads the test or eval rows. `oyer` must be on PATH.
stages:
  watch:
    desc: Hash what DVC cannot see by itself (the source files, code and libraries, the MLflow store)
    cmd: oyer stage watch
    always_changed: true
    outs:
      - .oyer/watch: {persist: true}
  fetch:
    desc: Download, copy or generate the raw files
    cmd: oyer stage fetch
    params: [dataset, source, vectors]
    deps: [.oyer/watch/fetch.json]
    outs: [data/raw]
  clean:
    desc: Read, clean and split
    cmd: oyer stage clean
    params: [seed, drop]
    deps: [.oyer/watch/clean.json, data/raw]
    outs:
      - data/clean/train.parquet
      - data/clean/test.parquet
      - data/clean/eval.parquet
      - data/clean/vectors.parquet
      - data/clean/dataset.json
      - data/clean/cleaning.json
      - data/clean/holdout.parquet: {persist: true}
  tune:
    desc: Featurize, run the studies, select the winner and refit
    cmd: oyer stage tune
    params: [seed, tune]
    deps: [.oyer/watch/tune.json, data/clean/train.parquet, data/clean/vectors.parquet, data/clean/dataset.json]
    outs: [models]
  register:
    desc: Complete the search's mirror in MLflow, register the winner and decide on the champion
    cmd: oyer stage register
    deps: [.oyer/watch/register.json, models]
    outs:
      - registry/run.json: {persist: true}
  predict:
    desc: Answer the eval rows with the registry's champion, and the labelled rows with the winner
    cmd: oyer stage predict
    deps: [.oyer/watch/predict.json, registry/run.json, models, data/clean/test.parquet, data/clean/eval.parquet]
    outs:
      - predictions: {persist: true}
      - registry/champion: {persist: true}
  evaluate:
    desc: Score every study's best on the test rows, and audit the data
    cmd: oyer stage evaluate
    params: [evaluate]
    deps: [.oyer/watch/evaluate.json, models, data/clean/test.parquet, data/clean/eval.parquet, data/clean/cleaning.json]
    outs: [reports/leaderboard.csv, reports/audit.json, reports/evaluation.json, reports/plots]
    metrics:
      - reports/metrics.json: {cache: false}
  report:
    desc: Write the report, log it, and print the leaderboard
    cmd: oyer stage report
    params: [report]
    deps: [.oyer/watch/report.json, registry/run.json, predictions, reports/evaluation.json, reports/audit.json]
    outs:
      - reports/index.html: {persist: true}
      - reports/mistakes.html: {persist: true}
      - reports/figures

plots:
  - reports/plots/history.csv: {x: trial, y: best, title: Search history}
  - reports/plots/learning_curve.csv: {x: rows, y: validation, title: Learning curve}
  - reports/plots/roc.csv: {x: false_positive_rate, y: true_positive_rate, title: ROC curve}
  - reports/plots/precision_recall.csv: {x: recall, y: precision, title: Precision and recall}
  - reports/plots/calibration.csv: {x: predicted, y: observed, title: Calibration}
