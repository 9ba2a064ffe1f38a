"""Downloading a base model into the hub's cache, when the user asks.

The hub's own downloader is not used. It fetches large files from its Xet host even when a mirror is
given, and it starts a file again after an interruption.
"""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.folders.bases import WEIGHT_NAMES, find_base
from bingli.core.models.folders.card import checksum
from bingli.core.runtime.files import claiming
from bingli.core.runtime.progress import SILENT, Cancelled, Progress

SMALL_FILES = ("*.json", "*.jinja", "*.txt", "*.model")
TIMEOUT_SECONDS = 30
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
"""A name that cannot lead out of its folder."""
_SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class _File:
    url: str
    path: Path
    size: int
    etag: str
    """For a large file, this is its SHA-256."""

    @property
    def partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.incomplete")

    @property
    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0


def download_base(base: str, mirror: str | None = None, progress: Progress = SILENT) -> Path:
    """Download a base model. The same call again continues an interrupted download."""
    try:
        _Download(base, mirror, progress).run()
        if folder := find_base(base):
            return folder
        reason = _("it has no weights")
    except Cancelled:
        raise
    except Exception as error:  # The hub's client, its HTTP library and the OS all raise errors.
        reason = str(error).strip().split("\n")[0] or type(error).__name__
    raise Problem(
        _(
            "The base model {base} is not a folder here and could not be downloaded. "
            "With no network, copy its folder to this computer and choose that. ({reason})",
            base=base,
            reason=reason,
        )
    )


class _Download:
    def __init__(self, base: str, mirror: str | None, progress: Progress) -> None:
        from huggingface_hub import constants
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        # Otherwise the client contacts the hub itself, even when a mirror is given.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        self._base, self._progress = base, progress
        mirror = (mirror or "").strip().rstrip("/")
        if mirror and "://" not in mirror:
            mirror = f"https://{mirror}"
        self._endpoint = mirror or constants.ENDPOINT
        # The user's token for the hub must not be sent to a mirror.
        self._token = False if mirror else None
        self._headers = build_hf_headers(token=self._token) | {"Accept-Encoding": "identity"}
        self._done = self._total = 0

    def run(self) -> None:
        from huggingface_hub import HfApi, constants

        self._report(0)
        api = HfApi(self._endpoint, token=self._token)
        listing = api.model_info(self._base, timeout=TIMEOUT_SECONDS)
        commit = listing.sha or ""
        if not _PLAIN_NAME.fullmatch(commit):
            raise Problem(_("it has no weights"))
        cache = Path(constants.HF_HUB_CACHE, f"models--{self._base.replace('/', '--')}")
        folder = cache / "snapshots" / commit
        names = _wanted([each.rfilename for each in listing.siblings or ()])
        files = [
            self._file(commit, folder / name) for name in names if not (folder / name).exists()
        ]
        self._total = sum(file.size for file in files)
        folder.mkdir(parents=True, exist_ok=True)
        with claiming(folder):
            for file in files:
                self._fetch(file)
                self._done += file.size
        # The cache finds a model by this file, so it is written last.
        (cache / "refs").mkdir(exist_ok=True)
        (cache / "refs" / "main").write_text(commit, encoding="ascii")

    def _file(self, commit: str, path: Path) -> _File:
        from huggingface_hub import get_hf_file_metadata

        self._report(0)
        url = f"{self._endpoint}/{self._base}/resolve/{commit}/{path.name}"
        about = get_hf_file_metadata(
            url, token=self._token, timeout=TIMEOUT_SECONDS, endpoint=self._endpoint
        )
        return _File(url, path, about.size or 0, about.etag or "")

    def _fetch(self, file: _File) -> None:
        """Download one file. A broken connection is retried if the last try made progress."""
        while not 0 < file.size <= (before := file.received):
            try:
                self._receive(file)
                break
            except Cancelled:
                raise
            except Exception:  # The hub's client has changed its HTTP library between versions.
                if file.received <= before:
                    raise
        wrong_size = file.size and file.received != file.size
        if wrong_size or (_SHA256.fullmatch(file.etag) and checksum(file.partial) != file.etag):
            file.partial.unlink()
            raise Problem(_("{name} arrived damaged. Try again.", name=file.path.name))
        file.partial.replace(file.path)

    def _receive(self, file: _File) -> None:
        from huggingface_hub import get_session

        headers = dict(self._headers)
        if file.received:
            headers["Range"] = f"bytes={file.received}-"
        with get_session().stream(
            "GET", file.url, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            response.raise_for_status()
            # A server that ignores the range answers 200, with the whole file.
            with file.partial.open("ab" if response.status_code == 206 else "wb") as output:
                reported = 0
                for chunk in response.iter_bytes():
                    output.write(chunk)
                    if output.tell() - reported >= 2**18:
                        reported = output.tell()
                        self._report(reported)

    def _report(self, received: int) -> None:
        stage = _("Downloading {base}", base=self._base)
        self._progress.step(stage, self._done + received, self._total)


def _wanted(listed: list[str]) -> list[str]:
    """Choose the settings, the vocabulary and, last, one set of weights. Code is never chosen."""
    names = [name for name in listed if _PLAIN_NAME.fullmatch(name)]
    small = [name for name in names if any(fnmatchcase(name, each) for each in SMALL_FILES)]
    for stem, suffix in WEIGHT_NAMES:
        if weights := [name for name in names if fnmatchcase(name, f"{stem}*.{suffix}")]:
            return small + weights
    raise Problem(_("it has no weights"))
