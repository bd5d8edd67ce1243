import numpy as np
from support import QUICK, planned, run_stages, table

from oyer.project.scaffold import write_project


def test_a_winner_that_is_no_better_than_the_baseline_says_so_first_with_what_was_left_out(tmp_path, capsys):
    frame = table(200)[["age", "size"]].assign(label=lambda rows: np.where(rows["size"] > 0, "yes", "no"))
    write_project(tmp_path, planned(frame, out=tmp_path, kind=[("size", "identifier")], settings=QUICK).files)
    run_stages(tmp_path)
    summary = " ".join(capsys.readouterr().out.split("\n\n")[2].split())
    assert summary.startswith("No model is shown to be better than the baseline")
    assert "No model saw 'size'" in summary
    assert "<strong>No model is shown to be better" in (tmp_path / "reports/index.html").read_text()
