"""Changing datum: by parameters, by common points, and to and from the shifted coordinates of web maps."""
