"""Adding a trained model's relations and attributes to spans that already exist."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from bingli.annotation.labelling import Labelling
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.models.bert.tagger import Tagger
from bingli.core.models.extractor import Device
from bingli.core.models.loading import load_extractor
from bingli.core.runtime.batches import batched
from bingli.core.runtime.progress import Progress


def relation_model(folder: Path, device: Device) -> Tagger:
    model = load_extractor(folder, device)
    if not (isinstance(model, Tagger) and model.plan):
        raise Problem(
            _(
                "{path} has learned no relations or attributes. Train a BERT on records that have "
                "them.",
                path=folder,
            )
        )
    return model


def with_relations(
    records: Iterable[Record], model: Tagger, progress: Progress
) -> Iterator[Record]:
    """Add the model's relations and attributes to the records. Existing relations are replaced."""
    replaced, unknown = 0, set[str]()
    for batch in batched(records, 64):
        for record, described in zip(batch, model.describe(batch), strict=True):
            if record.spans is None:
                yield record
                continue
            replaced += len(record.relations)
            unknown.update(span.type for span in record.spans if span.type not in model.types)
            labelling = Labelling(described.spans, described.relations, record.labels)
            yield replace(
                record.with_labelling(labelling), model=model.name, learned=model.knows(record.text)
            )
    if replaced:
        progress.note(
            _("Relations in the input, which the model's have replaced: {count}.", count=replaced)
        )
    if unknown:
        progress.note(
            _(
                "The model does not know these types, so their spans are unchanged: {types}",
                types=", ".join(sorted(unknown)),
            )
        )
