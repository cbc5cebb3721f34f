"""MEDCON (Yim et al. 2023, ACI-BENCH) on the user's UMLS, and the same computation on an open vocabulary."""

from pngen.eval.metrics.concepts.score import ConceptScore

__all__ = ["ConceptScore"]
