"""Folders of JSON and arrays behind one manifest. docs/model-format.md has the layout."""

import contextlib
import dataclasses
import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tfw2v.errors import InputError, NewerVersionError
from tfw2v.files import PathLike, locked, replacing, require_local, require_writable, sync

Parts = dict[str, Any]
"""JSON values and arrays, by name."""

_BLOCK = 1 << 16

# Only files with such a name are ever deleted.
_OUR_FILE = re.compile(r"\w+\.tfw2v-[0-9a-f]{8}\.(npy|json)|\.draft-[0-9a-f]{8}-\w+\.json")


def _write_part(path: Path, value: object) -> None:
    with path.open("wb") as file:
        if isinstance(value, np.ndarray):
            # np.save would report a full disk with no errno.
            header = np.lib.format.header_data_from_array_1_0(value := np.ascontiguousarray(value))
            np.lib.format.write_array_header_1_0(file, header)
            file.write(value.reshape(-1).data)
        else:
            file.write(json.dumps(value, ensure_ascii=False).encode())
    sync(path)


def _landmark(array: np.ndarray) -> list[int]:
    """Return the place and the value of an array's last byte that is not zero, or nothing.

    A copy that was broken off may have the full size, but it has zeros from some place on.
    """
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for end in range(len(data), 0, -_BLOCK):
        if (block := data[max(end - _BLOCK, 0) : end]).any():
            place = end - len(block) + int(np.flatnonzero(block)[-1])
            return [place, int(data[place])]
    return []


def _require_landmarks(saved: Parts) -> None:
    for part, landmark in saved.get("landmarks", {}).items():
        data = saved[part].reshape(-1).view(np.uint8)
        if landmark and data[landmark[0] : landmark[0] + 1].tolist() != landmark[1:]:
            raise ValueError(f"its {part} end early, as after a copy that was broken off")


def _read_part(path: Path) -> Any:
    if path.suffix == ".npy":
        return np.lib.format.open_memmap(path, "r").view(np.ndarray)
    import orjson  # here, so that a host without it can still run the benchmarks' steps

    return orjson.loads(path.read_bytes())


@dataclasses.dataclass(frozen=True)
class FolderFormat:
    """One kind of folder, such as a model."""

    kind: str
    version: int

    def manifest(self, folder: PathLike) -> Path:
        """Return the path of the file that names all the others."""
        return Path(folder) / f"{self.kind}.json"

    def _read_manifest(self, folder: PathLike) -> dict[str, Any] | None:
        try:
            manifest = json.loads(self.manifest(folder).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        ours = isinstance(manifest, dict) and manifest.get("format") == f"tfw2v-{self.kind}"
        return manifest if ours else None

    def settings(self, folder: PathLike) -> Parts:
        """Return a folder's manifest, or nothing if it is not one of this kind."""
        return self._read_manifest(folder) or {}

    def holds(self, folder: PathLike) -> bool:
        """Tell whether `folder` is a complete folder of this kind."""
        return self._read_manifest(folder) is not None

    def check_target(self, path: PathLike) -> None:
        """Refuse a place that cannot be written, or that holds something else."""
        require_local(path)
        folder = Path(path)
        if folder.exists() and not self.holds(folder):
            leftovers = folder.is_dir() and all(map(_OUR_FILE.fullmatch, os.listdir(folder)))
            if not leftovers:
                raise InputError(f"{path} exists and is not a tfw2v {self.kind}; pick another path")
        require_writable(path)

    def write(self, path: PathLike, settings: Mapping[str, Any], parts: Mapping[str, Any]) -> None:
        """Write the parts under new names, swap the manifest, then delete the old parts."""
        self.check_target(path)
        folder, stamp = Path(path), secrets.token_hex(4)
        folder.mkdir(parents=True, exist_ok=True)
        names = {
            part: f"{part}.tfw2v-{stamp}.{'npy' if isinstance(value, np.ndarray) else 'json'}"
            for part, value in parts.items()
        }
        manifest = {"format": f"tfw2v-{self.kind}", "version": self.version, "files": names}
        manifest["landmarks"] = {
            k: _landmark(v) for k, v in parts.items() if isinstance(v, np.ndarray)
        }
        with locked(folder, fcntl.LOCK_EX):
            self._sweep(folder)
            try:
                with replacing(self.manifest(folder)) as draft:
                    for part, value in parts.items():
                        _write_part(folder / names[part], value)
                    sync(folder)
                    draft.write_text(json.dumps({**manifest, **settings}, indent=1) + "\n")
            finally:
                self._sweep(folder)

    def remove(self, path: PathLike) -> None:
        """Delete a folder of this kind, except any other files that were put in it."""
        folder = Path(path)
        if self.holds(folder):
            self.manifest(folder).unlink()
        with contextlib.suppress(OSError):
            self._sweep(folder)
            folder.rmdir()

    def _sweep(self, folder: Path) -> None:
        in_use = self.settings(folder).get("files", {}).values()
        for name in os.listdir(folder):
            if _OUR_FILE.fullmatch(name) and name not in in_use:
                (folder / name).unlink()

    @contextlib.contextmanager
    def read(self, path: PathLike) -> Iterator[Parts]:
        """Yield the settings and parts in one dict, with arrays memory-mapped.

        What goes wrong while the block interprets them is reported as damage.
        """
        with locked(Path(path), fcntl.LOCK_SH):
            manifest = self._read_manifest(path)
            if manifest is None:
                is_ours = self.manifest(path).exists() and any(
                    map(_OUR_FILE.fullmatch, os.listdir(path))
                )
                what = "damaged" if is_ours else f"not a tfw2v {self.kind}"
                raise InputError(f"{path} is {what}: it has no readable {self.kind}.json")
            try:
                if manifest.get("version") not in range(1, self.version + 1):
                    raise NewerVersionError(f"it has format version {manifest.get('version')}")
                names = manifest["files"].items()
                saved = manifest | {part: _read_part(Path(path, Path(n).name)) for part, n in names}
                _require_landmarks(saved)
                yield saved
            except NewerVersionError as error:
                raise InputError(
                    f"{path} is from a newer release: {error}; upgrade tfw2v"
                ) from None
            except (FileNotFoundError, EOFError, ValueError, KeyError, TypeError) as error:
                reason = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise InputError(f"{path} is damaged: {reason}") from error


MODEL = FolderFormat("model", version=2)
CORPUS = FolderFormat("corpus", version=2)
