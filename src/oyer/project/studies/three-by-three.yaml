# Three data sets x three partitions x three repeats x three families, after Caruana and Niculescu-Mizil (2006).
name: three-by-three
datasets: [banknote, wheat-seeds, skin]
train_shares: [0.2, 0.5, 0.8]
repeats: 3
seed: 0
# As in params.yaml. Each family is tuned by cross-validation inside the training part.
tune:
  families: [linear_svm, knn, decision_tree]
  folds: 3
  trials: 8
