"""Compare families over data sets, partitions and repeats."""

from pathlib import Path

from oyer.cli.common import Add


def arguments(add: Add) -> None:
    add("study", metavar="STUDY", help="a study's YAML file, or the built-in `three-by-three`")
    add("--out", type=Path, metavar="DIR", help="where the results go (default: comparisons/NAME); a rerun resumes")
    add("--source", type=Path, metavar="DIR", help="your own copies of the raw files, in a folder for each data set")


def run(study: str, out: Path | None, source: Path | None) -> None:
    from oyer.project.comparison import compare
    from oyer.report.comparison import format_comparison

    ranking, report, name = compare(study, out, source)
    print(format_comparison(ranking))
    print(f"The report is {report}. The runs are in the MLflow experiment {name}.")
