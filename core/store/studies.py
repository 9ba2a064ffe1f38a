"""What the user has said about the findings table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from sqlalchemy import case, delete, insert, select, update

from bingli.core.store import settings
from bingli.core.store.database import Database
from bingli.core.store.tables import verdicts
from bingli.core.study.findings import Finding
from bingli.core.study.table import Code, Study, Verdict
from bingli.core.terminology.names import Term


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> Study:
        with self._database.transaction() as connection:
            findings = settings.read(connection, "findings", [])
            terms = settings.read(connection, "terms", [])
            by_visit = settings.read(connection, "by_visit", False)
            given = connection.execute(select(verdicts).order_by(verdicts.c.id)).all()
        return Study(
            [Finding(**finding) for finding in findings],
            [Term(**term) for term in terms],
            [Verdict(v.finding, frozenset(v.notes), Code(v.code), v.sampled) for v in given],
            by_visit,
        )

    def define(self, findings: Sequence[Finding], renamed: Mapping[str, str]) -> None:
        """A renamed finding keeps its corrections. So does a removed one, in case it returns."""
        with self._database.transaction() as connection:
            settings.write(connection, "findings", list(map(asdict, findings)))
            if renamed:
                changed = update(verdicts).where(verdicts.c.finding.in_(renamed))
                name = case(dict(renamed), value=verdicts.c.finding)
                connection.execute(changed.values(finding=name))

    def set_terms(self, terms: Sequence[Term]) -> None:
        rows = list(map(asdict, terms))
        with self._database.transaction() as connection:
            settings.write(connection, "terms", rows)

    def set_by_visit(self, by_visit: bool) -> None:
        with self._database.transaction() as connection:
            settings.write(connection, "by_visit", by_visit)

    def add_verdict(self, verdict: Verdict) -> None:
        with self._database.transaction() as connection:
            values = asdict(verdict) | {"notes": sorted(verdict.notes)}
            connection.execute(insert(verdicts).values(values))

    def withdraw(self, withdrawn: Iterable[Verdict]) -> None:
        with self._database.transaction() as connection:
            for verdict in withdrawn:
                same = verdicts.c.notes == sorted(verdict.notes)
                connection.execute(
                    delete(verdicts).where(verdicts.c.finding == verdict.finding, same)
                )
