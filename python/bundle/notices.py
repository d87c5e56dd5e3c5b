"""Finds a bundled library's licence notices through the package manager that installed it."""

import importlib.metadata
import json
import shutil
import subprocess
from pathlib import Path

# Each notice's file, by its path in the wheel's folder of notices.
Notices = dict[Path, Path]


def of_library(library: Path) -> Notices:
    library = library.resolve()
    return _from_conda(library) or _from_debian(library)


def of_distribution(name: str) -> Notices:
    files = importlib.metadata.files(name) or []
    return {
        Path(name, *file.parts[1:]): Path(str(file.locate()))
        for file in files
        if file.name.startswith("LICENSE")
    }


def _from_conda(library: Path) -> Notices:
    prefix = library.parents[1]
    name = library.relative_to(prefix).as_posix()
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        if name in record.get("files", []) and record.get("extracted_package_dir"):
            folder = Path(record["extracted_package_dir"], "info", "licenses")
            package = f"{record['name']}-{record['version']}"
            files = filter(Path.is_file, folder.rglob("*"))
            return {package / file.relative_to(folder): file for file in files}
    return {}


def _from_debian(library: Path) -> Notices:
    if not shutil.which("dpkg-query"):
        return {}
    # A pattern, since dpkg may know a file in /usr/lib as being in /lib.
    query = ["dpkg-query", "--search", f"*{str(library).removeprefix('/usr')}"]
    package = subprocess.run(query, capture_output=True, text=True).stdout.partition(":")[0]
    file = Path("/usr/share/doc", package, "copyright")
    return {Path(package, file.name): file} if package and file.is_file() else {}
