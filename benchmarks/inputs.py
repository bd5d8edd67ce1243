"""The Old Bailey sets as the ready-made inputs that the peers and the plain script get. Making them is not timed."""

import pandas as pd
from scipy import sparse

from oyer.datasets.cleaning import clean_tables
from oyer.datasets.declaration import Declaration, built_in
from oyer.datasets.reading import read_files
from oyer.datasets.sources import local_files
from oyer.encoders.terms import count_indices


def write_inputs(name, data, folder):
    """train and test as Parquet; the competition's word counts go beside them as sparse matrices."""
    folder.mkdir(parents=True, exist_ok=True)
    declared = Declaration.read(built_in()[name])
    built = clean_tables(declared, read_files(declared, data / name, local_files(declared, data / name)))
    for split in ("train", "test"):
        frame = built.splits[split][[*built.schema.columns, "label"]]
        if "bow" in frame:
            counts = count_indices(frame.pop("bow").tolist(), ())
            sparse.save_npz(folder / f"{split}.npz", counts.select(pd.RangeIndex(1, 10_001).to_numpy("uint64")))
        plain = frame.reset_index(drop=True).astype(dict.fromkeys(frame.select_dtypes("str"), object))
        plain.to_parquet(folder / f"{split}.parquet")
