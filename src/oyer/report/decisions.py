"""Every guess that matters about a user's table, each with the option that overrules it."""

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import Declaration
from oyer.errors import listing, quote
from oyer.report.terminal import align
from oyer.schema.column import Column

MOST_PRINTED = 40


def _details(column: Column) -> list[str]:
    found = [
        column.kind in ("number", "quantity") and column.decimal == "," and "decimal comma (--decimal)",
        column.kind == "date" and column.dates and f"{column.dates} (--dates)",
        column.kind == "date"
        and column.century
        and f"two-digit years from {column.century} to {column.century + 99} (--century)",
        column.kind == "quantity" and column.unit and f"in {column.unit}",
        column.kept and f"{listing(column.kept)} kept apart from gaps",
        column.inputs and f"derived from {listing(column.inputs)}",
    ]
    return [str(detail) for detail in found if detail]


def cleaning_notes(tables: Tables) -> list[str]:
    lines = []
    for split, entry in tables.log.items():
        if entry["rows_without_label"]:
            lines.append(f"  {split}: dropped {entry['rows_without_label']:,} rows with no label")
        for name, found in entry["columns"].items():
            if found["unreadable"]:
                cells = f"{listing(found['unreadable_values'], 3)} ({found['unreadable']:,} rows)"
                lines.append(f"  {split}, {quote(name)}: could not read {cells}")
            if found["odd_values"]:
                lines.append(
                    f"  {split}, {quote(name)}: the other decimal mark is in {listing(found['odd_values'], 3)}"
                )
    return lines


def format_decisions(declared: Declaration, tables: Tables, feature_sets: tuple[str, ...], metric: str) -> str:
    task, columns, lines = tables.task, tables.schema.columns, []
    for entry in tables.log.values():
        lines += [f"Encoding of {entry['file']}: {entry['encoding']} (--encoding)"] if entry["encoding"] else []
        lines += [f"Sheet of {entry['file']}: {quote(entry['sheet'])} (--sheet)"] if entry["sheet"] else []
    classes = f" with {len(task.classes)} classes" if task.classes else ""
    positive = f"; the positive one is {quote(task.classes[1])}" if task.kind == "binary" else ""
    lines += [
        f"Name: {declared.name} (--name)",
        f"Target: {quote(task.target)}, {task.kind}{classes}{positive} (--task)",
    ]
    if gaps := [old for old, new in declared.labels.items() if not new]:
        lines.append(f"No label: {listing(gaps)} (--relabel OLD OLD keeps one as a class)")
    lines += [f"Metric: {metric} (--metric)", f"Feature sets: {', '.join(feature_sets)}"]
    lines.append("Rows: " + ", ".join(f"{len(frame):,} {split}" for split, frame in tables.splits.items()))
    described = {}
    for name, kind in (declared.columns | tables.schema.kinds).items():
        roles = {declared.id: "becomes example_id", declared.group: "the group", declared.weight: "the weight"}
        role = roles.get(name, "not used")
        described[name] = ", ".join([kind, *(_details(columns[name]) if name in columns else [role])])
    # Of many columns, those that have something to say are never left out.
    plain = [name for name, text in described.items() if "," not in text][MOST_PRINTED:]
    rows = [[f"  {quote(name)}", text] for name, text in described.items() if name not in set(plain)]
    more = [f"  and {len(plain):,} more"] if plain else []
    return "\n".join([*lines, *cleaning_notes(tables), "Columns (--kind COL KIND):", align(rows, 2), *more])
