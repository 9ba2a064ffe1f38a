"""From a corpus to a model folder."""

import math
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

import torch

from bingli.annotation.detail_scoring import attribute_names
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.models.bert.base import keep_first_layers
from bingli.core.models.bert.cpu_copy import pruned_copy
from bingli.core.models.bert.details.plan import ASSERTION, DetailPlan, plan_for
from bingli.core.models.bert.details.trainer import DetailTrainer
from bingli.core.models.bert.dev_scores import all_scores, detail_scores
from bingli.core.models.bert.folder import INT8, VOCABULARY, open_tagger
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.onnx_export import export_int8
from bingli.core.models.bert.pruning import prune
from bingli.core.models.bert.settings import DEFAULT_BASE, Head, Settings
from bingli.core.models.bert.start import from_base, from_teacher, student_corpus, student_settings
from bingli.core.models.bert.tagger import Tagger
from bingli.core.models.bert.teacher import TeacherScores
from bingli.core.models.bert.torch_runtime import TorchRuntime, out_of_memory, place
from bingli.core.models.bert.trainer import Trainer
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.bert.weights import save_network
from bingli.core.models.common.devices import (
    choose_device,
    explaining_memory,
    fast_precision,
)
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import Card, read_card, text_hashes
from bingli.core.models.folders.writer import ModelFolderWriter
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.heap import keep_freed_memory, trim_heap
from bingli.core.runtime.progress import SILENT, Progress
from bingli.core.terminology.dictionary import ScannedText

SAMPLE_PIECES = 240
FIRST_PRUNING_PIECES = 80
"""Pruning before training needs fewer pieces, since training makes up for its errors."""
JUDGED_RECORDS = 200


@explaining_memory(out_of_memory)
def train(
    corpus: Corpus,
    output: Path,
    settings: Settings,
    *,
    base: str = DEFAULT_BASE,
    mirror: str | None = None,
    teacher: Path | None = None,
    device: Device = Device.AUTO,
    parts: int = 1,
    rules_f1: float = 0,
    progress: Progress = SILENT,
) -> Card:
    """Train a model into `output`. The same call again resumes an interrupted run.

    With a `teacher`, the model starts from that model's encoder and learns from its scores too,
    also on the corpus's unlabelled notes.
    The model gives assertions only if its F1 for them reaches `rules_f1`. With infinity, it
    never does.
    """
    where = choose_device(device)
    with ModelFolderWriter(output) as writer:
        progress.step(_("Loading the base model"))
        torch.manual_seed(settings.seed)
        settings = _suited(settings, corpus)
        taught = None
        if teacher:
            taught = read_card(teacher)
            corpus, settings = student_corpus(corpus, taught), student_settings(settings, taught)
            start = from_teacher(teacher, taught)
        else:
            start = from_base(base, mirror, corpus)
        base, types, vocabulary = start.base, start.types, start.vocabulary
        positions = start.encoder.config.max_position_embeddings
        _check_fit(corpus, settings, vocabulary, base, positions)
        _report(corpus, settings, progress)
        keep_first_layers(start.encoder, settings.depth)
        plan = plan_for(corpus.train)
        _report_plan(corpus, plan, progress)
        network = place(MultiLevelBert(start.encoder, types, settings, plan), where)
        if network.term_vectors and start.term_vectors:
            network.term_vectors.load_state_dict(start.term_vectors.state_dict())
        runtime = TorchRuntime(network, vocabulary.pad, fast_precision(where))
        tagger = Tagger(output.name, types, settings, vocabulary, runtime, plan=plan)
        sample = _sample(tagger, corpus)
        prune(network, sample[:FIRST_PRUNING_PIECES], settings)
        records, lessons = corpus.train, None
        if teacher and taught:
            records = [*records, *(Record(record.text) for record in corpus.unlabelled)]
            read = corpus.train[: settings.taught_records or None] + corpus.unlabelled
            texts = [record.text for record in read]
            lessons = TeacherScores(open_tagger(teacher, taught, device), texts, settings, progress)

        run = corpus.digest(settings, base, taught and taught.files)
        kind = DetailTrainer if plan else Trainer
        trainer = kind(network, vocabulary, settings, writer.checkpoint(run), progress, lessons)
        keep_freed_memory()
        trainer.fit(records, partial(all_scores, tagger, corpus.dev) if corpus.dev else None, parts)

        if ASSERTION in plan.owners and not _beats_rules(tagger, corpus, rules_f1, progress):
            plan = replace(plan, owners={k: v for k, v in plan.owners.items() if k != ASSERTION})
        progress.step(_("Saving the model"))
        with writer.building() as folder:
            vocabulary.write(folder / VOCABULARY)
            save_network(network, folder)
            pruned = None
            if settings.prunes_for_cpu:
                progress.step(_("Making the model faster on a CPU"))
                pruned = pruned_copy(network, tagger, sample, corpus.dev)
                trim_heap()
            if not export_int8(pruned or network, sample, folder / INT8):
                progress.note(_("This encoder cannot run as int8, so it will be slower on a CPU."))
        learned = start.learned.union(text_hashes(start.salt, (r.text for r in corpus.train)))
        at = trainer.position
        return writer.publish(
            Card(
                kind="bert",
                name=writer.name,
                created=datetime.now(UTC).isoformat(timespec="seconds"),
                base=Path(base).resolve().name if Path(base).is_dir() else base,
                types=types,
                settings=asdict(settings),
                training={
                    "records": len(corpus.train),
                    "entities": corpus.entities,
                    "roles": corpus.roles,
                    "device": where.type,
                    "seconds": round(at.seconds),
                    "dev_f1": at.dev_f1,
                    "best_epoch": at.best_epoch,
                    "teacher": taught.name if taught else None,
                    "pruned_for_cpu": pruned is not None,
                },
                scores=at.best_scores,
                salt=start.salt,
                learned=sorted(learned),
                details=asdict(plan) if plan else {},
            )
        )


