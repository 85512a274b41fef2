"""Every write is staged aside and swapped in; what it displaces is its restore point. See docs/undo.md."""

from fishbone.data.journal.steps import Step, check_untouched, history, over_budget, steps_to_undo
from fishbone.data.journal.transaction import (
    DataChanged,
    Transaction,
    Unsettled,
    committed,
    is_swapping,
    recover,
    result_of,
    transaction,
    wait_for_writers,
)

__all__ = [
    "DataChanged",
    "Step",
    "Transaction",
    "Unsettled",
    "check_untouched",
    "committed",
    "history",
    "is_swapping",
    "over_budget",
    "recover",
    "result_of",
    "steps_to_undo",
    "transaction",
    "wait_for_writers",
]
