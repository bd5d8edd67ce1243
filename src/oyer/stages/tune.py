"""Builds the features, runs the studies, picks the winner and refits. It reads only the training table."""

import time

from oyer.errors import listing
from oyer.reporting.progress import Progress
from oyer.search.grid import chosen_families, chosen_feature_sets
from oyer.search.records import model_path
from oyer.search.search import search
from oyer.stages.clean import read_dataset
from oyer.stages.project import Project
from oyer.stages.training import load_problem, open_runner
from oyer.storage import write_json, write_pickle


def run(project: Project) -> None:
    started, settings, dataset = time.monotonic(), project.params.tune, read_dataset(project)
    families = chosen_families(settings)
    feature_sets, unavailable = chosen_feature_sets(dataset, project.feature_sets)
    unused = [name for name in dataset.features if not any(name in found.columns for found in feature_sets)]
    if unused and not settings.feature_sets:
        print(f"No feature set uses {listing(unused)}. To change that, edit default_feature_sets in the dataset YAML.")
    problem = load_problem(project, dataset, feature_sets)
    studies = len(families) * len(feature_sets)
    print(f"{dataset.title}: {studies} studies, by {problem.metric} over {len(problem.folds)} folds")
    with open_runner(project, problem, feature_sets) as runner:
        found = search(
            runner, feature_sets, settings, unavailable=unavailable, started=started, progress=Progress(problem.metric)
        )
    for key, assembly in found.models.items():
        write_pickle(model_path(project.models, key), assembly.predictor())
    write_json(project.models / "search.json", found.result.model_dump())
    winner, trials = found.result.winner, sum(len(study.trials) for study in found.result.studies)
    print(f"{trials} trials in {found.seconds:.1f} s: {runner.fitted} fits made, {runner.reused} reused")
    print(f"Winner: {winner.name}, cross-validated {problem.metric} {winner.cv[problem.metric]:.4f}")