def _sample(tagger: Tagger, corpus: Corpus) -> list[list[int]]:
    """Pieces from all over the corpus, by which the network is pruned and quantized."""
    records = corpus.train[:: max(1, len(corpus.train) // SAMPLE_PIECES)]
    pieces = [ids for each in records for _piece, ids in tagger.encoded(ScannedText(each.text))]
    return Random(1).sample(pieces, min(len(pieces), SAMPLE_PIECES))


def _beats_rules(tagger: Tagger, corpus: Corpus, rules_f1: float, progress: Progress) -> bool:
    """Whether the model reads assertions at least as well as the rules. If not, say so."""
    if math.isinf(rules_f1):
        return False
    scores = detail_scores(tagger, corpus.dev or corpus.train[:JUDGED_RECORDS])
    f1 = scores["attributes"]["types"].get(ASSERTION, {}).get("f1", 0)
    if f1 >= rules_f1:
        return True
    progress.note(
        _(
            "Assertions are left to the rules, whose F1 is {rules:.1f} on these records. The "
            "model's is {model:.1f}.",
            rules=rules_f1,
            model=f1,
        )
    )
    return False


def _report_plan(corpus: Corpus, plan: DetailPlan, progress: Progress) -> None:
    if plan:
        names = ", ".join([*plan.values, *plan.joins])
        progress.note(_("Attributes and relations that the model learns: {names}", names=names))
    used = attribute_names([record.labelling for record in corpus.train])
    if left := sorted(used - {ASSERTION, *plan.values}):
        progress.note(
            _(
                "Attributes that are not learned, since their values seldom repeat: {names}",
                names=", ".join(left),
            )
        )


def _suited(settings: Settings, corpus: Corpus) -> Settings:
    """With the head and the number of epochs that this corpus needs."""
    if settings.head == Head.AUTO:
        settings = replace(settings, head=Head.SPANS if corpus.nests else Head.CRF)
    return replace(settings, epochs=settings.epochs_for(corpus.characters))


def _check_fit(
    corpus: Corpus, settings: Settings, vocabulary: Vocabulary, base: str, positions: int
) -> None:
    # RoBERTa reserves two positions, besides the first and last token.
    if settings.piece_length + 4 > positions:
        raise Problem(
            _(
                "{base} reads at most {most} characters at a time. Choose a shorter piece length.",
                base=base,
                most=positions - 4,
            )
        )
    sample = "".join("".join(record.text.split()) for record in corpus.train[:200])
    if vocabulary.encode(sample).count(vocabulary.unknown) > len(sample) / 2:
        raise Problem(
            _(
                "{base} does not know most characters in these records. Choose a Chinese "
                "base model.",
                base=base,
            )
        )


def _report(corpus: Corpus, settings: Settings, progress: Progress) -> None:
    progress.note(
        _(
            "Records to learn from: {train}. Records kept for the dev score: {dev}.",
            train=len(corpus.train),
            dev=len(corpus.dev),
        )
    )
    if settings.head == Head.SPANS:
        progress.note(_("The model gets a span head, so its entities may nest."))
    elif nested := corpus.nested:
        progress.note(
            _("Nested entities left out, since tags cannot hold them: {count}.", count=nested)
        )
