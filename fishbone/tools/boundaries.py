"""勘测定界: exchange files and boundary points."""
