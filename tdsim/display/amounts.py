"""Counts, sizes and times, in a few characters."""


def count(number: float) -> str:
    """In full up to a million, then in at most seven characters."""
    if (number := round(number)) < 1e6:
        return f"{number:,}"
    for size, unit in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if 0.99995 * size <= number < 0.99995e15:  # from where the unit below rounds to 1000.0
            return f"{number / size:.1f} {unit}"
    return f"{number:.0e}"


def size(number: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB", "TB"):
        if abs(number) < 1000 or unit == "TB":
            break
        number /= 1024
    return f"{number:,.0f} {unit}" if unit == "bytes" else f"{number:,.1f} {unit}"


def time(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if seconds < 0.09995 else 0}f} ms"
    for length, unit in ((365 * 86400, "years"), (86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{count(seconds / length)} {unit}"
    return f"{seconds:.1f} s"


def times(ratio: float) -> str:
    return f"{ratio:.1f} times" if ratio < 9.95 else f"{count(ratio)} times"
