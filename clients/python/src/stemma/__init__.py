"""A client for Stemma. Start from `Stemma` or `AsyncStemma`."""

from stemma._client import AsyncReader, AsyncRun, AsyncStemma, Reader, Run, Stemma
from stemma._transport import StemmaError

__all__ = ["AsyncReader", "AsyncRun", "AsyncStemma", "Reader", "Run", "Stemma", "StemmaError"]
