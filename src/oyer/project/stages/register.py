"""Completes the search's mirror in MLflow, registers the winner, and decides who holds @champion."""

from oyer.project.folder import Project
from oyer.project.promotion import Promotion, restore_champion
from oyer.project.registering import registering
from oyer.storage import FORMAT, write_json


def run(project: Project) -> None:
    with registering(project) as registrar:
        registry, result, name = registrar.registry, registrar.result, registrar.declared.name
        pipeline, studies = registrar.mirror.finish(result, registrar.log_model)
        restore_champion(project, registry, pipeline, result.winner.model)
        number = registrar.register(studies[result.winner.name], result.winner)
        promotion = Promotion(project, registrar, number, project.read("registry/run.json").get("holders", {}))
        ruling, holder_score, refit = promotion.decide()
        is_champion = registry.champions().holder == number
        outcome = "is still the @champion" if ruling.ground == "same" else "is the @champion"
        stays = "" if is_champion else f" The @champion stays. {refit}"
        decision = f"{name} version {number} {outcome if is_champion else 'is the @challenger'}. {ruling.reason}{stays}"
        decision = " ".join(decision.split())
        if ruling.ground != "same" or "oyer.decision" not in pipeline.data.tags:
            registrar.mirror.log_decision(result, decision, holder_score)
        if ruling.ground != "same":
            registry.client.set_model_version_tag(name, number, "oyer.decision", decision[:5000])
    print(decision if is_champion else f"{decision} `oyer promote {number}` overrules that.")
    record = {"format": FORMAT, "model": name, "version": number, "run_id": pipeline.info.run_id}
    record |= {"studies": {study: run.info.run_id for study, run in studies.items()}}
    record |= {"models": {study.name: registrar.logged[study.model] for study in result.ranked}}
    record |= {"ground": ruling.ground, "reason": ruling.reason, "holders": promotion.scored}
    write_json(project.root / "registry" / "run.json", record)
