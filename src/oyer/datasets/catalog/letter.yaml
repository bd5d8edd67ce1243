name: letter
credit: Slate, from the UCI Machine Learning Repository.
licence: See its page in the UCI repository.
caveats: [The 26 letters are merged into two classes as in Caruana and Niculescu-Mizil (2006).]
header: [label, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16]
target: label
task: binary
labels: {
  A: A-M, B: A-M, C: A-M, D: A-M, E: A-M, F: A-M, G: A-M, H: A-M, I: A-M, J: A-M, K: A-M, L: A-M, M: A-M,
  "N": N-Z, O: N-Z, P: N-Z, Q: N-Z, R: N-Z, S: N-Z, T: N-Z, U: N-Z, V: N-Z, W: N-Z, X: N-Z, "Y": N-Z, Z: N-Z
}
columns: {
  x1: number, x2: number, x3: number, x4: number, x5: number, x6: number, x7: number, x8: number,
  x9: number, x10: number, x11: number, x12: number, x13: number, x14: number, x15: number, x16: number
}
metric: accuracy
default_feature_sets: [misc]
url: https://raw.githubusercontent.com/davidgasquez/letter-recognition/f93744cb7bb8d99b48c07e3ac2a1d4bd29df1429/
files:
  - path: letter-recognition.data
    split: train
    checksum: sha256:2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2
