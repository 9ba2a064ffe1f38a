"""Stand-ins for pip, uv and nvidia-smi, so that installing torch is tested with no network."""

import json
import sys

from bingli.core.operations import install_torch

INSTALLER = """
import json, pathlib, sys, time
folder, name = pathlib.Path(__file__).parent, pathlib.Path(__file__).stem
with (folder / "calls.jsonl").open("a") as calls:
    print(json.dumps([name, *sys.argv[1:]]), file=calls)
if (folder / f"{name}-offline").exists():
    sys.exit("ERROR: No matching distribution found")
if "transformers>=5" in sys.argv:
    print("Progress 30 of 120", flush=True)
    while (folder / "slow").exists():
        time.sleep(0.1)
    (folder / "installed").touch()
"""


class Computer:
    """A computer on which `run.py` has installed everything but the libraries for training."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._patch = folder, monkeypatch
        folder.mkdir()
        for name in ("pip", "uv"):
            (folder / f"{name}.py").write_text(INSTALLER, encoding="utf-8")
        monkeypatch.setenv("PYTHONPATH", str(folder))
        monkeypatch.setattr(install_torch, "missing_libraries", self._missing)
        monkeypatch.setattr(install_torch, "NVIDIA_SMI", [str(folder / "no-such-program")])

    def _missing(self):
        return [] if (self.folder / "installed").exists() else ["torch>=2.7", "transformers>=5"]

    def add_cards(self, *lines):
        listing = "\n".join(lines)
        self._patch.setattr(
            install_torch, "NVIDIA_SMI", [sys.executable, "-c", f"print({listing!r})"]
        )

    def set(self, state):
        """The state is "pip-offline", "uv-offline", "slow" or "installed"."""
        (self.folder / state).touch()

    def torch_requests(self):
        """Each installer that was asked for torch, with the build and the version asked for."""
        log = self.folder / "calls.jsonl"
        calls = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [
            " ".join([call[0], *(word for word in call if word.startswith(("cu1", "torch==")))])
            for call in calls
            if any(word.startswith("torch==") for word in call)
        ]
