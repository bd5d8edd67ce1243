import io
import json
import os
import zipfile

import numpy as np
import pytest
from scipy import sparse

from oyer.archive import Code, dumps, loads
from oyer.errors import UserError


def rewritten(content):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr("state.json", json.dumps({"format": 2, "content": content}))
    return sink.getvalue()


def test_values_keep_their_types_and_the_bytes_repeat():
    given = {
        ("a", 1): [np.float32(0.1), -np.inf, None],
        "keys": np.full(50, 2**64 - 1, np.uint64),
        "m": sparse.eye(3).tocsr(),
    }
    found = loads(dumps(given))
    assert found["a", 1] == given["a", 1]
    assert (type(found["a", 1][0]), found["keys"].tolist()) == (np.float32, [2**64 - 1] * 50)
    assert (found["m"] != given["m"]).nnz == 0
    assert dumps(found) == dumps(given)


def test_only_a_plug_in_is_code_and_it_runs_only_where_that_is_allowed():
    with pytest.raises(TypeError, match="cannot hold"):
        dumps([os.getcwd])
    assert loads(dumps(Code(lambda: 7)), code=True)() == 7
    with pytest.raises(UserError, match="holds code"):
        loads(dumps(Code(print)))


@pytest.mark.parametrize("name", ["__main__.main", "project.host.Host", "encoders.text_model.Path", "archive.Code"])
def test_a_file_cannot_name_any_other_class(name):
    with pytest.raises(UserError, match="cannot hold"):
        loads(rewritten({"object": [name, {}]}))


def test_a_damaged_or_newer_file_is_a_message():
    with pytest.raises(UserError, match="damaged"):
        loads(dumps([1])[:-30])
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr("state.json", '{"format": 99}')
    with pytest.raises(UserError, match="Upgrade Oyer"):
        loads(sink.getvalue())
