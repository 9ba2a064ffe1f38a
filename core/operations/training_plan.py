"""Estimating a training job's time and memory, and choosing settings that fit this computer."""

from dataclasses import dataclass, replace

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert import estimate as bert
from bingli.core.models.bert.settings import Settings as BertSettings
from bingli.core.models.common.hardware import GIGABYTE, can_quantize
from bingli.core.models.extractor import Device
from bingli.core.models.llm import memory as llm
from bingli.core.models.llm.settings import Settings as LlmSettings
from bingli.core.models.llm.settings import Variant
from bingli.core.models.training.computer import (
    LAYER_WEIGHTS,
    TORCH_MEMORY,
    Computer,
    Processor,
)
from bingli.core.operations.train import Training
from bingli.core.runtime.progress import duration

START_AND_SAVE_SECONDS = 30
QUICK_SECONDS = 4e-4
"""What the quick learner takes for each character."""
FROZEN_WORK = 2 / 3
"""A frozen weight needs no gradient of its own, so it costs this share of a trained one."""
MOST_PARTS = 32


@dataclass(frozen=True)
class Plan:
    """A training job that fits this computer, with its estimates. Unknown estimates are 0."""

    training: Training
    seconds: float = 0
    memory: float = 0
    """The bytes on the device that trains."""
    remarks: tuple[str, ...] = ()

    def describe(self, times: float = 1) -> list[str]:
        """Return the sentences for the user. The time is multiplied by `times`."""
        if not self.seconds:
            return list(self.remarks)
        time = duration(self.seconds * times)
        if not self.memory:
            return [_("This will take about {time}.", time=time)]
        estimate = _(
            "This will take about {time} and {memory:.1f} GB of memory on the {device}.",
            time=time,
            memory=max(0.1, self.memory / GIGABYTE),
            device="GPU" if self.training.device == Device.CUDA else "CPU",
        )
        return [estimate, *self.remarks]


def plan_training(job: Training, computer: Computer) -> Plan:
    """Fit the job to the computer, or raise a `Problem` that says what to choose instead."""
    if job.settings is None:
        return Plan(job, job.corpus.characters * QUICK_SECONDS)
    if job.device == Device.CUDA and not computer.gpu:
        raise Problem(computer.gpu_fault or _("No CUDA GPU was found. Choose the CPU."))
    gpu = None if job.device == Device.CPU else computer.gpu
    if isinstance(job.settings, BertSettings):
        plan = _plan_bert(job, job.settings, computer.cpu, gpu)
    else:
        plan = _plan_llm(job, job.settings, computer.cpu, gpu)
    if job.device == Device.AUTO and computer.gpu_fault:
        return replace(plan, remarks=(computer.gpu_fault, *plan.remarks))
    return plan


def _plan_bert(
    job: Training, settings: BertSettings, cpu: Processor, gpu: Processor | None
) -> Plan:
    start = bert.shape_of(job.base, job.teacher)
    needs = bert.Needs(start, settings, job.corpus, has_teacher=bool(job.teacher))
    training = {parts: needs.training_memory(parts) for parts in range(1, MOST_PARTS + 1)}
    process = TORCH_MEMORY + needs.corpus_memory
    if gpu:
        try:
            _fewest_parts({1: process + needs.loading_memory()}, cpu, "CPU")
            parts = _fewest_parts(training, gpu, "GPU")
        except Problem:
            if job.device == Device.CUDA:
                raise
            plan = _plan_bert(job, settings, cpu, None)
            remark = _("There is too little free memory to use the GPU, so the CPU is used.")
            return replace(plan, remarks=(remark, *plan.remarks))
    else:
        training = {
            parts: process + max(memory, needs.loading_memory())
            for parts, memory in training.items()
        }
        parts = _fewest_parts(training, cpu, "CPU")
    return Plan(
        replace(job, device=Device.CUDA if gpu else Device.CPU, parts=parts),
        START_AND_SAVE_SECONDS + needs.seconds(gpu or cpu),
        training[parts],
        _parts_remarks(parts),
    )


def _fewest_parts(memory: dict[int, float], processor: Processor, device: str) -> int:
    """`memory` has the bytes that are needed for each number of parts in a batch."""
    for parts, needed in memory.items():
        if needed <= processor.free_memory:
            return parts
    raise Problem(
        _(
            "Training needs about {needed:.1f} GB of memory on the {device}, and {free:.1f} GB are "
            "free. Close other programs, or choose the compact BERT (--preset compact), the quick "
            "learner (--kind quick) or another device.",
            needed=min(memory.values()) / GIGABYTE,
            device=device,
            free=processor.free_memory / GIGABYTE,
        )
    )


def _plan_llm(job: Training, settings: LlmSettings, cpu: Processor, gpu: Processor | None) -> Plan:
    if job.bits in (4, 8) and not can_quantize():
        raise llm.needs_extra()
    job = replace(job, device=Device.CUDA if gpu else Device.CPU)
    if not (shape := llm.shape_of(job.base)):
        return Plan(job)
    learns = Variant(settings.variant).learns
    processor, process = (gpu, 0.0) if gpu else (cpu, TORCH_MEMORY)
    needs = llm.Needs(shape, settings, bool(gpu), learns, cpu.precision != "float32")
    fit = needs.fit(job.base, processor.free_memory - process, job.bits)
    remarks = _parts_remarks(fit.parts)
    if fit.bits < 16 and not job.bits:
        remark = _("To fit in memory, the base is loaded in {bits} bits.", bits=fit.bits)
        remarks = (remark, *remarks)
    characters = job.corpus.characters * settings.epochs if learns else 0
    characters += sum(len(record.text) for record in job.corpus.dev)
    work = characters * llm.TOKENS_PER_CHARACTER * FROZEN_WORK * shape.weights / LAYER_WEIGHTS
    seconds = START_AND_SAVE_SECONDS + work * processor.seconds
    # Loading fits the base again in the same way, so the job need not carry these choices.
    return Plan(job, seconds, process + fit.memory, remarks)


def _parts_remarks(parts: int) -> tuple[str, ...]:
    if parts == 1:
        return ()
    remark = _(
        "To fit in memory, each batch is run in {count} parts. The model learns just as well.",
        count=parts,
    )
    return (remark,)
