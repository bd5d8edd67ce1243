"""What the commands share: options, and errors as exit codes."""

import errno
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from oyer.errors import UserError, redact

Add = Callable[..., object]


def project_option(add: Add) -> None:
    add("--project", type=Path, default=Path(), metavar="DIR", help="the project (default: here)")


def reading_options(add: Add) -> None:
    add("--encoding", metavar="NAME", help="of a text file, such as cp1250 (default: a guess)")
    add("--sheet", metavar="NAME", help="of a workbook (default: the visible one that has the columns)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, `.` or `,`")
    add("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    add("--century", type=int, metavar="YEAR", help="the first year that two digits can mean, such as 1930")


def reading_of(encoding: str | None, sheet: str | None, **spelling: object) -> Any:
    from oyer.project.answers import Reading
    from oyer.schema.column import Spelling

    return Reading(Spelling.parse(spelling, "The options"), encoding, sheet)


def guarded(call: Callable[[], int]) -> int:
    try:
        return call()
    except UserError as error:
        message = str(error)
    except BrokenPipeError:
        return 141
    except OSError as error:
        message = str(error)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            message = f"The disk is full ({error}). Free some space, and run again: finished work is kept."
    except KeyboardInterrupt:
        print("oyer: interrupted. Finished work is kept.", file=sys.stderr)
        return 130
    print(f"oyer: {redact(message)}", file=sys.stderr)
    return 2
