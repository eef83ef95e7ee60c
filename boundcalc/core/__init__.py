"""Declarations and everything that reads them. The public names are in `boundcalc` itself."""
