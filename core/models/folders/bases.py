"""Finding a base model on this computer, and fetching one when the user asks."""

import json
from contextlib import suppress
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem

_WEIGHTS = (("model", "safetensors"), ("pytorch_model", "bin"))


def weight_files(folder: Path) -> list[Path]:
    """Return the single weights file or all the shards. The list is empty if any is missing."""
    for stem, suffix in _WEIGHTS:
        names = {f"{stem}.{suffix}"}
        with suppress(OSError, ValueError, KeyError):
            index = json.loads((folder / f"{stem}.{suffix}.index.json").read_bytes())
            names = set(index["weight_map"].values())
        if all((folder / name).is_file() for name in names):
            return [folder / name for name in sorted(names)]
    return []


def find_base(base: str) -> Path | None:
    """Return the folder that `base` names, or its copy in the hub's cache. No network is used."""
    if Path(base).is_dir():
        return Path(base)
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(base, "config.json")
    except ValueError:
        return None
    return (
        Path(found).parent if isinstance(found, str) and weight_files(Path(found).parent) else None
    )


def download_base(base: str, mirror: str | None = None) -> Path:
    """Download a base model. The weights come last, because they mark the download as complete."""
    from huggingface_hub import snapshot_download

    try:
        weights = ([f"{stem}*.{suffix}"] for stem, suffix in _WEIGHTS)
        for patterns in (["*.json", "*.jinja", "*.txt", "*.model"], *weights):
            snapshot_download(
                base,
                allow_patterns=patterns,
                ignore_patterns="*/*",
                endpoint=mirror or None,
                # The user's token for the hub must not be sent to a mirror.
                token=False if mirror else None,
            )
            if folder := find_base(base):
                return folder
        reason = _("it has no weights")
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
