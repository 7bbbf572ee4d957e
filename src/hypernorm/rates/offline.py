"""The switch that keeps a process from calling other machines."""

import os


def is_offline() -> bool:
    return os.environ.get("HYPERNORM_OFFLINE", "") not in ("", "0")
