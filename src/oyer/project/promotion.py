"""Gathers the facts for the champion rule, and acts on its ruling."""

import json
import os
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oyer.diagnosis.ablation import suspects_of
from oyer.diagnosis.leaks import Suspect
from oyer.errors import UserError, redact
from oyer.evaluation.metrics import Answers
from oyer.evaluation.wording import metric_title, score_text
from oyer.project.folder import Project
from oyer.project.registering import Registrar
from oyer.project.versions import Registered, candidate_of
from oyer.schema.schema import Schema
from oyer.search.champion import Holder, Ruling, Winner, behind, margin, rule
from oyer.search.records import REFITTED, Candidate, StudyResult
from oyer.search.refit import cross_validate, refit
from oyer.storage import digest
from oyer.tracking.models import logged_model
from oyer.tracking.registry import Champions, ModelVersion, Registry
from oyer.tracking.store import KEY


def restore_champion(project: Project, registry: Registry, run: Any, winner_key: str | None) -> None:
    """A store that has lost its champion gets it back from the copy that DVC keeps.

    One that a person deleted stays deleted, and the alias goes back to the version that had it before.
    """
    seen, record = registry.champions(), project.read("registry/champion/version.json")
    known = registry.versions()
    if seen.holder in known and registry.is_whole(known[seen.holder]):
        return
    if record.get("model") == registry.name and (record["version"] in known or record["version"] not in seen.history):
        tags = {KEY: digest(record)} | record["tags"]
        if tags[KEY] != winner_key or record["pinned"]:
            if not (version := registry.find(tags[KEY])):
                folder = project.root / "registry" / "champion" / "model"
                model_id = logged_model(registry.store, run, "restored-champion", tags, lambda: folder)
                version = registry.add(model_id, None, tags, record["card"] or "")
            registry.crown(str(version.version), seen, pinned=record["pinned"])
    elif earlier := [number for number in seen.history if number in known and registry.is_whole(known[number])]:
        registry.crown(earlier[-1], seen, history=earlier)


