"""Models that were trained elsewhere, played under the wrappers that they were trained with."""
