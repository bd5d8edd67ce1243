from importlib.metadata import version

from oyer.search.fingerprint import libraries_of, source_files
from oyer.storage import package_path


def test_a_fits_code_is_all_that_it_imports_and_no_other_family():
    files = source_files(["search.worker", "families.svm"])
    names = {path.relative_to(package_path()).as_posix() for path in files}
    assert names >= {"families/linear_svm.py", "models/model.py", "encoders/glove.py", "schema/date.py", "storage.py"}
    assert not [name for name in names if name.startswith(("report/", "tracking/", "families/knn"))]
    assert {f"{name}=={version(name)}" for name in ("numpy", "scipy", "pandas", "scikit-learn")} <= set(
        libraries_of(files)
    )
    assert [name for name in libraries_of(source_files(["families.gradient_boosting"])) if name.startswith("lightgbm")]
