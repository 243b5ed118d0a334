"""The cache and the compiling process, on a copy of `compiling` in a solver of one kernel."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tumble.solver import compiling

posix = pytest.mark.skipif(os.name != "posix", reason="it needs Unix's owners and signals")

CORE = """
from .compiling import entry

@entry
def double(number: float) -> float:
    return number + number
"""

# In place of Numba. It notes its process, and then does as the test says.
COMPILER = """
import os, pathlib, time
import llvmlite.binding as llvm
from . import loading

def compile_all():
    root = pathlib.Path(__file__).parents[3]
    with (root / "compiles").open("a") as log:
        print(os.getpid(), file=log)
    while (root / "hold").exists():
        time.sleep(0.01)
    if (root / "fail").exists():
        raise ImportError("Numba needs another NumPy.\\nAnd so on")
    return loading.target_machine().emit_object(llvm.parse_assembly('''
        define i32 @core.double(ptr %result, ptr %error, double %number) {
            %sum = fadd double %number, %number
            store double %sum, ptr %result
            ret i32 0
        }'''))
"""

USER = """
import os, sys, types
sys.modules["tumble"] = types.ModuleType("tumble")
sys.modules["tumble"].__path__ = [sys.argv[1]]
from tumble.solver import double
from tumble.solver.compiling import provider
exec(sys.argv[2])
print(double(double(1.5)), "compiled" if provider.code else "uncompiled")
"""
COMPILED, UNCOMPILED = "6.0 compiled\n", "6.0 uncompiled\n"


class Machine:
    def __init__(self, root):
        self.root, self.cache, self.solver = root, root / "cache", root / "tumble" / "solver"
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(compiling.__file__).parent, self.solver / "compiling", ignore=ignored)
        (self.solver / "__init__.py").write_text("from .core import double\n")
        (self.solver / "core.py").write_text(CORE)
        (self.solver / "compiling" / "compiler.py").write_text(COMPILER)
        (temporary := root / "temporary").mkdir()
        self.env = {**os.environ, "TUMBLE_CACHE": str(self.cache), "TMPDIR": str(temporary)}
        self.env.pop("NUMBA_DISABLE_JIT", None)

    def start(self, before=""):
        command = [sys.executable, "-B", "-c", USER, self.solver.parent, before]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.env, stdout=pipe, stderr=pipe, text=True)

    def run(self, before=""):
        return self.start(before).communicate()

    def compiles(self):
        log = self.root / "compiles"
        return list(map(int, log.read_text().split())) if log.exists() else []

    def hold(self):
        (self.root / "hold").touch()

    def release(self):
        (self.root / "hold").unlink(missing_ok=True)

    def compiler(self):
        """The process of the first compile, once there is one."""
        while not self.compiles():
            time.sleep(0.01)
        return self.compiles()[0]

    def filled(self):
        assert self.run() == (COMPILED, "")
        (file,) = self.cache.glob("*.bin")
        return file


@pytest.fixture
def machine(tmp_path):
    yield (made := Machine(tmp_path))
    made.release()


def test_numba_compiles_a_kernel(machine):
    shutil.copy(Path(compiling.__file__).with_name("compiler.py"), machine.solver / "compiling")
    assert machine.run() == (COMPILED, "")


def test_it_compiles_once_beside_nothing_of_the_source_and_then_needs_no_numba(machine):
    source = set(machine.solver.rglob("*"))
    machine.filled()

    assert machine.run("sys.modules['numba'] = None") == (COMPILED, "")
    assert len(machine.compiles()) == 1
    assert set(machine.solver.rglob("*")) == source


def test_processes_share_one_compile(machine):
    machine.hold()
    users = [machine.start("print(provider.is_compiling(), flush=True)") for _ in range(3)]
    assert [each.stdout.readline() for each in users] == ["True\n"] * 3
    machine.release()

    assert [each.communicate() for each in users] == [(COMPILED, "")] * 3
    assert len(machine.compiles()) == 1


def test_calls_need_not_wait_and_the_compile_outlives_its_parent(machine):
    machine.hold()
    assert machine.run("provider.calls_wait = False") == (UNCOMPILED, "")
    machine.compiler()
    machine.release()

    assert machine.run() == (COMPILED, "")
    assert len(machine.compiles()) == 1


def test_calls_take_up_the_code_when_it_arrives(machine):
    machine.hold()
    before = f"""provider.calls_wait = False
