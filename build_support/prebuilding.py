"""The build back end: setuptools', with compiled kernels added to each wheel.

They are built for this processor and for the portable target of its architecture, or for the one
that FASTSRC_PREBUILD names: "host" or "portable". With FASTSRC_PREBUILD=0 the wheel is pure Python.
An editable install never has the code.
"""

import base64
import hashlib
import os
import platform
import re
import runpy
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

_SECONDS = 1200
_SCRIPT = """
import sys
sys.path[1:1] = {installed!r}
from fastsrc._jit.target import portable_processor
from fastsrc._methods.warmup import compile_share
{action}
"""


def _targets() -> list[str]:
    wanted = os.environ.get("FASTSRC_PREBUILD", "")
    return (
        []
        if wanted == "0"
        else [wanted]
        if wanted in ("host", "portable")
        else ["host", "portable"]
    )


def _requirements() -> dict[str, str]:
    """What compiling imports, by name."""
    listed = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    named = {re.split(r"[^\w-]", each)[0]: each for each in listed}
    return {name: each for name, each in named.items() if name not in ("lightgbm", "narwhals")}


def _installed() -> list[str]:
    """Where the Numba is that will run the code, which pip hides from an isolated build.

    There is no such place if pip is about to replace that Numba.
    """
    folders = list(dict.fromkeys(sysconfig.get_path(name) for name in ("platlib", "purelib")))
    least, beyond = (_release(each) for each in _requirements()["numba"].split(","))
    found = metadata.distributions(name="numba", path=folders)
    return folders if all(least <= _release(each.version) < beyond for each in found) else []


def _release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:2]]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    """Also the package's own dependencies, where the environment does not have them yet."""
    present = {each.name.lower() for each in metadata.distributions(path=_installed()) if each.name}
    missing = [each for name, each in _requirements().items() if name not in present]
    return build_meta.get_requires_for_build_wheel(config_settings) + missing * bool(_targets())


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    """Build the wheel, and then try to add machine code to it."""
    name = build_meta.build_wheel(wheel_directory, config_settings, metadata_directory)
    try:
        with tempfile.TemporaryDirectory(dir=wheel_directory) as scratch:
            return _with_machine_code(Path(wheel_directory, name), Path(scratch).resolve())
    except Exception as error:
        print(
            f"fastsrc: no code was prebuilt ({error}); it will compile at first use",
            file=sys.stderr,
        )
        return name


def _with_machine_code(wheel: Path, scratch: Path) -> str:
    """Replace the wheel with one that is tagged for this Python and platform; return its name."""
    if not _targets():
        raise RuntimeError("FASTSRC_PREBUILD is 0")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "package")
        members = {name: archive.read(name) for name in archive.namelist()}
    _compile(scratch / "package", scratch / "cache")
    code = {
        f"fastsrc/_prebuilt/{file.name}": file.read_bytes()
        for file in sorted(scratch.rglob("*.code"))
    }
    if not code:
        raise RuntimeError("this Numba, or its settings, cannot keep code in a package")
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python}-none-{re.sub('[-.]', '_', sysconfig.get_platform())}"
    record = next(name for name in members if name.endswith(".dist-info/RECORD"))
    about = record.removesuffix("RECORD") + "WHEEL"
    members[about] = members[about].replace(b"py3-none-any", tag.encode())
    members = code | {name: content for name, content in members.items() if name != record}
    members[record] = "".join([*map(_record_line, members.items()), f"{record},,\n"]).encode()
    name = wheel.name.replace("py3-none-any", tag)
    with zipfile.ZipFile(scratch / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    (scratch / name).replace(wheel.with_name(name))
    wheel.unlink()
    return name


def _record_line(member: tuple[str, bytes]) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member[1]).digest()).rstrip(b"=")
    return f"{member[0]},sha256={digest.decode()},{len(member[1])}\n"


def _compile(package: Path, cache: Path) -> None:
    def start(action: str, settings: dict[str, str]) -> subprocess.Popen[bytes]:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONSAFEPATH": ""} | settings
        script = _SCRIPT.format(installed=_installed(), action=action)
        return subprocess.Popen([sys.executable, "-c", script], cwd=package, env=environment)

    portable = runpy.run_path(str(package / "fastsrc/_portable.py"))["settings"](platform.machine())
    shares = min(os.cpu_count() or 1, 4)
    for target in _targets():  # the host's first, since it would load the portable code as its own
        # Compiling runs each kernel, so this processor must be able to.
        if target == "portable" and start("sys.exit(not portable_processor())", {}).wait(_SECONDS):
            print("fastsrc: no portable code can be built on this processor", file=sys.stderr)
            continue
        settings = portable if target == "portable" else {}
        runs = [start(f"compile_share({i}, {shares})", settings) for i in range(shares)]
        try:
            if any(run.wait(_SECONDS) for run in runs):
                raise RuntimeError("compiling failed")
        finally:
            for run in runs:
                run.kill()
