"""The stage that reads a tumour's stage, pathology and spread."""

from bingli.core.extraction.note import Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.tumours import nodes, origin, pathology, spread, staging
from bingli.core.terminology import sites


class Tumours(Stage):
    """Reads the values that a cancer study needs, each as an observation of the kind "tumour".

    It goes by the words of the note, so it gives the same values with any model's entities.
    胃窦低分化腺癌，淋巴结3/15，pT3N2M0 gives 原发部位 胃窦, 分化程度 低分化, 阳性淋巴结数 3,
    送检淋巴结数 15, 淋巴结转移, T分期 3, N分期 2 and M分期 0.
    """

    name = "tumours"
    revision = 2
    data_files = ("rules/tumours.toml", "rules/assertions.toml", *sites.DATA_FILES)

    def read(self, note: Note) -> None:
        metastases = [*spread.metastases(note), *spread.judged_nodes(note)]
        stages = list(staging.stages(note))
        by_stage = list(staging.nodal_spread(stages))
        primaries = list(spread.primaries(note, metastases))
        note.observations += [
            *stages,
            *nodes.counts(note, metastases, by_stage),
            *by_stage,
            *pathology.grades(note),
            *pathology.markers(note),
            *pathology.invasion(note),
            *metastases,
            *primaries,
            *origin.inferred_primary(note, primaries),
        ]
