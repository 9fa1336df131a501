"""From CSV files to CSV files with pandas and scikit-learn: ``pandas_script.py OUT TYPE LABELS LINKS...``."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix
from sklearn.semi_supervised import LabelSpreading


def main(out: str, labelled_type: str, labels_path: str, *link_paths: str) -> None:
    tables = [pd.read_csv(path, dtype=str, engine="pyarrow") for path in link_paths]
    ids, rows, codes, n_objects = {}, {}, {}, 0
    for name in dict.fromkeys(column for table in tables for column in table):
        holders = [index for index, table in enumerate(tables) if name in table]
        numbers, ids[name] = pd.factorize(pd.concat([tables[index][name] for index in holders]))
        parts = np.split(numbers + n_objects, np.cumsum([len(tables[index]) for index in holders])[:-1])
        codes |= {(index, name): part for index, part in zip(holders, parts, strict=True)}
        rows[name], n_objects = slice(n_objects, n_objects + len(ids[name])), n_objects + len(ids[name])
    ends = [np.concatenate([codes[i, table.columns[end]] for i, table in enumerate(tables)]) for end in (0, 1)]
    links = coo_matrix((np.ones(len(ends[0])), ends), shape=(n_objects, n_objects)).tocsr()

    known = pd.read_csv(labels_path, dtype=str)
    numbers, classes = pd.factorize(known["label"])
    given = np.full(n_objects, -1)
    given[rows[labelled_type].start + ids[labelled_type].get_indexer(known["id"])] = numbers
    model = LabelSpreading(kernel=lambda *_: links + links.T, alpha=0.8).fit(np.zeros((n_objects, 1)), given)

    Path(out).mkdir(exist_ok=True)
    for name, part in rows.items():
        table = pd.DataFrame(model.label_distributions_[part], ids[name].rename("id"), classes)
        table.insert(0, "label", classes[model.transduction_[part]])
        table.to_csv(Path(out) / f"{name}.csv")


if __name__ == "__main__":
    main(*sys.argv[1:])
