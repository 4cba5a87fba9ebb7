"""Compiles the optional inner loops. With no compiler, the install is pure Python."""

import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = (
    "dtd/inference/_walk.c",
    "mapper/products/_rows.c",
    "mapper/tables/_columns.c",
    "mapper/values/_text.c",
)


class CompileHook(BuildHookInterface):
    """Puts each compiled module in a wheel, or beside its source for an editable install."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        for source in map(Path, SOURCES):
            try:
                built = compile_module(Path(self.root), source, self._scratch.name)
            except Exception as error:  # Compilers are missing or fail in many ways.
                self.app.display_warning(f"{source} was not compiled, and is not needed: {error}")
            else:
                self._include(built, source.with_name(built.name), version, build_data)

    def _include(self, built: Path, target: Path, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            Path(self.root, target).unlink(missing_ok=True)  # A running server may have it mapped.
            shutil.copy(built, Path(self.root, target))
        else:
            build_data["force_include"][str(built)] = target.as_posix()
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def compile_module(root: Path, source: Path, folder: str) -> Path:
    import lxml
    from setuptools import Distribution, Extension

    name = ".".join(source.with_suffix("").parts)
    extension = Extension(
        name,
        [str(root / source)],
        # The wheels of lxml carry the headers of libxml2. A build from source uses the system's.
        include_dirs=[*lxml.get_include(), "/usr/include/libxml2"],
        define_macros=[("SOURCE_CRC", f"{zlib.crc32((root / source).read_bytes())}UL")],
    )
    command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = folder
    command.ensure_finalized()
    command.run()
    return Path(command.get_ext_fullpath(name))
