"""Studies as an Optuna journal, which `optuna-dashboard` and `optuna.load_study` open."""

from collections.abc import Iterable
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from oyer.search.trainer import quietly
from oyer.storage import replacing


def write_journal(path: Path, studies: Iterable[optuna.Study]) -> None:
    with quietly(), replacing(path) as partial:
        storage = JournalStorage(JournalFileBackend(str(partial)))
        for study in studies:
            copy = optuna.create_study(storage=storage, study_name=study.study_name, direction=study.direction)
            for key, value in study.user_attrs.items():
                copy.set_user_attr(key, value)
            copy.add_trials(study.get_trials(deepcopy=False))
