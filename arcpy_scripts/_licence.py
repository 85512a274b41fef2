"""Options that only the highest licence level has."""

import arcpy


class NeedsAdvanced(Exception):
    pass


def require_advanced(option: str) -> None:
    """Checked here so that a lower level can never run the tool without the option."""
    level = arcpy.ProductInfo()
    if level != "ArcInfo":
        raise NeedsAdvanced(f"{option}; {level}")
