"""The command that adds relations and attributes to spans."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.cli.options import DeviceOption, InputPaths, Output, Session
from bingli.core.models.extractor import Device
from bingli.core.operations import export as exporting
from bingli.core.operations.reading import read_inputs
from bingli.core.privacy.gate import unchanged


def relations(
    session: Session,
    inputs: InputPaths,
    output: Output,
    model: Annotated[Path, Option(help="The folder of a BERT trained on relations.")],
    device: DeviceOption = Device.AUTO,
) -> None:
    """Add relations and attributes to the spans that the records already have."""
    from bingli.core.operations.relations import relation_model, with_relations

    exporting.format_of(output)
    tagger, source, progress = relation_model(model, device), session.read(inputs), session.progress
    with read_inputs(source, progress) as records:
        exporting.refuse_overwriting(output, (Path(each.path) for each in source.reports))
        if not any(record.spans for record in records):
            raise Problem(_("These records have no entities. Use “bingli extract” to find them."))
        counted = progress.each(_("Extracting"), records, len(records))
        exporting.export(
            unchanged(with_relations(counted, tagger, progress)), output, progress=progress
        )
    progress.note(_("Wrote {path}", path=output))
