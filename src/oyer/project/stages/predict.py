"""Loads @champion from the registry, writes its answers for the eval rows, and keeps a copy of it."""

from oyer.project.folder import Project
from oyer.project.publishing import eval_answers, publish
from oyer.project.versions import Registered, open_registry


def run(project: Project) -> None:
    with open_registry(project, writing=True) as registry:
        model = Registered(project, registry, registry.version("champion"))
        answers = eval_answers(project, model)
        publish(project, registry, model, answers)
    print(f"{project.declared.title}: version {model.version} wrote {len(answers):,} rows to predictions/eval.csv")
