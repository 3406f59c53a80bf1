"""Ratecraft, an insurance GLM pricing workbench."""

__version__ = "0.1.0"
