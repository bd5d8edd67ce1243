import pytest

from oyer.datasets.cleaning import clean_tables
from oyer.datasets.declaration import Declaration, built_in
from oyer.datasets.reading import layout_of, read_files, stream_new_rows
from oyer.datasets.sources import local_files
from oyer.encoders.sets import FeatureSets
from oyer.errors import UserError
from oyer.search.grid import chosen_feature_sets

DECLARED = Declaration.read(built_in()["old-bailey-2020"])
BOW = {"libsvm": "0 1:2 3:1\n1 2:5\n", "csv": "x0,x1,x2,label\n2,0,1,0\n0,5,0,1\n"}


def build_tables(folder):
    return clean_tables(DECLARED, read_files(DECLARED, folder, local_files(DECLARED, folder)))


def competition(folder, form="libsvm"):
    """A synthetic, partial copy: no tf-idf, no word vectors and four of the attributes."""
    misc = folder / ("misc" if form == "csv" else "misc-attributes")
    for made in (misc, folder / "bag-of-words"):
        made.mkdir()
    for split in ("train", "test", "eval"):
        (folder / "bag-of-words" / f"bow.{split}{'.anon' * (split == 'eval')}.{form}").write_text(BOW[form])
        attributes = (
            "defendant_age,defendant_gender,num_victims,offence_category\nforty,male,1,theft\nnot known,female,0,kill\n"
        )
        (misc / f"misc-attributes-{split}.csv").write_text(attributes)
    (folder / "eval.ids").write_text("7\n8\n")
    return build_tables(folder)


@pytest.mark.parametrize("form", BOW)
def test_the_competitions_files_are_joined_by_line(tmp_path, form):
    splits = competition(tmp_path, form).splits
    assert splits["train"][["bow", "label"]].to_numpy().tolist() == [["1:2 3:1", "0"], ["2:5", "1"]]
    assert splits["eval"]["example_id"].tolist() == ["7", "8"]
    assert "label" not in splits["eval"]
    assert next(stream_new_rows(DECLARED, tmp_path, layout_of(DECLARED)))["example_id"].tolist() == ["7", "8"]


def test_tfidf_is_derived_and_glove_is_skipped_with_the_reason(tmp_path):
    found, reasons = chosen_feature_sets(
        FeatureSets(competition(tmp_path).schema, DECLARED.feature_sets, DECLARED.optional), ("tfidf", "glove")
    )
    assert [(part.encoder, part.columns) for part in found[0].parts] == [("tfidf", ("bow",))]
    assert reasons == {"glove": "the data has no column 'glove'"}


def test_files_of_different_lengths_are_refused(tmp_path):
    competition(tmp_path)
    (tmp_path / "eval.ids").write_text("7\n")
    with pytest.raises(UserError, match=r"eval\.ids has 1 rows"):
        build_tables(tmp_path)
