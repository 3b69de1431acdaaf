"""The build back end: setuptools', with this machine's compiled kernels added to each wheel.

The wheel still suits any machine, since code that does not fit is never loaded. Set
FASTSRC_PREBUILD=0 to leave the code out. An editable install never has it.
"""

import base64
import hashlib
import os
import re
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
# The code must come from the Numba that will run it, which pip hides from an isolated build.
_INSTALLED = list(dict.fromkeys(sysconfig.get_path(name) for name in ("platlib", "purelib")))
_SCRIPT = """
import sys
sys.path[1:1] = {installed!r}
from fastsrc._methods.warmup import compile_share
compile_share({share}, {shares})
"""


def _is_wanted() -> bool:
    return os.environ.get("FASTSRC_PREBUILD") != "0"


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    """Also the package's own dependencies, where the environment does not have them yet."""
    present = {each.name.lower() for each in metadata.distributions(path=_INSTALLED) if each.name}
    needed = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    missing = [each for each in needed if re.split(r"[^\w-]", each)[0] not in present]
    return build_meta.get_requires_for_build_wheel(config_settings) + missing * _is_wanted()


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    """Build the wheel, and then try to add machine code to it."""
    name = build_meta.build_wheel(wheel_directory, config_settings, metadata_directory)
    if _is_wanted():
        try:
            with tempfile.TemporaryDirectory(dir=wheel_directory) as scratch:
                _add_machine_code(Path(wheel_directory, name), Path(scratch).resolve())
        except Exception as error:
            print(f"fastsrc: no code was prebuilt ({error}); it will compile at first use")
    return name


def _add_machine_code(wheel: Path, scratch: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "package")
        members = [(each, archive.read(each)) for each in archive.infolist()]
    _compile(scratch / "package", scratch / "cache")
    with zipfile.ZipFile(scratch / wheel.name, "w", zipfile.ZIP_DEFLATED) as archive:
        listing = ""
        for file in sorted((scratch / "cache").rglob("*.code")):
            name, content = f"fastsrc/_prebuilt/{file.name}", file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            listing += f"{name},sha256={digest.decode()},{len(content)}\n"
            archive.write(file, name)
        for member, content in members:
            is_record = member.filename.endswith(".dist-info/RECORD")
            archive.writestr(member, listing.encode() * is_record + content)
    (scratch / wheel.name).replace(wheel)


def _compile(package: Path, cache: Path) -> None:
    shares = min(os.cpu_count() or 1, 4)
    scripts = [_SCRIPT.format(installed=_INSTALLED, share=i, shares=shares) for i in range(shares)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONSAFEPATH": ""}
    runs = [
        subprocess.Popen([sys.executable, "-c", s], cwd=package, env=environment) for s in scripts
    ]
    try:
        if any(run.wait(_SECONDS) for run in runs):
            raise RuntimeError("compiling failed")
    finally:
        for run in runs:
            run.kill()
