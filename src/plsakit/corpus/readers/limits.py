"""The sizes past which an input is refused. docs/files.md states them."""

from plsakit.errors import InputError

MB = 1 << 20
ROW_BYTES = 128 * MB
COLUMNS = 16_384
EXPANSION = 200  # text compresses about threefold, and repetitive tables about thirtyfold
FREE_EXPANSION = 64 * MB  # up to this size, any ratio is harmless
FREE_TABLE_EXPANSION = 1024 * MB  # the same for cells in memory, which repeated or blank values make far larger
FREE_DIMENSION = 1 << 22  # rows or columns that a count matrix may declare without having entries for them


def check_expansion(name: str, packed: int, expanded: int, free: int = FREE_EXPANSION) -> None:
    if expanded > max(free, EXPANSION * packed):
        raise InputError(
            f"{name} expands to over {EXPANSION} times its size and past {free // MB:,} MB, which is the limit;"
            " if it is genuine, unpack it or save it as plain CSV"
        )


def check_row(name: str, line: int, size: int) -> None:
    if size > ROW_BYTES:
        raise InputError(
            f"{name}, line {line}: a row or record runs past the limit of {ROW_BYTES // MB} MB;"
            " split it, or look for a quote or tag that is never closed"
        )


def check_columns(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(f"{name} has over {COLUMNS:,} columns, which is the limit; keep only those that you need")


def check_shape(name: str, shape: tuple[int, int], entries: int) -> None:
    if max(shape) > FREE_DIMENSION + 10 * entries:
        raise InputError(
            f"{name} spans {shape[0]:,} documents and {shape[1]:,} words with only {entries:,} counts;"
            " number its documents and words without large gaps"
        )
