"""`meson install` puts all that a user needs under a prefix, which works wherever it is moved."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import PROGRAM, SOURCE_DIR, TIMEOUT_S
from sessions import as_ordinary_user, compile_c


def output(*words, **options):
    return subprocess.check_output(words, timeout=TIMEOUT_S, text=True, **options)


def only(prefix, pattern):
    (path,) = prefix.glob(pattern)
    return path


@pytest.fixture(scope="module")
def prefix():
    build = PROGRAM.parent
    if not (build / "build.ninja").exists():
        pytest.skip("IBEMU_PROGRAM is not in a build tree")
    output("ninja", "-C", build, "product")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        output("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder)
        yield only(Path(folder), "**/bin/ibemu").parents[1]


def test_an_ordinary_user_runs_ping_perftest_opensm_and_the_page(prefix):
    script = f"PATH={shlex.quote(str(prefix))}/bin:/usr/bin:/bin ./installed.sh"
    seen = as_ordinary_user(script, Path(__file__).with_name("installed.sh"))
    assert str(only(prefix, "**/libibemu-shim.so")) in seen.splitlines()
    assert " 1 received" in seen
    assert re.search(r"^ 65536 +20 +\d", seen, re.MULTILINE)
    # Only OpenSM has that engine.
    assert "SMINFO_MASTER" in seen and "dfsssp" in seen
    assert (SOURCE_DIR / "control/web/page/index.html").read_text() in seen


def test_doctor_finds_the_shim_or_says_that_it_is_missing(prefix, ibemu):
    def shim_check(program):
        checks = json.loads(output(program, "doctor", "--json", env=ibemu.env))["checks"]
        return next((row["state"], row["detail"]) for row in checks if row["check"] == "shim")

    assert shim_check(prefix / "bin/ibemu") == ("ok", str(only(prefix, "**/libibemu-shim.so")))
    if any(Path("/usr/local").glob("lib*/**/ibemu/libibemu-shim.so")):
        pytest.skip("a copy of the program would find the shim that is installed in /usr/local")
    state, detail = shim_check(shutil.copy(PROGRAM, ibemu.folder))
    assert state == "limited" and "install ibemu again" in detail


def test_the_installed_example_links_the_installed_library(prefix, tmp_path):
    lib = only(prefix, "**/libibemu.so").parent
    env = {"PKG_CONFIG_PATH": str(lib / "pkgconfig")}
    query = f"--define-variable=prefix={prefix}", "--cflags", "--libs", "ibemu"
    flags = shlex.split(output("pkg-config", *query, env=env))
    program = compile_c(prefix / "share/doc/ibemu/examples/all_reduce.c", tmp_path, *flags)
    assert f"{lib}/libibemu.so.1" in output("ldd", program, env={"LD_LIBRARY_PATH": str(lib)})


def test_every_part_has_the_programs_version(prefix):
    _, version = output(prefix / "bin/ibemu", "--version").split()
    site = only(prefix, "lib/python*/*-packages")
    script = "import ibemu, importlib.metadata as data; print(data.version('ibemu'))"
    assert output(sys.executable, "-c", script, cwd=site).strip() == version
    assert f'"ibemu {version}"' in (prefix / "share/man/man1/ibemu.1").read_text()
    assert (SOURCE_DIR / "debian/changelog").read_text().startswith(f"ibemu ({version}) ")


def test_the_data_files_are_installed(prefix):
    share = prefix / "share"
    assert "/v1/status" in json.loads((share / "ibemu/openapi.json").read_text())["paths"]
    assert "$schema" in json.loads((share / "ibemu/topology.schema.json").read_text())
    assert re.search(r'profile ibemu "/.*bin/ibemu"', (share / "ibemu/apparmor/ibemu").read_text())
    completion = share / "bash-completion/completions/ibemu.bash"
    assert completion.read_text() == output(PROGRAM, "completion")
    assert (share / "wireshark/profiles/ibemu/colorfilters").stat().st_size > 0
    assert (share / "doc/ibemu/docs/install.md").exists()
