"""Finding and mending faults in shapes. See docs/checks.md."""
