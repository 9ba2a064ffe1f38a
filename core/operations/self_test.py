"""Training and running a tiny BERT and a tiny adapter LLM, to show that a device works."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.spans import Span
from bingli.core.models.bert.settings import Settings as BertSettings
from bingli.core.models.common.hardware import can_quantize
from bingli.core.models.extractor import Device
from bingli.core.models.llm.settings import Settings as LlmSettings
from bingli.core.models.loading import load_extractor
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.tiny import NOTES, tiny_base, tiny_llm
from bingli.core.runtime.progress import Cancelled, Progress

TINY = BertSettings(
    epochs=60,
    piece_length=24,
    learning_rate=5e-3,
    head_learning_rate=2e-2,
    swap_mentions=0,
    mask_characters=0,
    dropout=0,
)
TINY_LLM = LlmSettings(epochs=150, batch_size=6, learning_rate=5e-3)


@dataclass(frozen=True)
class Check:
    """The outcome of one part of the self-test."""

    title: str
    seconds: float
    failure: str = ""

    def __str__(self) -> str:
        if self.failure:
            return _("FAILED: {title}. {failure}", title=self.title, failure=self.failure)
        return _("Passed in {seconds:.0f} s: {title}", seconds=self.seconds, title=self.title)


def checked(title: str, work: Callable[[], object]) -> Check:
    """Run one check. Any error's message can be shown, since no patient's note is read."""
    began, failure = time.monotonic(), ""
    try:
        work()
    except Cancelled:
        raise
    except Problem as problem:
        failure = str(problem)
    except Exception as error:
        failure = f"{type(error).__name__}: {error}".strip().split("\n")[0]
    return Check(title, time.monotonic() - began, failure)


def self_test(device: Device, scratch: Path, progress: Progress) -> list[Check]:
    """Run the checks on the CPU or the GPU, in the empty folder `scratch`. This imports torch."""
    name = "GPU" if device == Device.CUDA else "CPU"
    tests = {_("a tiny BERT on the {device}", device=name): _try_bert}
    tests[_("a tiny adapter LLM on the {device}", device=name)] = partial(_try_llm, bits=16)
    for bits in (8, 4) if can_quantize() and device == Device.CUDA else ():
        tests[_("the same LLM in {bits} bits", bits=bits)] = partial(_try_llm, bits=bits)
    return [
        checked(title, partial(test, device, scratch / str(number), progress))
        for number, (title, test) in enumerate(tests.items())
    ]


def _try_bert(device: Device, folder: Path, progress: Progress) -> None:
    from bingli.core.models.bert.training import train

    base, model = tiny_base(folder / "base"), folder / "model"
    train(Corpus(NOTES, []), model, TINY, base=str(base), device=device, progress=progress)
    _compare(
        load_extractor(model, device, int8=False).extract, load_extractor(model, Device.CPU).extract
    )


def _try_llm(device: Device, folder: Path, progress: Progress, bits: int) -> None:
    from bingli.core.models.llm.training import train

    base, model = str(tiny_llm(folder / "base")), folder / "model"
    train(
        Corpus(NOTES, []), model, TINY_LLM, base=base, device=device, bits=bits, progress=progress
    )
    extract = load_extractor(model, device, bits=bits).extract
    # A CPU quantizes in another way, so only the unquantized base is compared with it.
    _compare(extract, load_extractor(model, Device.CPU).extract if bits == 16 else extract)


_Extract = Callable[[Iterable[str]], Iterable[list[Span]]]


def _compare(on_device: _Extract, on_cpu: _Extract) -> None:
    texts = [note.text for note in NOTES]
    found = list(on_device(texts))
    if found != [list(note.spans or ()) for note in NOTES]:
        raise Problem(_("The model did not learn its five sentences."))
    if found != list(on_cpu(texts)):
        raise Problem(_("The model finds other entities on the CPU."))
