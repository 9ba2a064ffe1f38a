"""Finding a base model on this computer."""

import json
from contextlib import suppress
from pathlib import Path

WEIGHT_NAMES = (("model", "safetensors"), ("pytorch_model", "bin"))


def weight_files(folder: Path) -> list[Path]:
    """Return the single weights file or all the shards. The list is empty if any is missing."""
    for stem, suffix in WEIGHT_NAMES:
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
