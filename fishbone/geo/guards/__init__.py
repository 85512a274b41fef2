"""Checks for answers that look right and are not. Each kind of error has one guard, which the algorithms share."""
