"""Private. What is on disk: names, formats, editing, locks and the journal."""
