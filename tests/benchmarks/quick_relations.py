"""What the quick learner learns of relations: python -m tests.benchmarks.quick_relations TRAIN TEST

The entities are given. It learns from the first records of TRAIN that have a relation.
"""

import json
import sys
import time
from pathlib import Path

from bingli.annotation.labelling import Link
from bingli.annotation.schema import Schema
from bingli.annotation.schema_growth import Usage
from bingli.core.models.quick.details import Hinted
from bingli.core.operations.rule_details import rule_details
from bingli.core.operations.suggest import learn_details
from tests.support import inputs


def scores(learner, tests):
    right = said = wanted = 0
    for test in tests:
        found = {each for each in learner.details(test) if isinstance(each, Link)}
        gold = test.record.labelling.links()
        right, said, wanted = right + len(found & gold), said + len(found), wanted + len(gold)
    return {
        "precision": round(100 * right / max(said, 1), 1),
        "recall": round(100 * right / wanted, 1),
        "f1": round(200 * right / (said + wanted), 1),
    }


def main():
    train, test = (list(inputs(Path(name), warn=print)) for name in sys.argv[1:3])
    usage, types = Usage(), {span.type for record in train for span in record.spans}
    for record in train:
        usage.add(record)
    schema = usage.grown(Schema().with_types(sorted(types)))
    tests = [Hinted(record, rule_details(record, schema)) for record in test]
    related = [record for record in train if record.relations]
    for count in (0, 5, 20, 50, len(related)):
        began = time.process_time()
        learner = learn_details(related[:count], schema)
        seconds = round(time.process_time() - began, 1)
        print(json.dumps({"records": count, "cpu_seconds": seconds, **scores(learner, tests)}))


if __name__ == "__main__":
    main()