assert double(1.0) == 2 and not provider.code
os.remove({str(machine.root / "hold")!r})
while not provider.code: double(1.0)"""

    assert machine.run(before) == (COMPILED, "")


@posix
def test_a_killed_compile_does_not_block_the_next(machine):
    machine.hold()
    user = machine.start()
    os.kill(machine.compiler(), signal.SIGKILL)
    out, err = user.communicate()
    machine.release()

    assert out == UNCOMPILED
    assert "Restart to try again" in err
    assert machine.run() == (COMPILED, "")


DAMAGE = {
    "empty": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "garbage": lambda file: file.write_bytes(bytes(range(256)) * 9),
    "folder": lambda file: (file.unlink(), (file / "inner").mkdir(parents=True)),
    "lock": lambda file: (shutil.rmtree(file.parent), file.with_suffix(".lock").mkdir(0o700, True)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_filled_again(machine, damage):
    DAMAGE[damage](machine.filled())

    assert machine.run() == (COMPILED, "")
    assert len(machine.compiles()) == 2


def test_other_source_gets_other_code_and_only_old_code_is_removed(machine):
    recent = machine.filled()
    old, foreign = machine.cache / f"core-{'0' * 16}-{'0' * 16}.bin", machine.cache / "core-1.bin"
    for path in (old, foreign):
        path.touch()
    for path in (old, foreign, recent):
        os.utime(path, (0, 0))
    machine.run()
    (machine.solver / "more.py").write_text("# More")

    assert machine.run() == (COMPILED, "")
    assert len(machine.compiles()) == 2
    assert [path.exists() for path in (old, foreign, recent)] == [False, True, True]


def test_code_of_newer_source_is_not_given_to_a_process_of_the_older(machine):
    out, err = machine.run(f"open({str(machine.solver / 'core.py')!r}, 'a').write('# More')")

    assert out == UNCOMPILED
    assert "files changed" in err
    assert list(machine.cache.glob("*.bin")) == []


# The administrator may write anywhere, so permissions would not do.
READ_ONLY = "os.access = lambda path, mode: str(path) != os.environ['TUMBLE_CACHE']"
HOMELESS = """
import pwd
pwd.getpwuid = {}.__getitem__
for name in ("TUMBLE_CACHE", "XDG_CACHE_HOME", "HOME"): os.environ.pop(name, None)
"""


def test_a_read_only_cache_is_read(machine):
    machine.filled()

    assert machine.run(READ_ONLY) == (COMPILED, "")
    assert len(machine.compiles()) == 1


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(READ_ONLY, id="read-only"),
        pytest.param("open(os.environ['TUMBLE_CACHE'], 'w').close()", id="a file"),
        pytest.param(HOMELESS, id="no home", marks=posix),
    ],
)
def test_without_a_cache_processes_share_a_temporary_one(machine, fault):
    assert [machine.run(fault) for _ in range(2)] == [(COMPILED, "")] * 2
    assert len(machine.compiles()) == 1
    assert len(list(machine.root.glob("temporary/*/*.bin"))) == 1


@posix
@pytest.mark.parametrize("mode", [0o775, 0o1777])
@pytest.mark.parametrize("part", ["file", "folder"])
def test_code_that_others_could_write_is_not_loaded(machine, part, mode):
    file = machine.filled()
    (file if part == "file" else file.parent).chmod(mode)

    assert machine.run() == (COMPILED, "")
    assert len(machine.compiles()) == 2


@posix
def test_with_no_private_folder_it_runs_uncompiled(machine):
    for folder in (machine.cache, machine.root / "temporary" / f"tumble_cache-{os.geteuid()}"):
        folder.mkdir()
        folder.chmod(0o777)
    out, err = machine.run()

    assert out == UNCOMPILED
    assert "Set TUMBLE_CACHE" in err


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("sys.modules['numba'] = None", "Numba is missing"),
        ("sys.modules['llvmlite'] = None", "Numba is missing"),
        ("import llvmlite.binding as llvm; del llvm.get_host_cpu_name", "get_host_cpu_name"),
        ("open(sys.argv[1] + '/../fail', 'w').close()", "Numba needs another NumPy. "),
    ],
)
def test_without_a_compiler_it_runs_uncompiled_and_warns_once(machine, fault, reason):
    out, err = machine.run(f"import warnings; warnings.simplefilter('always'); {fault}")

    assert out == UNCOMPILED
    assert err.count("Warning: ") == 1
    assert reason in err
    assert "pip install" in err
    assert "Traceback" not in err


@pytest.mark.parametrize(
    "error",
    [
        ImportError("DLL load failed while importing _typeconv: Das Modul wurde nicht gefunden."),
        OSError("Could not find/load shared object file 'llvmlite.dll' from resource location"),
    ],
)
def test_a_missing_dll_on_windows_names_the_redistributable(machine, error):
    (machine.solver / "compiling" / "compiler.py").write_text(f"raise {error!r}")

    out, err = machine.run()

    assert out == UNCOMPILED
    assert "Install Microsoft's latest Visual C++ Redistributable" in err
    assert "pip install" not in err


def test_uncompiled_on_purpose_it_says_nothing(machine):
    machine.env["NUMBA_DISABLE_JIT"] = "1"

    assert machine.run() == (UNCOMPILED, "")
    assert not machine.cache.exists()


def test_it_compiles_from_a_folder_whose_name_the_search_path_cannot_hold(tmp_path):
    (root := tmp_path / f"a{os.pathsep}b é").mkdir()
    assert Machine(root).run() == (COMPILED, "")
