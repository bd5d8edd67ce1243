"""Completes the search's mirror in MLflow, registers the winner, and decides who holds @champion."""

import tempfile
from pathlib import Path

from oyer.datasets.declaration import check_same_question
from oyer.project.folder import Project
from oyer.project.promotion import Promotion, question_of, restore_champion
from oyer.project.provenance import header_of
from oyer.project.registering import Registrar
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer
from oyer.project.versions import open_registry
from oyer.search.records import SearchResult
from oyer.storage import FORMAT, write_json
from oyer.tracking.mirror import Mirror
from oyer.tracking.packaging import Packager


def run(project: Project) -> None:
    (declared, tables), result = read_tables(project, "train"), SearchResult.load(project.models)
    trainer = project_trainer(project, declared, tables)
    with tempfile.TemporaryDirectory() as workspace, open_registry(project, writing=True) as registry:
        check_same_question(question_of(project, registry), declared)
        packager = Packager(tables.schema, tables.task, declared.synthetic, Path(workspace), trainer.plugins.libraries)
        mirror = Mirror(registry.store, header_of(project, declared, tables, result.key), registry.owner)
        registrar = Registrar(declared, trainer, result, project.models, packager, mirror, registry)
        pipeline, studies = mirror.finish(result, registrar.log_model)
        restore_champion(project, registry, pipeline, result.winner.model)
        number = registrar.register(studies[result.winner.name], result.winner)
        promotion = Promotion(project, registrar, number, project.read("registry/run.json").get("holders", {}))
        ruling, refit = promotion.decide()
        holder = registry.champions().holder
    outcome = "is still the @champion" if ruling.ground == "same" else "is the @champion"
    stays = "" if holder == number else f" The @champion stays. {refit} `oyer promote {number}` overrules that."
    decision = (
        f"{declared.name} version {number} {outcome if holder == number else 'is the @challenger'}. {ruling.reason}"
    )
    print(" ".join(f"{decision}{stays}".split()))
    record = {"format": FORMAT, "model": declared.name, "version": number, "run_id": pipeline.info.run_id}
    record |= {"studies": {name: run.info.run_id for name, run in studies.items()}}
    record |= {"ground": ruling.ground, "reason": ruling.reason, "holders": promotion.scored}
    write_json(project.root / "registry" / "run.json", record)
