"""The benchmark's tables, split once so that every system sees the same rows."""

import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

FILES = {
    "banknote": ("banknote/data_banknote_authentication.txt", ",", -1),
    "wheat-seeds": ("wheat-seeds/seeds_dataset.txt", r"\s+", -1),
    "mammography": ("mammography/mammography.csv", ",", -1),
    "letter": ("letter/letter-recognition.data", ",", 0),
    "skin": ("skin/Skin_NonSkin.txt", r"\s+", -1),
}
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
TABLES = (*BUNDLED, *FILES, "adult")


def named(table, target):
    labels = table.pop(table.columns[target]).astype(str).str.strip("'.")
    return table.set_axis([f"x{i}" for i in range(table.shape[1])], axis=1).assign(label=labels)


def split_table(name, data):
    """Adult keeps its published test file; the others hold out a stratified quarter."""
    if name == "adult":
        return [
            named(
                pd.read_csv(data / "adult" / file, header=None, skipinitialspace=True, na_values="?", comment="|"), -1
            )
            for file in ("adult.data", "adult.test")
        ]
    if name in BUNDLED:
        table = named(getattr(datasets, f"load_{name}")(as_frame=True).frame, -1)
    else:
        path, separator, target = FILES[name]
        table = named(pd.read_csv(data / path, header=None, sep=separator), target)
    return train_test_split(table, test_size=0.25, stratify=table["label"], random_state=0)
