"""Files into the workspace and results out of it. Workers import this package, so it must not import `routes`."""

from fishbone.web.transfer.links import download_link, of_result

__all__ = ["download_link", "of_result"]
