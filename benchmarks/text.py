"""Race Oyer's three ways of reading text against its first release and a plain fine-tuning script.

    .venv/bin/python benchmarks/text.py DATA OTHER_VENV

OTHER_VENV has release 0.1.0. Results are added to results/text.csv, and a run that is already there is not repeated.
"""

import sys

from pages import record
from projects import absolute, parser
from suite import MOSTLY_TEXT, fit_alone, manifest, oyer_run, split, summarise

from oyer.datasets.hub import RECOMMENDED

# This copy of the same model has only ONNX weights, so nothing is fine-tuned.
ONNX = "Xenova/all-MiniLM-L6-v2"
RACES = {
    "text": {("first", "default"): "Oyer 0.1.0", ("offline", "default"): "Default", ("onnx", "default"): "Embeddings"},
    "tuned": {("plain", "default"): "Plain fine-tuning", ("torch", "default"): "Oyer, with PyTorch"},
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("other", type=absolute, help="the virtual environment of release 0.1.0")
    options = arguments.parse_args()

    def run(system, budget, dataset):
        about = manifest(options.data)[dataset]
        folder = split(options.data, dataset, about, options.work)
        if system == "plain":
            return fit_alone(sys.executable, "text_plain.py", folder, about["task"], RECOMMENDED)
        if system == "first":
            return oyer_run(folder, about["task"], budget, venv=options.other, name=system)
        model = {"offline": [], "onnx": ["--embeddings", ONNX], "torch": ["--embeddings", RECOMMENDED]}[system]
        return oyer_run(folder, about["task"], budget, *model, name=system)

    for name, race in RACES.items():
        cells = [{"system": system, "budget": budget, "dataset": n} for system, budget in race for n in MOSTLY_TEXT]
        record("text", cells, run, options.only)
        summarise("text", name, race, {"all": MOSTLY_TEXT})


if __name__ == "__main__":
    main()
