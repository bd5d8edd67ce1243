import graphlib
import sys

import grimp
from support import shell


def test_the_source_has_no_import_circle():
    graph = grimp.build_graph("oyer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_importing_oyer_and_its_command_line_loads_no_library():
    code = "import sys, oyer.cli; oyer.cli.build_parser(); print({'numpy', 'pydantic', 'mlflow'} & set(sys.modules))"
    assert shell(sys.executable, "-c", code).strip() == "set()"
