"""The licence files of a platform's zip.

A wheel states its own terms, but seldom those of the libraries that are linked into it. Those are
listed here, as found among its symbols, and their texts come from ScanCode's collection.
"""

from __future__ import annotations

import re
import zipfile
from pathlib import Path
from typing import NamedTuple


class Library(NamedTuple):
    name: str
    holders: str
    source: str
    licences: str
    """ScanCode's keys, with spaces between."""
    platforms: str = ""
    """How the names of those that have it begin."""


_GCC = "Free Software Foundation, Inc.", "https://gcc.gnu.org", "gpl-3.0 gcc-exception-3.1", "linux"
_COACD = "https://github.com/SarahWeiii/CoACD"
_CDT = "https://github.com/artem-ogre/CDT"
_OPENVDB = "https://github.com/AcademySoftwareFoundation/openvdb/tree/v8.2.0"

LINKED = {
    "coacd": (
        Library("OpenVDB", "Contributors to the OpenVDB Project", _OPENVDB, "mpl-2.0"),
        Library("Half", "Contributors to the OpenEXR Project", _OPENVDB, "bsd-new"),
        Library(
            "oneTBB", "Intel Corporation", "https://github.com/oneapi-src/oneTBB", "apache-2.0"
        ),
        Library("Boost", "The Boost authors", "https://www.boost.org", "boost-1.0"),
        Library("spdlog", "Gabi Melman", "https://github.com/gabime/spdlog", "mit"),
        Library("fmt", "Victor Zverovich", "https://github.com/fmtlib/fmt", "mit"),
        Library("CDT", "Artem Amirkhanov and contributors", _CDT, "mpl-2.0"),
        Library("predicates", "William C. Lenthe", _CDT, "bsd-new"),
        Library(
            "nanoflann", "Marius Muja, David G. Lowe, Jose Luis Blanco", _COACD, "bsd-simplified"
        ),
        Library("btConvexHull", "Erwin Coumans, Ole Kniemeyer (MAXON)", _COACD, "zlib"),
        Library("Sobol", "John Burkardt", _COACD, "lgpl-3.0 gpl-3.0"),
        Library("libgomp", *_GCC),
        Library("libstdc++", *_GCC),
    ),
    "llvmlite": (
        Library("LLVM", "The LLVM contributors", "https://llvm.org", "apache-2.0 llvm-exception"),
    ),
}
_REMARKS = {
    "coacd": "coacd also holds Antti Kuukka's QuickHull, which is in the public domain, and "
    "triangle tests after Tomas Akenine-Moller, for which it states no terms but its own.",
}
_MICROSOFT = (
    "The DLLs in ../windows_runtime, and the msvcp140 DLL in llvmlite, are Microsoft's Visual C++ "
    "runtime, unchanged. They are not under the GPL.\n  Copyright Microsoft Corporation\n"
    "  Source: conda-forge's vc14_runtime and vcomp14 for x64, and llvmlite's wheel for ARM\n"
    "  Terms: ../windows_runtime/LICENSE.DOCX. LICENSE.TXT beside it is an earlier edition."
)


def licence_files(platform: str, wheels: list[Path], texts: Path) -> dict[str, bytes]:
    """By their places in the zip. `texts` is ScanCode's wheel."""
    files, keys = {}, set()
    notice = ["Each wheel's own terms are in LICENSE-NAME. These libraries are inside them."]
    for name, wheel in {each.name.partition("-")[0]: each for each in wheels}.items():
        files[f"wheels/LICENSE-{name}"] = _own_terms(wheel)
        for library in LINKED.get(name, ()):
            if platform.startswith(library.platforms):
                keys.update(own := library.licences.split())
                notice.append(
                    f"{library.name}, in {name}\n  Copyright {library.holders}\n"
                    f"  Source: {library.source}\n"
                    f"  Terms: {', '.join(f'licenses/{key}.txt' for key in own)}"
                )
        notice += [_REMARKS[name]] if name in _REMARKS else []
    notice += [_MICROSOFT] if platform.startswith("windows") else []
    files["wheels/NOTICE"] = "\n\n".join(notice).encode() + b"\n"
    with zipfile.ZipFile(texts) as archive:
        for key in sorted(keys):
            entry = archive.read(f"licensedcode/data/licenses/{key}.LICENSE")
            text = entry.split(b"\n---\n", 1)[1]  # What is known about it comes first.
            files[f"wheels/licenses/{key}.txt"] = text.strip(b"\n") + b"\n"
    return files


def _own_terms(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        names = (name for name in archive.namelist() if re.search(r"dist-info/.*LICENSE", name))
        return b"\n".join(map(archive.read, sorted(names)))