@dataclass
class Promotion:
    """`scored` has the facts about each holder that has met this winner. It goes to a clone, which need not train."""

    project: Project
    registrar: Registrar
    number: str
    scored: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.registry, self.trainer, self.result = (
            self.registrar.registry,
            self.registrar.trainer,
            self.registrar.result,
        )

    def decide(self) -> tuple[Ruling, float, str]:
        """The ruling, the holder's score on these folds, and a sentence about any refit.

        If another run crowns meanwhile, its champion is the holder.
        """
        registry, result = self.registry, self.result
        is_experiment = "DVC_EXP_BASELINE_REV" in os.environ
        winner = Winner(self.number, result.winner.cv[result.metric], result.corrected, is_experiment=is_experiment)
        while True:
            seen = registry.champions()
            version = registry.version(seen.holder) if seen.holder else None
            version = version if version and registry.is_whole(version) else None
            holder, leaks = self._holder(version, seen) if version else (None, ())
            ruling, crowned, note = rule(replace(winner, leaks=leaks), holder, result.metric), None, ""
            if ruling.crowns:
                crowned = self.number
            elif version and ruling.ground == "not better" and not is_experiment:
                crowned, note = self._refitted(version)
            if registry.crown(crowned, seen) if crowned else registry.champions() == seen:
                if self.number not in (crowned, seen.holder):
                    registry.challenge(self.number)
                return ruling, holder.score if holder else np.nan, note

    def _pairing(self, key: str | None) -> str:
        return digest(self.result.winner.model, self.result.data_key, key)

    def _holder(self, version: ModelVersion, seen: Champions) -> tuple[Holder, tuple[str, ...]]:
        """The facts about the holder, and the winner's suspected leaks."""
        holder, tags = Holder(str(version.version), seen.pinned), self.registry.record(version)
        if holder.version == self.number or holder.pinned:
            return holder, ()
        if not (facts := self.scored.get(pairing := self._pairing(tags.get(KEY)))):
            try:
                model = Registered(self.project, self.registry, version)
                candidate = candidate_of(model.folder)
                obeyed, wanted = json.loads(tags.get("oyer.monotone", "{}")), self.trainer.monotone
                disobeys = tuple(n for n in wanted if n in model.schema.columns and obeyed.get(n) != wanted[n])
                if (dropped := self._dropped(model.schema)) or disobeys:
                    score_was = score_text(tags["oyer.metric"], float(tags["oyer.cv"]), 4)
                    recorded = f"a cross-validated {metric_title(tags['oyer.metric'])} of {score_was}"
                    return replace(holder, dropped=dropped, disobeys=disobeys, recorded=recorded), ()
                facts = self.scored[pairing] = self._score(candidate, model.schema)
            except Exception as error:
                return replace(holder, failure=redact(str(error) or type(error).__name__)), ()
        scores: Any = {key: np.nan if facts[key] is None else facts[key] for key in ("score", "margin", "behind")}
        holder = replace(holder, **scores, leaks=tuple(facts["leaks"]), failure="it has no score")
        return holder, tuple(facts["winner_leaks"])

    def _dropped(self, needed: Schema) -> tuple[str, ...]:
        schema = self.trainer.features.schema
        has_words = any(kind in ("text", "counts", "vector") for kind in needed.kinds.values())
        words = [word for word in schema.dropped_words if has_words and word not in needed.dropped_words]
        return *(name for name in needed.columns if name not in schema.columns), *words

    @cached_property
    def _suspects(self) -> list[Suspect]:
        return suspects_of(self.trainer, self.result)[0]

    def _leaks(self, used: Schema) -> list[str]:
        suspects = (suspect for suspect in self._suspects if suspect.column in used.columns)
        return [s.column for s in suspects if not s.words or not set(s.words) <= set(used.dropped_words)]

    def _score(self, candidate: Candidate, schema: Schema) -> dict[str, Any]:
        with self.registrar.runner(candidate) as runner:
            data, scored = runner.data, cross_validate(runner, candidate)[0]
        with np.load(self.project.models / "out-of-fold.npz") as stored:
            pair = data.resampler(), Answers(stored["values"], stored["choices"]), Answers.join(scored.answers)
        assert self.result.winner.candidate
        leaks = {
            "leaks": self._leaks(schema),
            "winner_leaks": self._leaks(data.schema.only(self.result.winner.candidate.columns)),
        }
        return {"score": scored.mean, "margin": margin(*pair), "behind": behind(*pair)} | leaks

    def _refitted(self, version: ModelVersion) -> tuple[str | None, str]:
        """The holder's settings on new data, as a new version; or none if the data is the same, or that fails."""
        registrar, tags = self.registrar, self.registry.record(version)
        same_files = tags.get("oyer.raw_hash") == registrar.mirror.header.lineage["oyer.raw_hash"]
        if tags.get("oyer.basis", same_files and registrar.basis) == registrar.basis:
            return None, ""
        try:
            candidate = candidate_of(self.registry.folder(version))
            with self.registrar.runner(candidate) as runner:
                model, scored = refit(runner, candidate)
            registrar.keep(model)
            study = StudyResult(family=REFITTED, feature_set=f"version {version.version}", **model.record(scored))
            run = registrar.mirror.log_study(self.result, study, registrar.log_model, time.time())
            story = f"{tags['oyer.origin'].partition(',')[0]}, refitted from version {version.version}"
            number = registrar.register(run, study, {"oyer.origin": story, "oyer.trials": tags["oyer.trials"]})
        except UserError as error:
            return None, f"It could not be refitted to this data: {error}"
        self.scored[self._pairing(self.registry.version(number).tags[KEY])] = self.scored[self._pairing(tags.get(KEY))]
        return number, f"Refitted to this data, it is now version {number}."
