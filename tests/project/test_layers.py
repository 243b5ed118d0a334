"""Each folder imports only from those before it."""

import ast
import graphlib
import importlib.util
import re
import sys

import pytest

from checkout import ROOT, source_files

# A package's own name stands for the modules at its top: its public face, above its folders.
LAYERS = [
    "solver.compiling",
    "solver.algebra",
    "solver.tiles",
    "solver.shapes",
    "solver.joints",
    "solver.collision",
    "solver.dynamics",
    "solver.controllers",
    "solver.world",
    "solver.rigs",
    "solver.shots",
    "solver",
    "addon.blender",
    "addon.workers",
    "addon.properties",
    "addon.authoring",
    "addon.capture",
    "addon.bake",
    "addon.export",
    "addon.tools",
    "addon.overlay",
    "addon.operators",
    "addon.ui",
    "addon",
    "cli",
]
# An extension can count only on what Blender bundles.
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf", "addon_utils"}
EXTRAS = {"PIL", "distributed"}
OUTSIDE = {"solver": {"numpy"}, "addon": {"numpy"} | BLENDER, "cli": {"numpy", "bpy"} | EXTRAS}


def layer_of(parts):
    in_folder = len(parts) > 1 and (ROOT / parts[0] / parts[1]).is_dir()
    return ".".join(parts[: 2 if in_folder else 1])


def faults(path, code):
    """The imports in `code` that a file at `path` may not make."""
    folders = path.split("/")[:-1]
    layer = ".".join(folders[:2])
    assert layer in LAYERS, f"give {layer} its place in LAYERS"
    own = LAYERS[: LAYERS.index(layer) + 1]
    # `tumble` is not among these: as an extension, the package has another name.
    outside = OUTSIDE[folders[0]] | sys.stdlib_module_names
    if path == "addon/workers/coacd_job.py":  # It runs in a process of its own.
        outside |= {"coacd"}
    if path.startswith("addon/export/"):  # These come with Blender's exporters.
        outside |= {"io_scene_fbx", "pxr"}
    if layer == "solver.compiling":
        outside |= {"numba", "llvmlite"}
    found = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names if alias.name.split(".")[0] not in outside]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found += [node.module] if node.module.split(".")[0] not in outside else []
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(relative, ".".join(["tumble", *folders]))
            reached = [layer_of([*base.split(".")[1:], alias.name]) for alias in node.names]
            found += [other for other in reached if other not in own]
    return found


@pytest.mark.parametrize("package", OUTSIDE)
def test_imports_go_one_way(package):
    paths = [path for path in source_files(package) if path.endswith(".py")]
    found = {path: faults(path, (ROOT / path).read_text(encoding="utf-8")) for path in paths}

    assert paths
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("solver/world/a.py", "import math, numpy.linalg\nfrom ..shapes.b import C", []),
        ("solver/shapes/a.py", "from ..world.b import C", ["solver.world"]),
        ("solver/shapes/a.py", "from .. import world", ["solver.world"]),
        ("solver/shapes/a.py", "from .. import World3", ["solver"]),
        ("solver/shapes/a.py", "def f():\n    import bpy", ["bpy"]),
        ("solver/shapes/a.py", "from scipy.spatial import ConvexHull", ["scipy.spatial"]),
        ("solver/compiling/a.py", "import numba, llvmlite.binding", []),
        ("solver/dynamics/a.py", "import numba, llvmlite.ir", ["numba", "llvmlite.ir"]),
        ("solver/__init__.py", "from ..addon import api", ["addon"]),
        ("addon/bake/a.py", "from ...solver import Shot", []),
        ("addon/bake/a.py", "from tumble.solver import Shot", ["tumble.solver"]),
    ],
)
def test_the_check_finds_what_it_should(path, code, expected):
    assert faults(path, code) == expected


THREADS = ("threading", "_thread", "queue", "concurrent", "multiprocessing", "asyncio")
IMPORT_STATE = ("path", "modules", "meta_path", "path_hooks")


def rejected(code):
    """What Blender's reviewers reject: threads, and any use of what imports go by but to read the
    search path's entries into a new tuple."""
    tree, found = ast.parse(code), []
    unpacked = [node.value for node in ast.walk(tree) if isinstance(node, ast.Starred)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [each.name + (" as" if each.asname else "") for each in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found += [f"{node.module}.{each.name}" for each in node.names]
        elif isinstance(node, ast.Attribute) and node not in unpacked:
            found += [ast.unparse(node)] if ast.unparse(node.value) == "sys" else []
    banned = {"sys as", "sys.*", *(f"sys.{name}" for name in IMPORT_STATE)}
    roots = (*THREADS, "site")
    return [name for name in found if name in banned or re.split(r"[. ]", name)[0] in roots]


def test_the_extension_has_no_threads_and_leaves_the_import_system_alone():
    paths = ["__init__.py", *(each for each in source_files("solver", "addon") if ".py" in each)]
    found = {path: rejected((ROOT / path).read_text(encoding="utf-8")) for path in paths}

    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "code",
    [
        "import os, threading as t",
        "def f():\n    from concurrent.futures import ThreadPoolExecutor",
        "sys.path[:] = folders",
        "sys.path.insert(0, folder)",
        "sys.modules[name] = module",
        "from sys import modules",
        "import sys as system",
        "import site",
    ],
)
def test_that_check_finds_what_it_should(code):
    assert rejected(code)


def sources(*folders):
    paths = (path for path in source_files(*folders) if path.endswith(".py"))
    return {path: ast.parse((ROOT / path).read_text(encoding="utf-8")) for path in paths}


def imported(path, tree):
    """The dotted name of each thing that it takes from Tumble, even late or only for types."""
    package = ".".join(["tumble", *path.split("/")[:-1]])
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{each.name}".removeprefix("tumble.") for each in node.names)


def test_no_imports_go_round_in_a_circle():
    trees = sources(*OUTSIDE)
    modules = {path[:-3].replace("/", ".").removesuffix(".__init__"): path for path in trees}
    graph = {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imported(path, trees[path])
        }
        for module, path in modules.items()
    }

    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(modules)


def past_the_face(path, tree):
    """What it takes from a world's registry or state, or from another object's private members."""
    inside = ("solver.dynamics.state.", "solver.world.registry.")
    found = [name for name in imported(path, tree) if name.startswith(inside)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            is_private = re.match("_(?!_|replace|asdict|fields)", node.attr) and owner != "self"
            found += [ast.unparse(node)] if is_private or owner.endswith("core.state") else []
    return found


def test_rigs_and_shots_reach_a_world_through_its_face():
    trees = sources("solver/rigs", "solver/shots")
    found = {path: past_the_face(path, tree) for path, tree in trees.items()}

    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "code", ["world._registry", "world.core.state.bodies", "from ..dynamics.state import Body"]
)
def test_the_check_of_the_face_finds_what_it_should(code):
    assert past_the_face("solver/shots/a.py", ast.parse(code))
