"""The champion's answers for the eval rows and its copy in the project, kept in step with the registry."""

import shutil

import pandas as pd

from oyer.datasets.declaration import ID
from oyer.datasets.reading import read_files
from oyer.errors import UserError, choices, quote
from oyer.project.folder import Project
from oyer.project.tables import raw_files, read_tables
from oyer.project.versions import Registered, open_registry
from oyer.report.spreadsheet import write_csv
from oyer.search.records import BASELINE, ENSEMBLE
from oyer.storage import FORMAT, write_json
from oyer.tracking.registry import Registry
from oyer.tracking.store import if_present


def eval_answers(project: Project, model: Registered) -> pd.DataFrame:
    """A version that reads its columns otherwise than today's schema, or needs dropped ones, gets the raw cells."""
    tables = read_tables(project, "eval")[1]
    rows, today = tables.splits["eval"], {name: column.model_dump() for name, column in tables.schema.columns.items()}
    if rows.empty:
        return pd.DataFrame(columns=[ID, "label", *(f"probability_{name}" for name in model.task.classes)])
    cells = rows
    if any(today.get(name) != column.model_dump() for name, column in model.schema.inputs.items()):
        files = [file for file in raw_files(project) if file.split == "eval"]
        cells = read_files(project.declared, project.raw, files)["eval"].cells
    try:
        answers = model.respond(cells, "The eval data")[0]
    except UserError as error:
        raise UserError(f"Version {model.version} cannot answer. {error} Mend that, or promote another.") from None
    return pd.concat([rows[ID], answers], axis=1)


def publish(project: Project, registry: Registry, model: Registered, answers: pd.DataFrame | None) -> None:
    """Each record goes last, so a copy or a set of predictions that has one is whole."""
    version, copy = registry.version(model.version), project.root / "registry" / "champion"
    folder, record = project.root / "predictions", {"format": FORMAT, "model": registry.name, "version": model.version}
    (folder / "champion.json").unlink(missing_ok=True)
    (copy / "version.json").unlink(missing_ok=True)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(model.folder, copy / "model", ignore=shutil.ignore_patterns("__pycache__"))
    details = {"tags": registry.record(version), "card": version.description, "pinned": registry.champions().pinned}
    write_json(copy / "version.json", record | details)
    if answers is not None:
        write_csv(folder / "eval.csv", [answers[[ID, "label"]]])
        write_csv(folder / "eval-probabilities.csv", [answers])
        about = {"uri": f"models:/{registry.name}@champion", "synthetic": project.declared.synthetic}
        write_json(folder / "champion.json", record | about)


def promote(project: Project, name: str | None, pinned: bool) -> str:
    """Crown a version, a study of the last run as FAMILY/FEATURE_SET, or with no name the champion before."""
    if name and ("/" in name or name in (ENSEMBLE, BASELINE)):
        name = _register_study(project, name)
    with open_registry(project, writing=True) as registry:
        return crown_by_hand(project, registry, name, pinned)


def _register_study(project: Project, name: str) -> str:
    from oyer.project.registering import registering

    if not (runs := project.read("registry/run.json").get("studies")) or not (project.models / "search.json").exists():
        raise UserError("There is no finished run to take a study from. Run `dvc repro`.")
    with registering(project) as registrar:
        result, wanted = registrar.result, name.replace("ridge_regression/", "logistic_regression/")
        studies = {s.family: s for s in result.ranked if s.family in (ENSEMBLE, BASELINE)}
        studies |= {f"{study.family}/{study.feature_set}": study for study in result.ranked}
        if wanted not in studies:
            raise UserError(f"The last run has no model for {quote(name)}. {choices(wanted, studies)}")
        run = if_present(registrar.registry.client.get_run, runs.get(studies[wanted].name, "none"))
        if not run or result.data_key != registrar.trainer.data([]).data_key or result.seed != project.params.seed:
            raise UserError("The data, the seed or the store has changed since the last run. Run `dvc repro` first.")
        return registrar.register(run, studies[wanted])


def crown_by_hand(project: Project, registry: Registry, number: str | None, pinned: bool) -> str:
    """Make a version the champion or, with no number, the one before. It must first load and answer."""
    while True:
        seen = registry.champions()
        earlier = [found for found in seen.history if found in registry.versions() and found != seen.holder]
        if number is None and not earlier:
            holder = registry.version("champion").version
            raise UserError(f"No version was the champion before version {holder}. Use `oyer promote VERSION`.")
        model = Registered(project, registry, registry.version(number or earlier[-1]))
        answers = eval_answers(project, model) if (project.clean / "eval.parquet").exists() else None
        if model.is_oyers:
            model.respond(pd.DataFrame([dict.fromkeys(model.schema.inputs)]), "A row of gaps")
        if registry.crown(model.version, seen, pinned=pinned, history=None if number else earlier):
            publish(project, registry, model, answers)
            return model.version
