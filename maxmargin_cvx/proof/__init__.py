"""What makes an answer exact and proves it, whichever backend found it."""

from .certificate import Certificate, certify, residual_limit
from .exact import is_delicate, settle
from .overlap import find_overlap
from .refine import refine

__all__ = [
    "Certificate",
    "certify",
    "find_overlap",
    "is_delicate",
    "refine",
    "residual_limit",
    "settle",
]
