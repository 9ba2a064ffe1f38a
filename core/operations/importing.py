"""Telling the user what became of every row."""

from collections.abc import Iterator, Sequence

from bingli.annotation.formats.file import Account
from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.core.runtime.progress import Progress
from bingli.core.store.values import Imported

SHOWN = 30


def count_records(inputs: Inputs, progress: Progress) -> int:
    """Read everything once, so that a fault in the last row stops the work before it starts."""
    return sum(1 for _record in progress.each(_("Checking the files"), inputs))


def _totals(accounts: Sequence[Account], old: int) -> str:
    read = sum(account.read for account in accounts)
    empty = sum(len(account.empty) for account in accounts)
    line = _(
        "Rows and notes: {total}. Read: {read}. Empty: {empty}.",
        total=read + empty,
        read=read - old,
        empty=empty,
    )
    return _("{totals} Already there: {count}.", totals=line, count=old) if old else line


def account_lines(accounts: Sequence[Account], already_there: int = 0) -> Iterator[str]:
    """The totals, then each file or sheet that was not read whole."""
    if accounts:
        yield _totals(accounts, already_there)
    if columns := dict.fromkeys(name for account in accounts for name in account.columns):
        yield _("Columns read as notes: {names}", names=", ".join(columns))
    if columns := dict.fromkeys(name for account in accounts for name in account.diagnoses):
        yield _("Not searched, unless you choose them as notes: {names}", names=", ".join(columns))
    for account in accounts:
        name = f"{account.file} › {account.sheet}" if account.sheet else account.file
        if account.skipped:
            yield _("{name} was not read: {cause}.", name=name, cause=account.skipped)
        elif not account.read:
            yield _("{name} has no text.", name=name)
        elif account.empty:
            rows = ", ".join(map(str, account.empty[:SHOWN])) + ", …" * (len(account.empty) > SHOWN)
            yield _("{name} has no text in these rows: {rows}", name=name, rows=rows)


def import_lines(result: Imported) -> Iterator[str]:
    yield from account_lines(result.accounts, result.old_rows)
    yield _("New records: {count}.", count=len(result.new_ids))
    if result.labelled:
        yield _("Records that came with labels, and count as done: {count}.", count=result.labelled)
    if result.conflicts:
        yield _(
            "Records whose labels differ from the project's, which were kept: {count}. "
            "Import into another layer to keep both.",
            count=result.conflicts,
        )
    if result.new_types:
        yield _("New entity types: {types}", types=", ".join(result.new_types))
    for name in result.runs:
        yield _("The predictions became the run “{name}”.", name=name)
