"""Nothing depends on the machine's language or its text encoding."""

import ast
import json
import os
import re
import subprocess
import sys

import bpy

import falling_cube
from checkout import ROOT, source_files

NAME = "Würfel 箱"


def takes_the_locales_encoding(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    options = {each.arg for each in call.keywords}
    if name == "open":
        # A zip's members are always bytes, and os.open gives a descriptor.
        owner = ast.unparse(call.func).removesuffix(".open")
        texts = [each.value for each in call.args if isinstance(each, ast.Constant)]
        is_text = not any("b" in str(mode) for mode in texts)
        is_text &= owner not in ("os", "Image", "members", "self._zip")
    else:
        is_text = name in ("read_text", "write_text") or (name == "run" and "text" in options)
    return is_text and "encoding" not in options


def test_every_text_file_is_opened_with_an_encoding():
    found = [
        f"{path}:{node.lineno}"
        for path in source_files("solver", "addon", "cli", "tools")
        if path.endswith(".py")
        and re.search(r"open\(|_text\(|text=True", code := (ROOT / path).read_text("utf-8"))
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call) and takes_the_locales_encoding(node)
    ]
    assert found == []
    assert takes_the_locales_encoding(ast.parse("path.open('w')", mode="eval").body)


def test_the_command_keeps_names_where_the_locale_is_ascii(cube_scene, tmp_path):
    bpy.data.objects["Cube"].name = NAME
    source = falling_cube.save(tmp_path / f"{NAME}.blend")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    outputs = ["--out", f"{NAME}.glb", "--events", f"{NAME}.json"]

    subprocess.run(
        [sys.executable, "-m", "tumble.cli", "bake", source, *outputs],
        env=os.environ | ascii_only,
        check=True,
    )

    assert falling_cube.clips(source.with_suffix(".glb")) == [{NAME}]
    hit = json.loads(source.with_suffix(".json").read_bytes())["events"][0]
    assert NAME in hit.values()
